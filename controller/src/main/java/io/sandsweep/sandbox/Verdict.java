package io.sandsweep.sandbox;

import io.sandsweep.model.Standing;
import io.sandsweep.model.Volume;
import io.sandsweep.model.VolumeCause;
import io.sandsweep.util.HostPath;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What the orchestrator says of one sandbox. sandsweep changes only one that is {@link Over}. */
public sealed interface Verdict {
  /** A fact with this key says that the id may return, so the facts outlive the sandbox. */
  String REUSABLE_ID = "reusableId";

  /**
   * A fact whose key begins so is known only from the mount table. It is saved before an unmount,
   * and without that there is none.
   */
  String MOUNTED = "mounted ";

  Standing standing();

  String name();

  String reason();

  /** What the orchestrator wants handed back with its next question, also after a restart. */
  Map<String, String> facts();

  /**
   * It is to be left alone.
   *
   * @param until when time alone will end it, if that is known
   * @param isOnlyKept whether it is over for the orchestrator, and only an operator wants it
   */
  record Wanted(
      String name,
      String reason,
      Map<String, String> facts,
      @Nullable Instant until,
      boolean isOnlyKept)
      implements Verdict {
    public Wanted(String name, String reason, Map<String, String> facts, @Nullable Instant until) {
      this(name, reason, facts, until, false);
    }

    /** Whether the orchestrator tears it down, or soon will. */
    public boolean ends() {
      return until != null || isOnlyKept;
    }

    @Override
    public Standing standing() {
      return Standing.WANTED;
    }
  }

  /** {@code needsConfirmation}: it is over once an operator names it to {@code clean}. */
  record Unknown(String name, String reason, Map<String, String> facts, boolean needsConfirmation)
      implements Verdict {
    public Unknown(String name, String reason, Map<String, String> facts) {
      this(name, reason, facts, false);
    }

    @Override
    public Standing standing() {
      return Standing.UNKNOWN;
    }
  }

  /**
   * It is ending, or gone.
   *
   * @param listed whether the orchestrator still lists it, and so still owns its directory
   * @param running whether the orchestrator says that something of it still runs
   * @param keptMounts mount points that stay, because the orchestrator finds a device through them
   */
  record Over(
      String name,
      String reason,
      Map<String, String> facts,
      boolean listed,
      boolean running,
      Disposal disposal,
      Set<HostPath> keptMounts,
      Endangered endangered,
      Obstacles obstacles)
      implements Verdict {
    public Over(
        String name,
        String reason,
        Map<String, String> facts,
        boolean listed,
        boolean running,
        Disposal disposal,
        Set<HostPath> keptMounts,
        Endangered endangered) {
      this(name, reason, facts, listed, running, disposal, keptMounts, endangered, Obstacles.NONE);
    }

    public Over(
        String name,
        String reason,
        Map<String, String> facts,
        boolean listed,
        boolean running,
        Disposal disposal) {
      this(name, reason, facts, listed, running, disposal, Set.of(), Endangered.NONE);
    }

    /** Whether a change to the mount at this path would reach one that is kept. */
    public boolean keeps(HostPath path) {
      return keptMounts.stream().anyMatch(kept -> path.isWithin(kept) || kept.isWithin(path));
    }

    @Override
    public Standing standing() {
      return listed ? Standing.ENDING : Standing.GONE;
    }
  }

  /**
   * What becomes of a sandbox's files, and not before when.
   *
   * @param parts in the order of their removal, which stops at the first that fails
   * @param retention the orchestrator's default, which {@code --retention} overrides
   * @param paused why the retention does not count at the moment
   * @param notBefore a time of the orchestrator's own that the removal also waits for
   * @param publications the volumes that a driver has published for it
   */
  record Disposal(
      List<Part> parts,
      Duration retention,
      @Nullable String paused,
      Instant notBefore,
      List<Publication> publications) {
    public Disposal(
        List<Part> parts, Duration retention, @Nullable String paused, Instant notBefore) {
      this(parts, retention, paused, notBefore, List.of());
    }
  }

  /**
   * A volume that a driver has published for a sandbox, going by the orchestrator's record of it.
   *
   * @param target where it was mounted
   * @param canBeAsked whether the driver is there, and has yet to confirm that it has unpublished
   *     it
   * @param kept why the record stays and what to do about that; null if it may go
   */
  record Publication(
      Volume volume, HostPath target, boolean canBeAsked, VolumeCause.@Nullable RecordKept kept) {}
}
