package io.sandsweep.model.text;

/** The sentences of {@code sandsweep volumes}. */
public final class PersistentVolumeText {

  // What is known of a volume, and what to do about it.

  public static final String USED = "A task uses it.";
  public static final String TASK_RUNS = "Marathon says that its task runs, or may be starting.";
  public static final String TASK_STATE_UNKNOWN =
      "Marathon gives no known state for its task, which may run.";
  public static final String TASK_MAY_RUN_HERE =
      "Marathon cannot reach its task, which may still run on this agent.";
  public static final String NOT_FOUND =
      "a volume's directory cannot be found, so it cannot be saved";
  public static final String LINKS_UNREAD =
      "the links in a live run's directory cannot all be read";
  public static final String ROLE_MAY_BE_HIDDEN =
      "the agent may be hiding its role's reservations from these credentials";
  public static final String STOP_UNCONFIRMED = "nothing confirms that its task has stopped";
  public static final String MARATHON_NOT_ASKED =
      "it may be Marathon's, and --marathon was not given";
  public static final String HOLDERS_UNCLEAR =
      "Marathon does not say which volumes its app's instances hold";
  public static final String SIBLING_IN_USE = "Another volume of its instance is in use. Leave it.";
  public static final String DO_NOT_MARK_GONE =
      "Do not mark that id as gone yet: a task on it runs, or one of its volumes cannot be saved.";
  public static final String LEAVE_IT = "Leave it.";
  public static final String STOPPED =
      "Marathon keeps it for a stopped instance, which gets it back when the app scales up. Release it only if that will not happen.";
  public static final String UNCLAIMED =
      "Marathon reserved it and shows no instance for it, and may destroy it by itself: save the data. Release it unless the app is being deployed, or is hidden from these credentials.";
  public static final String UNKNOWN_TO_AGENT =
      "The agent shows no reservation for it. Unless its role is hidden from these credentials, no task will get it again: save the data and remove it.";
  public static final String OWNER_UNKNOWN =
      "No run has it mounted. Give --marathon to learn whose it is.";
  public static final String OF_ANOTHER_FRAMEWORK =
      "No run has it mounted, and it is not this Marathon's. Release it through its own framework.";

  // The titles of the steps.

  public static final String SCALE_UP =
      "Scale up by one, unless Marathon is already restarting it. A stopped instance starts again on its data";
  public static final String SAVE = "Save the data, on this agent";
  public static final String WIPE =
      "Last resort: wipe the instance in Marathon, which may then destroy its volumes by itself";
  public static final String DESTROY =
      "Destroy the volume, if it is still listed. The master's 202 means only that it will try";
  public static final String RELEASE = "Release the reservation, once the volume is gone";
  public static final String REMOVE = "Remove the directory";

  private PersistentVolumeText() {}

  public static String unreachable(String oldAgentId, boolean isReserved) {
    return "Its task waits for agent %s, an id that this agent does not have.%s"
        .formatted(
            oldAgentId,
            isReserved
                ? ""
                : " The agent shows no reservation for it, so no task gets it back: save the data.");
  }

  public static String nothingErases(String why) {
    return "No step that erases is offered: " + why + ".";
  }

  public static String restore(String id) {
    return "Scale the app down. On the agent of the volume that replaces %s, set NEW_VOLUME to its directory, move its files aside and restore the data. Then scale up"
        .formatted(id);
  }
}
