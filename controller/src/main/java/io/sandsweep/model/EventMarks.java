package io.sandsweep.model;

import java.time.Duration;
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

  /** The process of the first holder, without what it holds. Empty if no process holds it. */
  public static final String PROCESS = "sandsweep.io/process";

  /** What is wrong, as of the last refresh. The note has this too, and cannot change. */
  public static final String SUMMARY = "sandsweep.io/summary";

  public static final String NEXT_STEP = "sandsweep.io/next-step";

  /** How many findings or notices a summary stands for. */
  public static final String COUNT = "sandsweep.io/count";

  public static final List<String> ALL =
      List.of(
          VERSION, NODE, FINDING, STATE, SINCE, SANDBOX, CLAIM, CAUSE, HOLDER, PROCESS, SUMMARY,
          NEXT_STEP, COUNT);

  /** How often an agent refreshes each open event. */
  public static final Duration REFRESH = Duration.ofMinutes(10);

  /** The API's limit for a note. No annotation is longer either. */
  public static final int TEXT_BYTES = 1024;

  /** Where the events of Nodes go. */
  public static final String NODE_NAMESPACE = "default";

  public static final String OPEN = "open";
  public static final String RESOLVED = "resolved";

  private EventMarks() {}
}
