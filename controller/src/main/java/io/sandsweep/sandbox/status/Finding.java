package io.sandsweep.sandbox.status;

import io.sandsweep.model.Reason;
import io.sandsweep.model.Subject;
import io.sandsweep.util.HostPath;
import java.time.Instant;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Something that is wrong now. It is reported for as long as it lasts, by being in each {@link
 * NodeStatus}, and is over when it no longer is.
 *
 * @param subject null if it is about the node
 * @param summary whole sentences, which stay the same while the cause does and name no other
 *     sandbox
 * @param advice what to do, in whole sentences
 */
public record Finding(
    Reason reason,
    @Nullable Subject subject,
    HostPath path,
    Instant since,
    String summary,
    List<TracedHolder> tracedHolders,
    String advice) {
  private static final int HOLDERS_NAMED = 3;

  /** Tells this finding from all others, whatever its cause. */
  public String key() {
    return reason.label()
        + "/"
        + (subject != null && reason.kind() == Reason.Kind.STUCK ? subject.id() : path);
  }

  /** Changes when the cause does, and not when a holder only moves on to its next file. */
  public String cause() {
    return summary
        + tracedHolders.stream().map(traced -> traced.holder().pid()).distinct().sorted().toList();
  }

  /** The same finding, begun no later than this. */
  public Finding begunBy(Instant time) {
    return time.isBefore(since)
        ? new Finding(reason, subject, path, time, summary, tracedHolders, advice)
        : this;
  }

  public String message() {
    return message(name -> true);
  }

  /** {@code mayName} says which other sandboxes' names the reader may see. */
  public String message(Predicate<String> mayName) {
    String held = tracedHolders.isEmpty() ? "" : " Held by " + holders(mayName) + ".";
    return (summary + held + " " + advice).strip();
  }

  public String holders(Predicate<String> mayName) {
    String named =
        tracedHolders.stream()
            .limit(HOLDERS_NAMED)
            .map(traced -> traced.describe(mayName))
            .collect(Collectors.joining("; "));
    int more = tracedHolders.size() - HOLDERS_NAMED;
    return more > 0 ? named + "; and " + more + " more" : named;
  }
}
