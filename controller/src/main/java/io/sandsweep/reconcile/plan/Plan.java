package io.sandsweep.reconcile.plan;

import io.sandsweep.linux.proc.Holder;
import io.sandsweep.model.Status;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What comes next for one sandbox. */
public sealed interface Plan {

  Status status();

  /** Whether something is left that {@code clean} should wait for. */
  boolean isDue();

  default List<Step> steps() {
    return List.of();
  }

  /** sandsweep has nothing to do. */
  record Idle(Status status) implements Plan {
    @Override
    public boolean isDue() {
      return false;
    }
  }

  /** The orchestrator is given until then to finish the teardown by itself. */
  record Grace(Instant until) implements Plan {
    @Override
    public Status status() {
      return new Status.InGrace(until);
    }

    @Override
    public boolean isDue() {
      return true;
    }
  }

  /** Only the directory is left. {@code until} is null while the retention does not count. */
  record Retention(Status status, @Nullable Instant until) implements Plan {
    @Override
    public boolean isDue() {
      return false;
    }
  }

  /** A guard forbids the next step, for now. */
  record Blocked(Obstacle obstacle, Status status, List<Holder> holders) implements Plan {
    @Override
    public boolean isDue() {
      return true;
    }
  }

  enum Obstacle {
    TASKS,
    IN_USE,
    OCCUPIED,
    PROPAGATION,
    KEPT_MOUNT,
    /** The orchestrator's record of a volume stays, since it may yet have to call the driver. */
    KEPT_RECORD,
    HUNG,
    UNRELEASED,
    UNREADABLE;

    /** Whether waiting cannot end it. */
    public boolean needsAnOperator() {
      return this == PROPAGATION || this == KEPT_MOUNT || this == KEPT_RECORD;
    }
  }

  /** Steps that can be tried together. What follows them is planned from a new survey. */
  record Act(List<Step> steps) implements Plan {
    @Override
    public Status status() {
      return new Status.Ready(steps.stream().map(Step::action).distinct().toList());
    }

    @Override
    public boolean isDue() {
      return true;
    }

    public boolean escalates() {
      return steps.stream().anyMatch(step -> step.action().escalates());
    }

    public boolean removes() {
      return steps.stream().anyMatch(Step.RemoveDirectory.class::isInstance);
    }
  }
}
