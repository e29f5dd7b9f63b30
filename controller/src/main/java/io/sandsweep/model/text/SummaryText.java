package io.sandsweep.model.text;

import io.sandsweep.model.CommandLine;
import io.sandsweep.model.Reason;
import io.sandsweep.model.Subject;
import io.sandsweep.util.Durations;
import io.sandsweep.util.Text;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** What is said of a whole node, or of more reports than can be told one by one. */
public final class SummaryText {
  public static final String NOTHING_STUCK = "No pod's teardown is stuck.";
  public static final String ONLY_FINALIZERS =
      "Pods wait for their finalizers, and not for this node.";
  public static final String MANY_ENDED =
      "ManyStuck ended: whatever is still wrong has an event of its own.";

  private static final int PODS_NAMED = 3;

  private SummaryText() {}

  public static String stuckPods(List<String> names) {
    return "The teardown of %s is stuck: %s."
        .formatted(Text.count(names.size(), "pod"), Sentences.list(names, PODS_NAMED));
  }

  public static String manyFindings(Map<Reason, Integer> counts) {
    return "This node has too many findings to report one by one: so far %d more (%s)."
        .formatted(
            counts.values().stream().mapToInt(Integer::intValue).sum(),
            counts.entrySet().stream()
                .map(it -> it.getValue() + " " + it.getKey().label())
                .collect(Collectors.joining(", ")));
  }

  public static String seeAll(Reader reader) {
    return "To see them all, " + reader.run(CommandLine.explain(null)) + ".";
  }

  /** {@code first} names the sandboxes of the first few. */
  public static String manyNotices(Reason reason, int count, Duration within, List<String> first) {
    return "%s %d times in %s%s. The log of this node's agent has each one."
        .formatted(
            reason.label(),
            count,
            Durations.format(within),
            first.isEmpty() ? "" : ", first for " + String.join(", ", first));
  }

  /** Begins an event that is about a pod, and is attached to the Node. */
  public static String aboutPod(Subject pod) {
    return "Pod " + pod.name() + ": ";
  }

  /** Ends an event whose advice has no command of the plugin. */
  public static String seeMore(@Nullable Subject subject, Reader reader) {
    // Once a pod has left the API, its name may be its successor's.
    Optional<String> pod =
        Optional.ofNullable(subject)
            .filter(Subject::listed)
            .flatMap(it -> CommandLine.podArguments(it.name()));
    return "For more, " + reader.run(CommandLine.explain(pod.orElse(null))) + ".";
  }
}
