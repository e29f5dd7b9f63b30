package io.sandsweep.model.text;

import io.sandsweep.model.Action;
import io.sandsweep.model.FirstHolder;
import io.sandsweep.model.Platform;
import io.sandsweep.util.HostPath;
import io.sandsweep.util.Text;

/** The lines of the log that are neither a finding, a notice nor a status. */
public final class LogText {
  private LogText() {}

  /** {@code count} is how many sandboxes the node has. */
  public static String known(int count, Platform platform) {
    return nowKnown() + " It has " + Text.count(count, platform.noun()) + ".";
  }

  /** How {@link #known} begins. */
  public static String nowKnown() {
    return "sandsweep knows what should run on this node.";
  }

  public static String unknown(String why) {
    return "sandsweep cannot tell what should run on this node, and does nothing, because " + why;
  }

  public static String held(HostPath mountPoint, FirstHolder holder) {
    return mountPoint + heldBy() + HolderText.describe(holder);
  }

  /** What {@link #held} has between the mount and its holder. */
  public static String heldBy() {
    return " is held by ";
  }

  public static String released(HostPath mountPoint) {
    return mountPoint + " is no longer held";
  }

  public static String willRetry(String error) {
    return error + ". sandsweep will try again.";
  }

  public static String wouldTake(Action step, HostPath path) {
    return "In clean mode, sandsweep would take this step: " + step.label() + " " + path;
  }
}
