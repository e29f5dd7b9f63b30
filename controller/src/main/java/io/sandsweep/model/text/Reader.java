package io.sandsweep.model.text;

import io.sandsweep.model.CommandLine;
import io.sandsweep.model.Place;
import io.sandsweep.model.Platform;
import io.sandsweep.model.Volume;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Who a text is for.
 *
 * @param node the node's name, for a reader who has kubectl and no shell there; else null
 * @param mayName which sandboxes' names the reader may see
 * @param claims the claim that a PersistentVolume is bound to, where that is known
 */
public record Reader(
    Platform platform,
    @Nullable String node,
    Predicate<String> mayName,
    Map<String, String> claims) {

  /** An operator in a shell on the node, or the agent's log. */
  public static Reader onNode(Platform platform) {
    return new Reader(platform, null, name -> true, Map.of());
  }

  public static Reader withKubectl(String node) {
    return new Reader(Platform.KUBERNETES, node, name -> true, Map.of());
  }

  public Reader seeingOnly(Predicate<String> names) {
    return new Reader(platform, node, names, claims);
  }

  public Reader knowing(Map<String, String> claimsByVolume) {
    return new Reader(platform, node, mayName, claimsByVolume);
  }

  /** The command as this reader would type it. */
  public String spell(CommandLine command) {
    return command.spell(node);
  }

  /** "run `kill 4121` on the node". */
  String run(CommandLine command) {
    boolean isElsewhere =
        command instanceof CommandLine.Shell
            || (node == null && command instanceof CommandLine.Sandsweep);
    return "run `" + spell(command) + (isElsewhere ? "` on the node" : "`");
  }

  String noun() {
    return platform.noun();
  }

  String agent() {
    return switch (platform) {
      case KUBERNETES -> "the kubelet";
      case NOMAD -> "the Nomad client";
      case MESOS -> "the Mesos agent";
    };
  }

  /** 'volume "pvc-3f9a" (claim shop/data)'. */
  String name(Place place) {
    Volume volume = place.volume();
    if (volume == null) {
      return place.kind() == Place.Kind.STAGING
          ? "a volume whose vol_data.json is lost"
          : "the mount at " + place.path();
    }
    String claim =
        place.persistentVolume().map(claims::get).map(it -> " (claim " + it + ")").orElse("");
    return switch (place.kind()) {
      case STAGING -> "volume %s of driver %s".formatted(volume.handle(), volume.driver());
      case SUB_PATH -> "a subPath of volume \"%s\"%s".formatted(volume.name(), claim);
      default -> "volume \"%s\"%s".formatted(volume.name(), claim);
    };
  }
}
