package io.sandsweep.reconcile.plan;

import static org.assertj.core.api.Assertions.assertThat;

import io.sandsweep.linux.cgroup.Cgroup;
import io.sandsweep.linux.mount.Mount;
import io.sandsweep.linux.mount.MountTable;
import io.sandsweep.linux.mount.Tables;
import io.sandsweep.linux.sys.Errno;
import io.sandsweep.model.Action;
import io.sandsweep.model.Mode;
import io.sandsweep.sandbox.Endangered;
import io.sandsweep.sandbox.Outcome;
import io.sandsweep.sandbox.Sandbox;
import io.sandsweep.sandbox.Verdict;
import io.sandsweep.util.HostPath;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** A mount that the orchestrator itself would delete through. */
class EndangeredMountTest {
  private static final Instant NOW = Instant.parse("2026-01-01T12:00:00Z");
  private static final MountTable TABLE =
      Tables.of("1 0 sda:/ /\n2 1 sda:/volume /run/data\n3 1 overlay:/ /image/rootfs");
  private static final Mount VOLUME = TABLE.byId(2).orElseThrow();
  private static final Mount IMAGE = TABLE.byId(3).orElseThrow();

  private Endangered endangered =
      new Endangered(Set.of(VOLUME.point()), List.of(VOLUME), List.of());
  private Duration grace = Duration.ofHours(1);
  private Set<Allowance.Means> allowed = Set.of();
  private List<Cgroup> cgroups = List.of();

  @Test
  void itAloneWaitsForNoGrace() {
    assertThat(planWithBusy().steps()).containsExactly(new Step.Unmount(VOLUME));

    endangered = Endangered.NONE;
    assertThat(planWithBusy()).isInstanceOf(Plan.Grace.class);
  }

  @Test
  void itIsDetachedOnceItProvesBusyThoughNothingIsAllowed() {
    assertThat(planWithBusy(VOLUME).steps())
        .containsExactly(new Step.Detach(VOLUME, List.of(2), true));
  }

  @Test
  void anotherBusyMountIsNotDetached() {
    grace = Duration.ZERO;

    assertThat(planWithBusy(IMAGE).steps())
        .containsExactlyInAnyOrder(new Step.Unmount(VOLUME), new Step.Unmount(IMAGE));
  }

  @Test
  void itIsCoveredWhileATaskRunsWhichIsNotKilledBeforeTheGraceEnds() {
    cgroups = List.of(new Cgroup(HostPath.of("/cgroup/run"), List.of(7), true, List.of()));
    allowed = Set.of(Allowance.Means.values());

    assertThat(planWithBusy(VOLUME).steps()).containsExactly(new Step.Cover(VOLUME));

    endangered = new Endangered(endangered.points(), List.of(), List.of());
    assertThat(planWithBusy(VOLUME)).isInstanceOf(Plan.Blocked.class);
  }

  private Plan planWithBusy(Mount... busy) {
    var disposal = new Verdict.Disposal(List.of(), Duration.ZERO, null, Instant.EPOCH);
    List<HostPath> roots = List.of(HostPath.of("/run"), HostPath.of("/image"));
    var planner =
        new Planner(
            new Sandbox("run", "run", roots, List.of(), List.of(), Map.of()),
            new Verdict.Over("run", "over", Map.of(), false, false, disposal, Set.of(), endangered),
            new Inspection.Made(
                List.of(),
                UnmountOrder.of(
                    "run", List.of(VOLUME, IMAGE), TABLE, UnmountOrder.Receivers::new, Set.of()),
                cgroups,
                List.of(),
                List.of(),
                null,
                new MountSharing(Map.of(), Map.of(), List.of())),
            Timers.NONE.over(false, NOW),
            new Policy(Mode.CLEAN, grace, null, false, new Allowance(allowed, Duration.ZERO)),
            false,
            NOW);
    List<Outcome.Failed> failures =
        Stream.of(busy)
            .map(mount -> new Outcome.Failed(Action.UNMOUNT, mount.point(), Errno.EBUSY, "busy"))
            .toList();
    return new Escalation(planner, failures, List.of(), List.of()).plan();
  }
}
