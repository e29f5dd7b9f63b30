package io.sandsweep.reconcile;

import io.sandsweep.reconcile.execute.Attempt;
import io.sandsweep.reconcile.state.Authorization;
import io.sandsweep.reconcile.state.Input;
import io.sandsweep.reconcile.state.Now;
import io.sandsweep.reconcile.state.Permit;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** The attempts that have been handed to a worker, and have not ended yet. */
final class Attempts {
  private final Environment environment;
  private final SandboxCache sandboxes;
  private final Controller controller;

  private final Map<Permit, Attempt> running = new LinkedHashMap<>();

  /** The attempts that are stuck in a system call. */
  private final Map<Permit, Attempt> hung = new LinkedHashMap<>();

  /** The attempts, running or stuck, that also unmount something of another sandbox. */
  private final Set<Attempt> joint = new LinkedHashSet<>();

  Attempts(Environment environment, SandboxCache sandboxes, Controller controller) {
    this.environment = environment;
    this.sandboxes = sandboxes;
    this.controller = controller;
  }

  int running() {
    return running.size();
  }

  void start(Permit permit, Now now) {
    var attempt = new Attempt(permit, environment::nanos);
    running.put(permit, attempt);
    if (!permit.companions().isEmpty()) {
      joint.add(attempt);
      checkCompanions(now);
    }
    environment.run(
        attempt,
        () -> {
          running.remove(permit);
          hung.remove(permit);
          joint.remove(attempt);
          controller.apply(
              permit.subject().id(),
              new Input.AttemptEnded(permit, attempt.takeOutcomes(), attempt.isCancelled()));
        });
  }

  void cancel(Permit permit) {
    Stream.ofNullable(running.getOrDefault(permit, hung.get(permit))).forEach(Attempt::cancel);
  }

  void cancelAll() {
    running.values().forEach(Attempt::cancel);
    hung.values().forEach(Attempt::cancel);
  }

  void checkCompanions(Now now) {
    for (Attempt attempt : joint) {
      Permit permit = attempt.permit();
      for (String id : permit.companions()) {
        if (sandboxes
            .get(id)
            .filter(it -> !Authorization.mayTakeAlong(permit, it, now))
            .isPresent()) {
          attempt.cancel();
        }
      }
    }
  }

  void setAsideHung() {
    for (Attempt attempt : List.copyOf(running.values())) {
      attempt
          .setAsideIfHung()
          .ifPresent(
              call -> {
                Permit permit = attempt.permit();
                running.remove(permit);
                hung.put(permit, attempt);
                controller.apply(
                    permit.subject().id(),
                    new Input.AttemptHung(permit, attempt.takeOutcomes(), call));
              });
    }
  }
}
