package io.sandsweep.reconcile.plan;

import static org.assertj.core.api.Assertions.assertThat;

import io.sandsweep.linux.cgroup.Cgroup;
import io.sandsweep.linux.mount.Location;
import io.sandsweep.linux.mount.Mount;
import io.sandsweep.linux.mount.MountTable;
import io.sandsweep.linux.sys.Errno;
import io.sandsweep.model.Action;
import io.sandsweep.model.Mode;
import io.sandsweep.model.Status;
import io.sandsweep.sandbox.Outcome;
import io.sandsweep.sandbox.Sandbox;
import io.sandsweep.sandbox.Verdict;
import io.sandsweep.util.HostPath;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** What follows a failure or a hung call, in states that no test can hold a kernel in. */
class EscalationPlanTest {
  private static final Instant NOW = Instant.parse("2026-01-01T12:00:00Z");
  private static final Set<Allowance.Means> ALL = Set.of(Allowance.Means.values());
  private static final Mount SHARE = mount(2, 1, "/pod/share", "nfs4");
  private static final Mount BELOW = mount(3, 2, "/pod/share/below", "tmpfs");
  private static final List<Step.OnMount> HUNG_BELOW = List.of(new Step.Unmount(BELOW));

  @Test
  void forceComesOnceAndThenLazyBothOnTheServersMount() {
    Planner planner = planner(ALL, List.of(SHARE, BELOW), List.of());
    List<Step> force = new Escalation(planner, List.of(), HUNG_BELOW, List.of()).plan().steps();

    assertThat(force).containsExactly(new Step.Force(SHARE));
    assertThat(new Escalation(planner, List.of(), HUNG_BELOW, force).plan().steps())
        .containsExactly(new Step.Detach(SHARE, List.of(2, 3), false));
  }

  @Test
  void aCallThatIsOnlyWritingIsLeftToFinish() {
    Plan plan =
        new Escalation(planner(ALL, List.of(SHARE), List.of()), List.of(), HUNG_BELOW, List.of())
            .plan();

    assertThat(plan.steps()).isEmpty();
    assertThat(plan.status()).isInstanceOf(Status.StepHangs.class);
  }

  @Test
  void aSilentServerGetsNoSecondCallThroughAnotherView() {
    Mount secret = mount(6, 1, "/pod/secret", "tmpfs");
    var mounts =
        List.of(
            SHARE,
            BELOW,
            mount(4, 1, "/view/share", "nfs4"),
            mount(5, 4, "/view/share/below", "tmpfs"),
            secret);

    assertThat(
            new Escalation(planner(Set.of(), mounts, List.of()), List.of(), HUNG_BELOW, List.of())
                .plan()
                .steps())
        .containsExactly(new Step.Unmount(secret));
  }

  @Test
  void aKillIsRepeatedOnlyForANewProcess() {
    List<Step> spent = List.of(new Step.Kill(cgroupWith(7, 8)));

    assertThat(
            new Escalation(planner(ALL, List.of(), cgroupWith(7)), List.of(), List.of(), spent)
                .plan())
        .isInstanceOf(Plan.Blocked.class);
    assertThat(
            new Escalation(planner(ALL, List.of(), cgroupWith(7, 9)), List.of(), List.of(), spent)
                .plan()
                .steps())
        .containsExactly(new Step.Kill(cgroupWith(7, 9)));
  }

  /** kubernetes#114583. */
  @Test
  @Timeout(60)
  void aStackOf32767LayersIsOnePlanFromTheTopDown() {
    var stack =
        IntStream.rangeClosed(2, 32_768)
            .mapToObj(id -> mount(id, id - 1, "/pod/data", "tmpfs"))
            .toList();
    Planner planner = planner(ALL, stack, List.of());
    var busy = new Outcome.Failed(Action.UNMOUNT, HostPath.of("/pod/data"), Errno.EBUSY, "busy");

    assertThat(planner.plan().steps().size()).isEqualTo(32_767);
    assertThat(new Escalation(planner, List.of(busy), List.of(), List.of()).plan().steps())
        .containsExactly(new Step.Detach(stack.get(32_766), List.of(32_768), false));
  }

  private static List<Cgroup> cgroupWith(Integer... pids) {
    return List.of(new Cgroup(HostPath.of("/cgroup/pod"), List.of(pids), true, List.of()));
  }

  /** The type stands for the device too. */
  private static Mount mount(int id, int parent, String point, String type) {
    return new Mount(
        id, parent, new Location(type, HostPath.ROOT), HostPath.of(point), 0, 0, type, type, "rw");
  }

  private static Planner planner(
      Set<Allowance.Means> allowed, List<Mount> mounts, List<Cgroup> cgroups) {
    var unmounts =
        UnmountOrder.of(
            "pod", mounts, new MountTable(mounts), UnmountOrder.Receivers::new, Set.of());
    var disposal = new Verdict.Disposal(List.of(), Duration.ZERO, null, Instant.EPOCH);
    return new Planner(
        new Sandbox("pod", "pod", List.of(HostPath.of("/pod")), List.of(), List.of(), Map.of()),
        new Verdict.Over("pod", "over", Map.of(), false, false, disposal),
        new Inspection.Made(
            List.of(),
            unmounts,
            cgroups,
            List.of(),
            List.of(),
            null,
            new MountSharing(Map.of(), Map.of("nfs4", new MountSharing.Alone()), List.of())),
        Timers.NONE.over(false, NOW),
        new Policy(Mode.CLEAN, Duration.ZERO, null, false, new Allowance(allowed, Duration.ZERO)),
        false,
        NOW);
  }
}
