package io.sandsweep.reconcile.state;

import io.sandsweep.model.Subject;
import io.sandsweep.reconcile.plan.Step;
import java.util.List;
import java.util.Set;

/** The right to take these steps, for a short while. Only {@link Authorization} makes one. */
public final class Permit {
  private final Subject subject;
  private final List<Step> steps;
  private final Set<String> companions;
  private final long readBegan;
  private final long expiresAt;

  Permit(
      Subject subject, List<Step> steps, Set<String> companions, long readBegan, long expiresAt) {
    this.companions = companions;
    this.readBegan = readBegan;
    this.subject = subject;
    this.steps = steps;
    this.expiresAt = expiresAt;
  }

  public Subject subject() {
    return subject;
  }

  /** At least one, and each is in the journal. */
  public List<Step> steps() {
    return steps;
  }

  /** The other sandboxes that lose a mount by these steps. */
  public Set<String> companions() {
    return companions;
  }

  public boolean isForMarkers() {
    return steps.get(0) instanceof Step.OnMarker;
  }

  long readBegan() {
    return readBegan;
  }

  /** {@code nanos} is a {@link Now#nanos}. */
  public boolean isValidAt(long nanos) {
    return nanos - expiresAt <= 0;
  }
}
