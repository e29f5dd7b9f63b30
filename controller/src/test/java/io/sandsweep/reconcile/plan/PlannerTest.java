package io.sandsweep.reconcile.plan;

import static org.assertj.core.api.Assertions.assertThat;

import io.sandsweep.linux.cgroup.Cgroup;
import io.sandsweep.linux.mount.Location;
import io.sandsweep.linux.mount.Mount;
import io.sandsweep.linux.proc.Holder;
import io.sandsweep.linux.sys.Errno;
import io.sandsweep.model.Action;
import io.sandsweep.model.ForceRefusal;
import io.sandsweep.model.HolderKind;
import io.sandsweep.model.Mode;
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
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.statistics.Statistics;
import org.junit.jupiter.api.Test;

/** The promises, held against every combination of what a planner can be told. */
class PlannerTest {
  private static final String SEED = "72257";
  private static final int TRIES = 5000;
  private static final Instant NOW = Instant.parse("2026-01-01T12:00:00Z");
  private static final HostPath ROOT = HostPath.of("/k/pod");
  private static final Holder PROCESS = new Holder(7, "app", HolderKind.CWD, ROOT, List.of());
  private static final Mount MOUNT =
      new Mount(
          2,
          1,
          new Location("0:9", HostPath.ROOT),
          ROOT.resolve("volume"),
          0,
          0,
          "nfs4",
          "server:/",
          "rw");

  @Property(seed = SEED, tries = TRIES)
  void noStepTouchesAWantedUnknownOrUsedSandbox(@ForAll("planners") Planner planner) {
    boolean untouchable =
        !(planner.verdict() instanceof Verdict.Over over)
            || over.running()
            || !(planner.inspection() instanceof Inspection.Made seen)
            || !seen.tasks().isEmpty()
            || !seen.users().isEmpty()
            || seen.cgroups().stream().anyMatch(Cgroup::populated);

    if (untouchable) {
      assertThat(planner.plan().steps()).isEmpty();
      assertThat(planner.forecast()).isEmpty();
    }
    Statistics.collect(untouchable);
    Statistics.coverage(checker -> checker.check(true).count(count -> count > TRIES / 5));
  }

  @Property(seed = SEED, tries = TRIES)
  void mountsGoBeforeCgroupsAndCgroupsBeforeFiles(@ForAll("planners") Planner planner) {
    for (Step step : planner.plan().steps()) {
      var seen = (Inspection.Made) planner.inspection();
      assertThat(seen.unmounts().isEmpty()).isEqualTo(step.action() != Action.UNMOUNT);
      if (step.action() == Action.QUARANTINE || step.action() == Action.REMOVE_DIRECTORY) {
        assertThat(seen.cgroups()).isEmpty();
      }
      assertThat(
              planner.policy().skipTimers()
                  || planner.timers().age(NOW).compareTo(planner.policy().grace()) >= 0)
          .as("after the grace")
          .isTrue();
      Statistics.collect(step.action());
    }
    Statistics.collect("plan");
    Statistics.coverage(
        checker ->
            List.of(
                    Action.UNMOUNT,
                    Action.REMOVE_CGROUP,
                    Action.QUARANTINE,
                    Action.REMOVE_DIRECTORY)
                .forEach(action -> checker.check(action).count(count -> count > 30)));
  }

  @Property(seed = SEED, tries = TRIES)
  void onlyAGoneSandboxsDisposablePartsAreDeletedAndOnlyInTime(
      @ForAll("planners") Planner planner) {
    for (Step step : planner.plan().steps()) {
      if (step instanceof Step.RemoveDirectory remove) {
        var over = (Verdict.Over) planner.verdict();
        var occupants = ((Inspection.Made) planner.inspection()).occupants();
        assertThat(over.listed()).isFalse();
        assertThat(occupants).isEqualTo(new Inspection.Occupants(List.of(), List.of()));
        assertThat(remove.parts()).extracting(Part::fate).isSubsetOf(Fate.DELETE, Fate.PRUNE);
        assertThat(remove.isWhole())
            .isEqualTo(
                over.disposal().parts().stream().noneMatch(part -> part.fate() == Fate.KEEP));
        if (!planner.policy().skipTimers()) {
          Duration needed = Duration.ofMinutes(planner.underPressure() ? 5 : 60);
          assertThat(planner.timers().retained(NOW)).isGreaterThanOrEqualTo(needed);
          assertThat(over.disposal().notBefore()).isBeforeOrEqualTo(NOW);
        }
      }
    }
  }

  @Property(seed = SEED, tries = 4 * TRIES)
  void nothingEscalatesUnlessItIsAllowedAndDue(@ForAll("escalations") Escalation escalation) {
    Planner planner = escalation.planner();
    Policy policy = planner.policy();
    for (Step step : escalation.plan().steps()) {
      if (step.action().escalates()) {
        assertThat(policy.allowance().means()).contains(Means.valueOf(step.action().name()));
        if (!policy.skipTimers()) {
          assertThat(planner.timers().age(NOW))
              .isGreaterThanOrEqualTo(policy.grace())
              .isGreaterThanOrEqualTo(policy.allowance().after());
        }
      }
      if (step instanceof Step.Force || step instanceof Step.Detach) {
        assertThat(escalation.failures().size() + escalation.hung().size())
            .as("gentle tries")
            .isPositive();
      }
      if (step instanceof Step.Force) {
        assertThat(((Inspection.Made) planner.inspection()).sharing().sharing())
            .containsValue(new MountSharing.Alone());
      }
      Statistics.collect(step.action());
    }
    Statistics.collect("plan");
    Statistics.coverage(
        checker ->
            List.of(Action.LAZY, Action.FORCE, Action.KILL)
                .forEach(action -> checker.check(action).count(count -> count > 20)));
  }

  @Property(seed = SEED, tries = 4 * TRIES)
  void onlyKillTouchesASandboxInUseAndNothingOneThatIsNotOver(
      @ForAll("escalations") Escalation escalation) {
    Planner planner = escalation.planner();
    List<Step> steps = escalation.plan().steps();
    if (!(planner.verdict() instanceof Verdict.Over over
        && planner.inspection() instanceof Inspection.Made seen)) {
      assertThat(steps).isEmpty();
      return;
    }
    if (over.running() || seen.hasTasks() || !seen.users().isEmpty()) {
      assertThat(steps)
          .allMatch(
              step -> step instanceof Step.Kill kill && seen.cgroups().containsAll(kill.cgroups()));
    }
    if (!escalation.hung().isEmpty()) {
      assertThat(steps)
          .extracting(Step::action)
          .doesNotContain(Action.UNMOUNT, Action.QUARANTINE, Action.REMOVE_DIRECTORY);
    }
  }

  @Provide
  Arbitrary<Escalation> escalations() {
    return Arbitraries.randomValue(PlannerTest::escalation);
  }

  private static Escalation escalation(Random random) {
    var busy = new Outcome.Failed(Action.UNMOUNT, MOUNT.point(), Errno.EBUSY, "busy");
    return new Escalation(
        planner(random),
        random.nextBoolean() ? List.of(busy) : List.of(),
        maybe(random, new Step.Unmount(MOUNT)),
        maybe(random, new Step.Force(MOUNT)));
  }

  private static Allowance allowance(Random random) {
    return new Allowance(
        Arrays.stream(Means.values())
            .filter(means -> random.nextBoolean())
            .collect(Collectors.toSet()),
        Duration.ofMinutes(random.nextBoolean() ? 0 : 10));
  }

  @Test
  void aPauseAddsToTheRetentionWhatItLasted() {
    Timers timers = Timers.NONE.over(true, NOW).paused(NOW.plusSeconds(10));

    assertThat(timers.retained(NOW.plusSeconds(500))).hasSeconds(10);
    assertThat(timers.counting(NOW.plusSeconds(500)).retained(NOW.plusSeconds(505))).hasSeconds(15);
    assertThat(
            timers
                .over(false, NOW.plusSeconds(20))
                .over(true, NOW.plusSeconds(30))
                .retained(NOW.plusSeconds(31)))
        .hasSeconds(1);
  }

  @Provide
  Arbitrary<Planner> planners() {
    return Arbitraries.randomValue(PlannerTest::planner);
  }

  private static Planner planner(Random random) {
    var parts = new ArrayList<Part>();
    IntStream.range(0, random.nextInt(4))
        .forEach(
            i -> parts.add(new Part(ROOT.resolve("part" + i), pick(random, Fate.values()), "why")));
    parts.add(new Part(ROOT, Fate.PRUNE, "the directory"));
    var disposal =
        new Verdict.Disposal(
            parts,
            Duration.ofHours(1),
            rarely(random) ? "paused" : null,
            rarely(random) ? NOW.plusSeconds(1) : Instant.EPOCH);
    Verdict verdict =
        rarely(random)
            ? pick(
                random,
                new Verdict[] {
                  new Verdict.Wanted("pod", "runs", Map.of(), null),
                  new Verdict.Unknown("pod", "static", Map.of())
                })
            : new Verdict.Over("pod", "over", Map.of(), rarely(random), rarely(random), disposal);
    return new Planner(
        new Sandbox("pod", "pod", List.of(ROOT), List.of(), List.of(), Map.of()),
        verdict,
        inspection(random, parts),
        new Timers(
            minutesAgo(random), minutesAgo(random), rarely(random) ? minutesAgo(random) : null),
        new Policy(
            pick(random, Mode.values()),
            Duration.ofMinutes(3),
            null,
            rarely(random),
            allowance(random)),
        rarely(random),
        NOW);
  }

  private static Inspection inspection(Random random, List<Part> parts) {
    if (rarely(random)) {
      return random.nextBoolean() ? new Inspection.NotMade() : new Inspection.Failed("EIO");
    }
    return new Inspection.Made(
        parts,
        new UnmountOrder(
            maybe(random, new Step.Unmount(MOUNT)),
            rarely(random) ? Map.of(MOUNT, ROOT) : Map.of(),
            Set.of()),
        maybe(random, new Cgroup(HostPath.of("/cgroup/pod"), List.of(), rarely(random), List.of())),
        maybe(random, PROCESS),
        maybe(random, PROCESS),
        rarely(random)
            ? null
            : new Inspection.Occupants(maybe(random, PROCESS), maybe(random, PROCESS)),
        new MountSharing(
            Map.of(),
            Map.of(
                "0:9",
                random.nextBoolean()
                    ? new MountSharing.Alone()
                    : new MountSharing.Shared(new ForceRefusal(ForceRefusal.User.OTHER_MOUNT))),
            List.of()));
  }

  private static Instant minutesAgo(Random random) {
    return NOW.minus(
        Duration.ofMinutes(pick(random, new Integer[] {-1, 0, 2, 3, 4, 5, 59, 60, 600, 600})));
  }

  private static boolean rarely(Random random) {
    return random.nextInt(7) == 0;
  }

  private static <T> List<T> maybe(Random random, T value) {
    return rarely(random) ? List.of(value) : List.of();
  }

  private static <T> T pick(Random random, T[] values) {
    return values[random.nextInt(values.length)];
  }
}
