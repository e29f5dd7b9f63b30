package io.sandsweep.linux.proc;

import io.sandsweep.linux.mount.Location;
import io.sandsweep.linux.mount.Mount;
import io.sandsweep.linux.mount.MountTable;
import io.sandsweep.linux.mount.OverlayOptions;
import io.sandsweep.linux.mount.SymlinkResolver;
import io.sandsweep.linux.proc.KernelHolds.Hold;
import io.sandsweep.model.HolderDetail;
import io.sandsweep.model.HolderKind;
import io.sandsweep.util.HostPath;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Where the directories of the node's overlays are. The kernel shows each as it was typed at the
 * time of the mount: through symlinks, from an unknown working directory, or in another namespace.
 * So every place that the text can mean counts, and a layer that has none is {@link #unresolved}.
 */
public final class OverlayLayers {
  /** One directory of an overlay. */
  public record Layer(Mount overlay, Hold hold) {}

  private final Namespaces namespaces;
  private final MountTable host;
  private final SymlinkResolver symlinks;
  private final List<Layer> resolved = new ArrayList<>();
  private final UnresolvedLayers unresolved;

  /** Each overlay once, in the first namespace that has it. It reads symlinks on the host. */
  public OverlayLayers(Namespaces namespaces) {
    this.namespaces = namespaces;
    host = namespaces.host().table();
    symlinks = new SymlinkResolver(host);
    unresolved = new UnresolvedLayers(host);
    var seen = new HashSet<String>();
    for (Namespaces.Namespace namespace : namespaces.all()) {
      for (Mount mount : namespace.table().mounts()) {
        if (mount.type().equals("overlay") && seen.add(mount.source().device())) {
          add(mount, namespace);
        }
      }
    }
  }

  public List<Layer> resolved() {
    return resolved;
  }

  public UnresolvedLayers unresolved() {
    return unresolved;
  }

  private void add(Mount overlay, Namespaces.Namespace in) {
    Holder user =
        Holder.of(HolderKind.OVERLAY, overlay.point(), in)
            .as(HolderKind.OVERLAY)
            .with(new HolderDetail.OfOverlay(overlay.point(), true));
    List<HostPath> layers = OverlayOptions.layersIn(overlay.options());
    Optional<HostPath> work = OverlayOptions.workDirectoryIn(overlay.options());
    Optional<HostPath> store = runtimeStoreOf(overlay, layers);
    // The host's root was mounted before any sandbox, by paths that are not the host's.
    boolean isHostsRoot = overlay.point().isRoot() && in.table() == host;
    for (HostPath typed : layers) {
      HostPath path = store.map(base -> base.resolve(typed)).orElse(typed);
      Optional<HostPath> onHost = path.isAbsolute() ? symlinks.resolve(path) : Optional.empty();
      var places = new HashSet<Location>();
      Stream.of(
              holdOn(in.table(), path, user),
              onHost.flatMap(real -> holdOn(host, real, user)),
              namespaces.filter().guessHostPath(path).flatMap(named -> holdOn(host, named, user)))
          .flatMap(Optional::stream)
          // A container's root names its layers by the host's paths, and so seems to be in itself.
          .filter(hold -> !hold.file().device().equals(overlay.source().device()))
          .filter(hold -> places.add(hold.file()))
          .forEach(hold -> resolved.add(new Layer(overlay, hold)));
      if (onHost.isEmpty() && !isHostsRoot) {
        Holder guess = user.at(typed).with(new HolderDetail.OfOverlay(overlay.point(), false));
        unresolved.add(in, guess, work.equals(Optional.of(typed)));
      }
    }
  }

  private static Optional<Hold> holdOn(MountTable table, HostPath path, Holder user) {
    return table.containing(path).map(mount -> new Hold(user.at(path), mount));
  }

  /**
   * To fit many layers into one page, a runtime mounts from its own store, with paths such as
   * {@code 12/fs} or {@code l/QX7}. That store is above the overlay's mount point or its other
   * layers. A single name, such as {@code lower}, could be found there by chance.
   */
  private Optional<HostPath> runtimeStoreOf(Mount overlay, List<HostPath> layers) {
    List<HostPath> relative = layers.stream().filter(layer -> !layer.isAbsolute()).toList();
    if (relative.isEmpty() || !relative.stream().allMatch(OverlayLayers::hasTwoPlainNames)) {
      return Optional.empty();
    }
    return Stream.concat(
            layers.stream().filter(HostPath::isAbsolute).limit(1), Stream.of(overlay.point()))
        .flatMap(path -> Stream.iterate(path.parent(), above -> !above.isRoot(), HostPath::parent))
        .filter(
            base ->
                relative.stream()
                    .allMatch(layer -> symlinks.resolve(base.resolve(layer)).isPresent()))
        .findFirst();
  }

  private static boolean hasTwoPlainNames(HostPath layer) {
    List<HostPath> names = layer.names();
    return names.size() == 2 && !names.contains(HostPath.DOT) && !names.contains(HostPath.DOT_DOT);
  }
}
