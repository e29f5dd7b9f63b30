package io.sandsweep.model.text;

/** How each Marathon release brings back a task that waits for an earlier id of its agent. */
public final class MarathonText {
  private static final String WAIT =
      "First wait ten minutes, which loses nothing. If the master has removed the old id, as after a quick restart of the agent, Marathon's next reconciliation starts the task again on this volume.";

  private MarathonText() {}

  public static String neverRecovers() {
    return "This Marathon does not take the volume back while the task is unreachable. Save the data, and upgrade Marathon: from 1.4.2 to 1.6 it does so by itself.";
  }

  public static String recoversByItself() {
    return "Wait, which loses nothing: this Marathon starts the task on its data by itself, once Mesos offers the reservation. Before 1.4.7 that happens only while Marathon is idle.";
  }

  public static String recoversWhenMarkedGone() {
    return WAIT
        + " If the task stays unreachable, save the data and mark the old id as gone: Marathon then starts the task again on this volume.";
  }

  public static String abandonsWhenMarkedGone() {
    return WAIT
        + " If the task stays unreachable, mark the old id as gone. From Marathon 1.8 that starts the task on a new, empty volume, so save the data first, and restore it there.";
  }

  public static String checkTheMaster() {
    return "Check the master's version. Before 1.7.3, and in 1.8, it answers the next step with 200, and the task stays unreachable until the master fails over (MESOS-9545)";
  }

  public static String markGone(String oldAgentId, boolean keepsTheVolume) {
    return "Mark the old id %s as gone, if you have waited ten minutes and no machine has that id. This cannot be undone: an agent with that id is shut down, and every task on it counts as gone. %s. An answer of 404 means that the master has removed the id already: stop here, and wait for Marathon"
        .formatted(
            oldAgentId,
            keepsTheVolume
                ? "Marathon starts each task again on its volume"
                : "From 1.8 Marathon starts each task on a NEW, EMPTY volume, on any agent, and may later destroy the old one");
  }

  public static String abandoned() {
    return "Marathon has abandoned it, and has given its instance a new volume. It may hold the only copy of the data, and Marathon may destroy it by itself: save the data, and restore it into the new volume.";
  }
}
