package io.sandsweep.reconcile.state;

import io.sandsweep.linux.proc.Holder;
import io.sandsweep.model.FirstHolder;
import io.sandsweep.model.ForceRefusal;
import io.sandsweep.model.Status;
import io.sandsweep.reconcile.plan.Inspection;
import io.sandsweep.reconcile.plan.MountSharing;
import io.sandsweep.reconcile.plan.Plan;
import io.sandsweep.sandbox.Part;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The last inspection, and the plan that was made from it.
 *
 * @param refusal why an escalation that is allowed is not taken
 * @param madeAt the {@link Now#sequence} of the plan; 0 once the sandbox has changed since
 */
public record Assessment(
    Inspection inspection, Plan plan, @Nullable ForceRefusal refusal, long madeAt) {
  static final Assessment NONE =
      new Assessment(new Inspection.NotMade(), new Plan.Idle(new Status.LeftAlone()), null, 0);

  public boolean isCurrent() {
    return madeAt > 0;
  }

  Assessment with(Plan other) {
    return new Assessment(inspection, other, refusal, madeAt);
  }

  Assessment outdated() {
    return new Assessment(inspection, plan, refusal, 0);
  }

  /** The other sandboxes that its unmounts take a mount from. */
  public Set<String> takesAlong() {
    return inspection instanceof Inspection.Made seen ? seen.unmounts().takesAlong() : Set.of();
  }

  /** Whether it can be unmounted only if it is inspected together with another sandbox. */
  public boolean needsCompanions() {
    return inspection instanceof Inspection.Made seen
        && !(seen.unmounts().refusals().isEmpty() && takesAlong().isEmpty());
  }

  public List<Part> parts() {
    return inspection instanceof Inspection.Made seen ? seen.parts() : List.of();
  }

  boolean isInUse() {
    return inspection instanceof Inspection.Made seen
        && (seen.hasTasks() || !seen.users().isEmpty());
  }

  public boolean hasTasks() {
    return inspection instanceof Inspection.Made seen && seen.hasTasks();
  }

  public List<MountSharing.Unreleased> unreleased() {
    return inspection instanceof Inspection.Made seen ? seen.sharing().unreleased() : List.of();
  }

  /** The first of the holders that block the plan, if any do. */
  public @Nullable FirstHolder blocker() {
    return plan instanceof Plan.Blocked blocked ? Holder.firstOf(blocked.holders()) : null;
  }
}
