package io.sandsweep.reconcile.plan;

import static org.assertj.core.api.Assertions.assertThat;

import io.sandsweep.linux.sys.Errno;
import io.sandsweep.model.Action;
import io.sandsweep.model.Mode;
import io.sandsweep.model.Volume;
import io.sandsweep.model.VolumeCause;
import io.sandsweep.reconcile.plan.Allowance.Means;
import io.sandsweep.sandbox.Outcome;
import io.sandsweep.sandbox.Part;
import io.sandsweep.sandbox.Part.Fate;
import io.sandsweep.sandbox.Sandbox;
import io.sandsweep.sandbox.Verdict;
import io.sandsweep.util.HostPath;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** A gone sandbox with the records of two volumes, which stay until their driver is done. */
class UnpublishPlanTest {
  private static final Instant NOW = Instant.parse("2026-01-01T12:00:00Z");
  private static final HostPath ROOT = HostPath.of("/k/pod");
  private static final HostPath FIRST = ROOT.resolve("a/mount");
  private static final HostPath SECOND = ROOT.resolve("b/mount");

  private Mode mode = Mode.CLEAN;
  private Means allowed = Means.UNPUBLISH;
  private Fate targets = Fate.KEEP;
  private Duration retained = Duration.ofHours(1);

  @Test
  void theDriverIsAskedOnlyIfThatIsAllowed() {
    assertThat(planner().plan().steps()).extracting(Step::path).containsExactly(FIRST, SECOND);

    allowed = Means.LAZY;
    assertThat(planner().plan()).isInstanceOf(Plan.Blocked.class);
  }

  @Test
  void theRetentionComesFirst() {
    retained = Duration.ofMinutes(59);

    assertThat(planner().plan()).isInstanceOf(Plan.Retention.class);
    assertThat(planner().forecast()).isEmpty();
  }

  @Test
  void strandedFilesAreInQuarantineBeforeTheDriverIsAsked() {
    targets = Fate.RESCUE;

    assertThat(planner().plan().steps()).extracting(Step::action).containsOnly(Action.QUARANTINE);
  }

  @Test
  void aVolumeWhoseCallFailedGoesLast() {
    var failure = new Outcome.Failed(Action.UNPUBLISH, FIRST, Errno.EIO, "DEADLINE_EXCEEDED");

    Plan plan = new Escalation(planner(), List.of(failure), List.of(), List.of()).plan();

    assertThat(plan.steps()).extracting(Step::path).containsExactly(SECOND, FIRST);
  }

  @Test
  void observingWarnsThoughItsRetentionNeverCounts() {
    mode = Mode.OBSERVE;
    retained = Duration.ZERO;

    assertThat(planner().plan())
        .isInstanceOfSatisfying(
            Plan.Blocked.class,
            blocked -> assertThat(blocked.obstacle()).isEqualTo(Plan.Obstacle.KEPT_RECORD));
  }

  private Planner planner() {
    var parts = new ArrayList<Part>();
    var publications = new ArrayList<Verdict.Publication>();
    for (HostPath target : List.of(FIRST, SECOND)) {
      var volume = new Volume(target.parent().name().toString(), "driver", "handle");
      parts.add(new Part(target, targets, "", volume, null));
      parts.add(new Part(target.parent().resolve("record"), Fate.KEEP, "", volume, "{}"));
      publications.add(
          new Verdict.Publication(
              volume, target, true, new VolumeCause.RecordKept(volume, true, false)));
    }
    parts.add(new Part(ROOT, Fate.PRUNE, "the directory"));
    var disposal =
        new Verdict.Disposal(parts, Duration.ofHours(1), null, Instant.EPOCH, publications);
    return new Planner(
        new Sandbox("pod", "pod", List.of(ROOT), List.of(), List.of(), Map.of()),
        new Verdict.Over("pod", "gone", Map.of(), false, false, disposal),
        new Inspection.Made(
            parts,
            new UnmountOrder(List.of(), Map.of(), Set.of()),
            List.of(),
            List.of(),
            List.of(),
            new Inspection.Occupants(List.of(), List.of()),
            new MountSharing(Map.of(), Map.of(), List.of())),
        new Timers(NOW.minus(Duration.ofHours(2)), NOW.minus(retained), null),
        new Policy(mode, Duration.ZERO, null, false, new Allowance(Set.of(allowed), Duration.ZERO)),
        false,
        NOW);
  }
}
