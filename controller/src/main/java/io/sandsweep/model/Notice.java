package io.sandsweep.model;

import java.time.Duration;

/** Something that has happened to a sandbox, told once. */
public record Notice(Subject subject, Place place, What what) {
  public Reason reason() {
    return what.reason();
  }

  /** What it was. */
  public sealed interface What {
    Reason reason();
  }

  /** Files were deleted before sandsweep could protect them from this {@code hazard}. */
  public record FilesLost(DataCause hazard) implements What {
    @Override
    public Reason reason() {
      return Reason.DATA_LOST;
    }
  }

  /** {@code entry} is their name in the quarantine. */
  public record Quarantined(long bytes, String entry) implements What {
    @Override
    public Reason reason() {
      return Reason.DATA_QUARANTINED;
    }
  }

  public record Escalated(Action step) implements What {
    @Override
    public Reason reason() {
      return Reason.ESCALATED;
    }
  }

  /** {@code after} counts from when the sandbox was first seen to be over. */
  public record Unmounted(Duration after) implements What {
    @Override
    public Reason reason() {
      return Reason.UNMOUNTED;
    }
  }

  public record TmpfsDetached() implements What {
    @Override
    public Reason reason() {
      return Reason.UNMOUNTED;
    }
  }

  public record RecordRestored() implements What {
    @Override
    public Reason reason() {
      return Reason.RECORD_RESTORED;
    }
  }

  public record DirectoryRemoved() implements What {
    @Override
    public Reason reason() {
      return Reason.SANDBOX_REMOVED;
    }
  }
}
