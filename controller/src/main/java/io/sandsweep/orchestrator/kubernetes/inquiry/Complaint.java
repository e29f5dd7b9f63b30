package io.sandsweep.orchestrator.kubernetes.inquiry;

import java.util.Optional;
import java.util.regex.Pattern;

/**
 * A Warning that the kubelet has written about a pod.
 *
 * @param message inert and bounded. Whoever may write events in the pod's namespace can forge it.
 */
record Complaint(String message) {
  private static final int QUOTED_START = 120;
  private static final int QUOTED_END = 240;

  private static final Pattern VOLUME =
      Pattern.compile("for volume \"([a-z0-9][a-z0-9.-]{0,252})\"");
  private static final Pattern STALE =
      Pattern.compile("(?i)stale (NFS )?file handle|transport endpoint is not connected");

  /**
   * A missing ConfigMap or Secret is the pod's own mistake, and the kubelet's event says it all.
   */
  private static final Pattern STORAGE_FAILURE =
      Pattern.compile(
          "rpc error|MountVolume\\.MountDevice|MapVolume\\.|mount failed|registered CSI drivers|input/output error");

  /** These can hold a password or a signed URL. */
  private static final Pattern MOUNT_ARGUMENTS =
      Pattern.compile("Mounting arguments:.*?(?=Output:|$)|(?<= -o )\\S+|(?<=://)\\S*[@?]\\S*");

  /** The kubelet stops the containers first, and lists every step that failed. */
  boolean isOnlyAboutTheSandbox() {
    return message.contains("KillPodSandbox") && !message.contains("KillContainer");
  }

  boolean isAboutAStaleMount() {
    return STALE.matcher(message).find();
  }

  boolean isAboutStorage() {
    return isAboutAStaleMount() || STORAGE_FAILURE.matcher(message).find();
  }

  Optional<String> volume() {
    return VOLUME.matcher(message).results().findFirst().map(it -> it.group(1));
  }

  /** Short enough for an event. The error's own words come last, so its middle gives way. */
  String quote() {
    String text =
        MOUNT_ARGUMENTS
            .matcher(message)
            .replaceAll("...")
            .replaceFirst("^.*?rpc error: code = \\w+ desc = ", "")
            .replaceAll("([0-9a-f]{12})[0-9a-f]{52}", "$1")
            .replaceFirst("\"$", "")
            .replace("\\\"", "\"")
            // A reader takes what is in backquotes for sandsweep's own advice.
            .replace('`', '\'')
            .replace('"', '\'');
    int length = text.codePointCount(0, text.length());
    return length <= QUOTED_START + QUOTED_END
        ? text
        : text.substring(0, text.offsetByCodePoints(0, QUOTED_START))
            + "..."
            + text.substring(text.offsetByCodePoints(0, length - QUOTED_END));
  }
}
