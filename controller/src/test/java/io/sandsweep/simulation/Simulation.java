package io.sandsweep.simulation;

import io.sandsweep.model.Mode;
import io.sandsweep.reconcile.Controller;
import io.sandsweep.reconcile.Request;
import io.sandsweep.reconcile.Selection;
import io.sandsweep.reconcile.Settings;
import io.sandsweep.reconcile.plan.Allowance;
import io.sandsweep.reconcile.plan.Policy;
import java.time.Duration;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.OptionalInt;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.slf4j.LoggerFactory;

/** The real controller, on a model node with a model API, in simulated time. */
final class Simulation {
  static final Duration GRACE = Duration.ofSeconds(3);
  static final Duration STUCK_AFTER = Duration.ofSeconds(5);

  static {
    ((ch.qos.logback.classic.Logger) LoggerFactory.getLogger("io.sandsweep.reconcile"))
        .setLevel(ch.qos.logback.classic.Level.OFF);
  }

  final Timeline timeline;
  final ModelNode node;
  final ModelApi api;
  final ModelDisk disk;
  final Reports reports = new Reports();
  final Invariants invariants;

  Settings settings = settings(Mode.CLEAN, Allowance.NONE, Duration.ofHours(1));
  boolean looksFail;

  /** How often a call takes seconds instead of milliseconds. */
  double slowCalls;

  /** Added to the time that each inspection takes. */
  Duration inspectionDelay = Duration.ZERO;

  /** The same for each survey. */
  Duration surveyDelay = Duration.ZERO;

  /** The same for a search for holders. */
  Duration searchDelay = Duration.ZERO;

  Consumer<ModelPod> onAttempt = pod -> {};

  private SimulatedProcess process;

  Simulation(long seed, boolean traced) {
    timeline = new Timeline(seed, traced);
    node = new ModelNode(timeline);
    api = new ModelApi(timeline);
    disk = new ModelDisk(timeline);
    invariants = new Invariants(this);
  }

  static Settings settings(Mode mode, Allowance allowance, Duration resync) {
    return settings(mode, GRACE, allowance, resync);
  }

  static Settings settings(Mode mode, Duration grace, Allowance allowance, Duration resync) {
    return new Settings(
        new Policy(mode, grace, null, false, allowance),
        STUCK_AFTER,
        resync,
        OptionalInt.of(90),
        1,
        Settings.Role.CONTROLLER);
  }

  Duration latency() {
    return timeline.upTo(
        timeline.chance(slowCalls)
            ? Duration.ofSeconds(timeline.chance(0.2) ? 40 : 3)
            : Duration.ofMillis(3));
  }

  /** Kills the controller that runs, if one does, and starts another. */
  Simulation start() {
    return start(Duration.ZERO);
  }

  Simulation start(Duration jitter) {
    timeline.note("the controller starts");
    if (process != null) {
      process.kill();
    }
    invariants.processStarts();
    process = new SimulatedProcess(this);
    process.controller.start(jitter);
    return this;
  }

  Controller controller() {
    return process.controller;
  }

  /** A pod with one mount. */
  ModelPod pod(ModelApi.Status status) {
    ModelPod pod = node.add();
    api.set(pod, status);
    node.mount(pod, pod.root.resolve("data"));
    return pod;
  }

  Request clean(boolean now, Duration timeout, ModelPod... pods) {
    timeline.note("clean", now ? "--now" : "", List.of(pods));
    var selection =
        new Selection(Arrays.stream(pods).map(pod -> pod.id).collect(Collectors.toSet()));
    var request =
        new Request(
            selection,
            new Policy(Mode.CLEAN, GRACE, null, now),
            EnumSet.allOf(Request.Brake.class),
            timeout);
    process.submit(request);
    return request;
  }

  /** Ends whatever holds or uses a pod. */
  void release(ModelPod pod) {
    timeline.note("nobody uses", pod);
    pod.holder = false;
    pod.task = false;
    pod.boundElsewhere = false;
    node.usersChanged(pod);
  }

  void pass(Duration period) {
    timeline.run(period, () -> false);
  }

  /** Whether it comes to hold within the period. */
  boolean within(Duration period, BooleanSupplier condition) {
    return timeline.run(period, condition);
  }
}
