package io.sandsweep.model;

import io.sandsweep.util.HostPath;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Something that is wrong now. It is reported for as long as it lasts. A sandbox whose teardown is
 * stuck has exactly one.
 *
 * @param subject null if it is about the node
 * @param isStuck whether it is the reason why its subject's teardown does not finish
 * @param alsoBlocking the other obstacles that would remain if this one went
 * @param refusal why an escalation that the operator has allowed is not taken
 */
public record Finding(
    @Nullable Subject subject,
    Instant since,
    boolean isStuck,
    Diagnosis diagnosis,
    List<Diagnosis> alsoBlocking,
    @Nullable ForceRefusal refusal) {

  public Cause cause() {
    return diagnosis.cause();
  }

  public Reason reason() {
    return cause().reason();
  }

  public HostPath path() {
    return diagnosis.place().path();
  }

  public List<TracedHolder> holders() {
    return diagnosis.holders();
  }

  /** The diagnosis, and then those that are also blocking. */
  public Stream<Diagnosis> diagnoses() {
    return Stream.concat(Stream.of(diagnosis), alsoBlocking.stream());
  }

  /** Tells this finding from all others, whatever its cause. */
  public String key() {
    return reason().label()
        + "/"
        + (subject != null && reason().kind() == Reason.Kind.STUCK ? subject.id() : path());
  }

  /**
   * Changes when there is something new to tell. It does not when a holder moves on to its next
   * file, or when a count or a quoted message changes.
   */
  public String gist() {
    return diagnoses()
            .map(
                it ->
                    it.cause().name()
                        + it.place().path()
                        + it.holders().stream().map(TracedHolder::pid).distinct().sorted().toList())
            .collect(Collectors.joining())
        + Objects.toString(refusal, "");
  }
}
