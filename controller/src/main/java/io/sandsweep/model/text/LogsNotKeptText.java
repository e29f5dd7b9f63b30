package io.sandsweep.model.text;

import io.sandsweep.model.NodeCause;
import io.sandsweep.util.HostPath;

/** Why logs are not kept, for the finding, the log and {@code doctor}. */
public record LogsNotKeptText(NodeCause.LogsNotKept cause, HostPath path) {
  public String problem() {
    return message().problem();
  }

  public String advice() {
    return message().advice();
  }

  Message message() {
    return switch (cause.obstacle()) {
      case OTHER_MOUNT ->
          Message.of(
                  "sandsweep cannot keep the logs in %s, because that is a separate mount, and a hard link cannot leave its mount.",
                  path)
              .advising(
                  "Mount the disk on a parent directory instead, or turn --keep-logs off. If the path is Nomad's alloc_dir, give it as --nomad-alloc-dir.");
      case NOT_A_FILE ->
          Message.of(
                  "sandsweep cannot keep the log %s, because it is not a regular file, and a symlink is never followed.",
                  path)
              .advising(
                  "Docker's logs on Kubernetes are symlinks. On such a node, turn --keep-logs off.");
      case TOO_MANY ->
          Message.of("sandsweep cannot keep all the logs in %s, because they are too many.", path)
              .advising("Find out what makes so many files there, and remove those not needed.");
      case NOT_WATCHED ->
          Message.of(
                  "sandsweep may miss the logs of short tasks, because it cannot watch %s (%s).",
                  path, cause.error())
              .advising(
                  "Until it can, it looks once a second. Raise fs.inotify.max_user_watches or fs.inotify.max_user_instances.");
      case FAILED_CALL ->
          Message.of("sandsweep cannot keep the logs in %s (%s).", path, cause.error())
              .advising("Fix what the error names, such as a full disk.");
    };
  }
}
