package io.sandsweep.orchestrator.kubernetes.events;

import java.util.List;

/** The label and annotations of an Event: what a node's agent writes, and `status` reads. */
public final class EventMarks {
  public static final String LABEL = "app.kubernetes.io/managed-by";
  public static final String LABEL_VALUE = "sandsweep";

  /** Raised only for a change that an older `status` would misread. */
  public static final String CURRENT_VERSION = "1";

  public static final String VERSION = "sandsweep.io/version";
  public static final String NODE = "sandsweep.io/node";

  /** The finding's key. Of a node's events with one key, the newest counts. */
  public static final String FINDING = "sandsweep.io/finding";

  public static final String STATE = "sandsweep.io/state";
  public static final String SINCE = "sandsweep.io/since";
  public static final String SANDBOX = "sandsweep.io/sandbox";
  public static final String CLAIM = "sandsweep.io/claim";

  /** The name of the finding's cause. */
  public static final String CAUSE = "sandsweep.io/cause";

  public static final String HOLDER = "sandsweep.io/holder";
  public static final String NEXT_STEP = "sandsweep.io/next-step";

  /** How many findings or notices a summary stands for. */
  public static final String COUNT = "sandsweep.io/count";

  public static final List<String> ALL =
      List.of(VERSION, NODE, FINDING, STATE, SINCE, SANDBOX, CAUSE, HOLDER, NEXT_STEP, COUNT);

  /** Where the events of Nodes go. */
  public static final String NODE_NAMESPACE = "default";

  static final String OPEN = "open";
  public static final String RESOLVED = "resolved";

  private EventMarks() {}
}
