package io.sandsweep.orchestrator.kubernetes.kubelet;

import io.sandsweep.util.HostPath;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** How messages name a pod's volume: by its directory, which is its PersistentVolume's name. */
public final class VolumeNames {
  /** It matches only names that the API allows, so one is safe in a request's path. */
  private static final Pattern MENTION =
      Pattern.compile("[Vv]olume \"([a-z0-9][a-z0-9.-]{0,252})\"");

  private VolumeNames() {}

  /** The first volume that a message names. */
  public static Optional<String> in(String message) {
    return MENTION.matcher(message).results().findFirst().map(match -> match.group(1));
  }

  /** Puts the claim after the first mention of the volume. */
  public static String withClaim(String message, String volume, String claim) {
    Matcher mention = MENTION.matcher(message);
    return mention.find() && mention.group(1).equals(volume)
        ? message.substring(0, mention.end())
            + " (claim "
            + claim
            + ")"
            + message.substring(mention.end())
        : message;
  }

  /** Whether the path is in a kind of volume that the kubelet itself makes, such as a secret. */
  public static boolean hasNoClaim(HostPath path) {
    return path.names().stream().anyMatch(name -> PodFiles.DISPOSABLE.contains(name.toString()));
  }
}
