package io.sandsweep.simulation;

import io.sandsweep.model.Mode;
import io.sandsweep.reconcile.Request;
import io.sandsweep.reconcile.plan.Allowance;
import io.sandsweep.sandbox.status.NodeStatus;
import io.sandsweep.store.KeepMark;
import io.sandsweep.util.HostPath;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.LongStream;

/** One seed: pods come and go under random faults, and then all faults end and all must be gone. */
final class RandomRun {
  private static final Duration STORM = Duration.ofSeconds(60);

  /** A slow call that began in the storm, the longest backoff, a resync, and the timers. */
  private static final Duration TO_FINISH = Duration.ofMinutes(4);

  private final Simulation world;
  private final Timeline timeline;
  private final List<ModelPod> pods = new ArrayList<>();
  private boolean calm;

  private RandomRun(long seed, boolean traced) {
    world = new Simulation(seed, traced);
    timeline = world.timeline;
  }

  /** Returns how many pods were torn down. A failure gives the seed, and what led up to it. */
  static int run(long seed) {
    try {
      return new RandomRun(seed, false).run();
    } catch (AssertionError | RuntimeException failure) {
      var again = new RandomRun(seed, true);
      try {
        again.run();
      } catch (AssertionError | RuntimeException same) {
        throw new AssertionError(
            "seed " + seed + ": " + same.getMessage() + "\n" + again.timeline.trace(), same);
      }
      throw new AssertionError(
          "seed " + seed + " failed once and not twice, so something is not simulated", failure);
    }
  }

  private int run() {
    Allowance allowance =
        timeline.chance(0.3)
            ? new Allowance(
                EnumSet.of(Allowance.Means.LAZY, Allowance.Means.KILL), Duration.ofSeconds(10))
            : Allowance.NONE;
    world.settings =
        Simulation.settings(
            timeline.chance(0.1) ? Mode.OBSERVE : Mode.CLEAN,
            // The longer one is still running when a pod's obstacles are cleared.
            timeline.chance(0.7) ? Simulation.GRACE : Duration.ofSeconds(20),
            allowance,
            Duration.ofSeconds(60));
    world.slowCalls = timeline.chance(0.5) ? 0 : timeline.chance(0.8) ? 0.01 : 0.1;
    world.onAttempt = this::interfere;
    int count = timeline.chance(0.005) ? 30 : 1 + timeline.random.nextInt(6);
    newPod();
    world.start();
    for (int i = 1; i < count; i++) {
      sometime(this::newPod);
    }
    for (int i = timeline.random.nextInt(16); i > 0; i--) {
      sometime(() -> disturb(pods.get(timeline.random.nextInt(pods.size()))));
    }
    world.pass(STORM);

    calm();
    if (!world.within(
        TO_FINISH,
        () -> pods.stream().noneMatch(pod -> pod.isOnTheNode() || pod.detached != null))) {
      throw new AssertionError(
          "still there: "
              + pods.stream().filter(pod -> pod.isOnTheNode() || pod.detached != null).toList());
    }
    world.pass(Duration.ofSeconds(world.timeline.nanos() < 200e9 ? 90 : 10));
    world.invariants.everyStepWasReportedOnce();
    NodeStatus status = world.reports.status;
    if (status.unknown() != null || !status.findings().isEmpty() || status.queueDepth() > 0) {
      throw new AssertionError("all is gone, and the status is " + status);
    }
    return world.invariants.teardowns;
  }

  /** An attempt takes milliseconds, so chance alone would seldom disturb one. */
  private void interfere(ModelPod pod) {
    if (!calm && timeline.chance(pod.twin == null ? 0.01 : 0.2)) {
      disturb(pod.twin == null ? pod : pod.twin);
    }
  }

  private void sometime(Runnable event) {
    timeline.after(timeline.upTo(STORM.dividedBy(2)), event);
  }

  private void later(Duration most, Runnable event) {
    timeline.after(
        timeline.upTo(most),
        () -> {
          if (!calm) {
            event.run();
          }
        });
  }

  private void newPod() {
    ModelPod pod = world.pod(ModelApi.Status.RUNNING);
    timeline.note("new:", pod);
    if (timeline.chance(0.15)) {
      pod.mounts.clear();
    }
    pod.cgroup = timeline.chance(0.7);
    pod.task = pod.cgroup;
    pod.holder = timeline.chance(0.4);
    pod.holdsByMapping = timeline.chance(0.5);
    pod.stranded = timeline.chance(0.3);
    pod.record = timeline.chance(0.5) ? "the record of " + pod.id : null;
    pod.beneathAMount = timeline.chance(0.3);
    if (pod.beneathAMount) {
      world.node.mount(pod, pod.scratch());
    }
    pod.recordIsLost = timeline.chance(0.1);
    for (HostPath point : List.of(pod.share(), pod.token(), pod.collected())) {
      if (timeline.chance(0.25)) {
        world.node.mount(pod, point);
      }
    }
    if (!pods.isEmpty() && pods.get(0).twin == null && timeline.chance(0.2)) {
      pod.twin = pods.get(0);
      pod.twin.twin = pod;
    }
    pods.add(pod);
    end(pod);
  }

  private void end(ModelPod pod) {
    later(
        Duration.ofSeconds(5),
        () -> {
          world.api.set(
              pod,
              timeline.chance(0.5)
                  ? ModelApi.Status.TERMINATING
                  : ModelApi.Status.GONE_AND_ATTACHED);
          later(
              Duration.ofSeconds(25),
              () -> {
                if (world.api.truth.of(pod.id) != ModelApi.Status.RUNNING) {
                  world.api.set(pod, ModelApi.Status.GONE);
                }
              });
        });
    later(
        Duration.ofSeconds(timeline.chance(0.3) ? 40 : 5),
        () -> {
          pod.task = false;
          world.node.usersChanged(pod);
        });
    later(
        Duration.ofSeconds(40),
        () -> {
          pod.holder = false;
          world.node.usersChanged(pod);
        });
  }

  private void disturb(ModelPod pod) {
    switch (timeline.random.nextInt(21)) {
      case 0 -> world.start();
      case 1 -> spell("the API is down", on -> world.api.down = on);
      case 2 -> spell("reads hang", on -> world.api.readsHang = on);
      case 3 ->
          spell("", on -> world.api.setWatch(on ? ModelApi.Watch.SILENT : ModelApi.Watch.HEALTHY));
      case 4 ->
          spell("", on -> world.api.setWatch(on ? ModelApi.Watch.BROKEN : ModelApi.Watch.HEALTHY));
      case 5 -> spell("the journal fails", on -> world.disk.journalFails = on);
      case 6 -> spell("the state cannot be saved", on -> world.disk.stateFails = on);
      case 7 -> spell("the disk stalls", on -> world.disk.stalls = on);
      case 8 -> spell("looks fail", on -> world.looksFail = on);
      case 9 -> spell("the server hangs of " + pod, on -> pod.serverHangs = on);
      case 10 -> spell("removals fail of " + pod, on -> pod.removalFails = on);
      case 11 ->
          spell(
              "an operator keeps " + pod,
              on -> pod.keep = on ? new KeepMark(pod.id, timeline.wall()) : null);
      case 12 ->
          spell(
              "a bind elsewhere uses " + pod,
              on -> {
                pod.boundElsewhere = on && pod.directory;
                world.node.usersChanged(pod);
              });
      case 13 ->
          spell("", on -> world.api.label(on ? Optional.of(Mode.OBSERVE) : Optional.empty()));
      case 14 -> spell("", on -> world.api.ready(!on));
      case 15 -> timeline.setClock(Duration.ofHours(timeline.chance(0.5) ? 24 : -24));
      case 16 -> request(pod);
      case 17 -> orchestratorUnmounts(pod);
      case 18 -> world.api.set(pod, world.api.truth.of(pod.id));
      default -> revive(pod);
    }
  }

  private void spell(String what, Consumer<Boolean> set) {
    timeline.note("from now", what);
    set.accept(true);
    later(
        Duration.ofSeconds(45),
        () -> {
          timeline.note("no longer", what);
          set.accept(false);
        });
  }

  private void request(ModelPod pod) {
    Duration timeout = timeline.upTo(Duration.ofSeconds(20));
    Request request =
        timeline.chance(0.5) ? world.clean(true, timeout, pod) : world.clean(false, timeout);
    if (timeline.chance(0.2)) {
      later(Duration.ofMillis(100), () -> request.result().cancel(false));
    }
  }

  private void orchestratorUnmounts(ModelPod pod) {
    if (!pod.holder) {
      timeline.note("the orchestrator unmounts", pod);
      pod.mounts.clear();
      world.node.tableChanged();
    }
  }

  /** As a static pod does, under the same id. */
  private void revive(ModelPod pod) {
    if (pod.directory) {
      world.api.set(pod, ModelApi.Status.RUNNING);
      if (timeline.chance(0.5)) {
        world.node.mount(pod, pod.root.resolve("again-" + timeline.stamp()));
      }
      end(pod);
    }
  }

  private void calm() {
    timeline.note("calm");
    calm = true;
    world.slowCalls = 0;
    world.looksFail = false;
    world.api.down = false;
    world.api.readsHang = false;
    world.api.setWatch(ModelApi.Watch.HEALTHY);
    world.api.ready(true);
    world.api.label(Optional.of(Mode.CLEAN));
    world.disk.journalFails = false;
    world.disk.stateFails = false;
    world.disk.stalls = false;
    for (ModelPod pod : pods) {
      pod.serverHangs = false;
      pod.removalFails = false;
      pod.keep = null;
      world.release(pod);
      world.api.set(pod, ModelApi.Status.GONE);
    }
  }

  /** Arguments: the first seed, and how many teardowns to see. */
  public static void main(String[] args) {
    long first = Long.parseLong(args[0]);
    long wanted = Long.parseLong(args[1]);
    long seed = first;
    long teardowns = 0;
    for (; teardowns < wanted; seed += 1000) {
      teardowns += LongStream.range(seed, seed + 1000).parallel().map(RandomRun::run).sum();
    }
    System.out.printf("seeds %d to %d pass, with %d teardowns%n", first, seed - 1, teardowns);
  }
}
