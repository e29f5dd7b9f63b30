package io.sandsweep.simulation;

import io.sandsweep.linux.mount.Mount;
import io.sandsweep.linux.proc.Holder;
import io.sandsweep.model.HolderKind;
import io.sandsweep.model.JournalEntry;
import io.sandsweep.model.NodeCounts;
import io.sandsweep.reconcile.Controller;
import io.sandsweep.reconcile.Environment;
import io.sandsweep.reconcile.Request;
import io.sandsweep.reconcile.execute.Attempt;
import io.sandsweep.reconcile.findings.Audit;
import io.sandsweep.reconcile.observe.Inspector;
import io.sandsweep.reconcile.plan.Inspection;
import io.sandsweep.reconcile.plan.Step;
import io.sandsweep.sandbox.Sandbox;
import io.sandsweep.sandbox.Survey;
import io.sandsweep.sandbox.desired.Desired;
import io.sandsweep.sandbox.desired.Inquiry;
import io.sandsweep.store.Detached;
import io.sandsweep.store.Journal;
import io.sandsweep.store.Remembered;
import io.sandsweep.store.Store;
import io.sandsweep.util.HostPath;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** The real controller in a simulated {@link Environment}, from its start until it is killed. */
final class SimulatedProcess implements Environment {
  private static final Duration POLL = Duration.ofMillis(500);
  private static final Duration READ_DEADLINE = Duration.ofSeconds(10);

  final Controller controller;

  private final Simulation world;
  private final Timeline timeline;
  private final Invariants invariants;
  private final Deque<Runnable> writes = new ArrayDeque<>();
  private List<ModelPod> surveyedShares = List.of();
  private boolean alive = true;

  SimulatedProcess(Simulation world) {
    this.world = world;
    timeline = world.timeline;
    invariants = world.invariants;
    world.node.listen(null);
    world.api.listen(null);
    controller =
        new Controller(
            this,
            new ModelOrchestrator(),
            new Store.Writable(null, null, null, world.disk.state),
            world.settings,
            List.of(world.reports));
    checkEverySecond();
  }

  private void checkEverySecond() {
    schedule(
        Duration.ofSeconds(1),
        () -> {
          invariants.everyOverduePodHasOneFinding();
          checkEverySecond();
        });
  }

  void kill() {
    alive = false;
  }

  void submit(Request request) {
    invariants.requested(request);
    controller.submit(request);
    var unused =
        request
            .result()
            .whenComplete(
                (report, failure) ->
                    schedule(
                        Duration.ZERO,
                        () -> {
                          controller.ended(request);
                          invariants.answered(request);
                        }));
  }

  @Override
  public long nanos() {
    return timeline.nanos();
  }

  @Override
  public Instant time() {
    return timeline.wall();
  }

  @Override
  public double random() {
    return timeline.random.nextDouble();
  }

  @Override
  public Runnable schedule(Duration delay, Runnable task) {
    return timeline.after(delay, () -> ifAlive(task));
  }

  private void ifAlive(Runnable task) {
    if (alive) {
      task.run();
    }
  }

  private void soon(Runnable task) {
    schedule(world.latency(), task);
  }

  /** The call looks at one moment and answers at a later one, so answers overtake each other. */
  private <T> void call(String kind, Supplier<T> look, Consumer<T> done) {
    invariants.callBegins(kind);
    soon(
        () -> {
          T seen = look.get();
          soon(
              () -> {
                invariants.callEnds(kind);
                done.accept(seen);
              });
        });
  }

  private void when(BooleanSupplier ready, Runnable task) {
    if (ready.getAsBoolean()) {
      task.run();
    } else {
      schedule(POLL, () -> when(ready, task));
    }
  }

  @Override
  public void watch(Listener listener, Runnable begun) {
    var witness =
        new Listener() {
          @Override
          public void mentioned(String id) {
            invariants.watchEvent(id);
            listener.mentioned(id);
          }

          @Override
          public void ends(String id) {
            invariants.alarmed(id);
            listener.ends(id);
          }

          @Override
          public void exited(String id) {
            invariants.alarmed(id);
            ifAlive(() -> listener.exited(id));
          }

          @Override
          public void changed() {
            world.node.pods.keySet().forEach(invariants::watchEvent);
            listener.changed();
          }

          @Override
          public void mountTableChanged() {
            ifAlive(listener::mountTableChanged);
          }

          @Override
          public void released(String id, Set<Holder> holders) {
            timeline.note("released:", id);
            invariants.woken();
            ifAlive(() -> listener.released(id, holders));
          }
        };
    world.api.listen(witness);
    world.node.listen(witness);
    soon(begun);
  }

  @Override
  public void survey(Consumer<SurveyResult> done, Consumer<Throwable> failed) {
    long began = timeline.stamp();
    call(
        "survey",
        () -> {
          surveyedShares = sharing();
          return world.node.survey();
        },
        result -> {
          if (world.looksFail) {
            invariants.blinded();
            failed.accept(new IOException("a survey failed"));
          } else {
            Runnable answer =
                () -> {
                  invariants.surveyed(result, began);
                  done.accept(result);
                };
            if (world.surveyDelay.isZero()) {
              answer.run();
            } else {
              schedule(world.surveyDelay, answer);
            }
          }
        });
  }

  @Override
  public void glance(Consumer<Boolean> done) {
    call("glance", () -> !sharing().equals(surveyedShares), done);
  }

  @Override
  public void peek(List<String> ids, Consumer<Boolean> done) {
    call("peek", () -> sharing().stream().anyMatch(pod -> ids.contains(pod.id)), done);
  }

  @Override
  public void anyRemains(List<String> ids, Consumer<Boolean> done) {
    call("remains", () -> ids.stream().anyMatch(id -> world.node.pods.get(id).directory), done);
  }

  private List<ModelPod> sharing() {
    return world.node.pods.values().stream().filter(ModelPod::hasShare).toList();
  }

  @Override
  public void read(Survey survey, Consumer<Desired.Snapshot> done, Consumer<Throwable> failed) {
    long began = invariants.readBegins();
    long beganAt = nanos();
    world.api.readBegins();
    call(
        "read",
        () -> world.api.truth,
        answer -> {
          invariants.callBegins("read");
          when(
              () -> !world.api.readsHang || nanos() - beganAt > READ_DEADLINE.toNanos(),
              () -> {
                invariants.callEnds("read");
                if (world.api.down || world.api.readsHang) {
                  world.api.readEnds(null);
                  invariants.blinded();
                  done.accept(new Desired.Unknown("the API does not answer"));
                } else {
                  world.api.readEnds(answer);
                  invariants.read(new Invariants.Read(answer, began, beganAt));
                  done.accept(answer);
                }
              });
        });
  }

  @Override
  public Optional<Desired.Snapshot> lastHeard() {
    return world.api.lastHeard();
  }

  @Override
  public void inspect(
      Survey survey,
      List<Inspector.Order> orders,
      List<Detached> detached,
      Consumer<Inspector.Result> done,
      Consumer<Throwable> failed) {
    call(
        "inspection",
        () -> {
          var found = new HashMap<String, Inspection>();
          for (Inspector.Order order : orders) {
            found.put(order.sandbox().id(), world.node.inspect(order, orders, survey));
            invariants.inspected(world.node.pods.get(order.sandbox().id()));
          }
          return new Inspector.Result(found, null);
        },
        result -> {
          if (world.looksFail) {
            invariants.blinded();
            failed.accept(new IOException("an inspection failed"));
          } else if (!world.inspectionDelay.isZero()) {
            schedule(world.inspectionDelay, () -> done.accept(result));
          } else {
            done.accept(result);
          }
        });
  }

  @Override
  public void findHolders(
      Survey survey,
      List<Sandbox> sandboxes,
      Consumer<Map<Mount, List<Holder>>> done,
      Consumer<Throwable> failed) {
    call(
        "search",
        () -> world.node.holders(sandboxes),
        world.searchDelay.isZero()
            ? done
            : holders -> schedule(world.searchDelay, () -> done.accept(holders)));
  }

  @Override
  public void inquire(
      Inquiry.Questions questions, Consumer<Inquiry> done, Consumer<Throwable> failed) {
    call(
        "inquire",
        () -> world.api.down,
        isDown -> {
          if (isDown) {
            invariants.inquiryFailed();
            failed.accept(new IOException("the API is down"));
          } else {
            done.accept(Inquiry.NONE);
          }
        });
  }

  @Override
  public void audit(Audit audit, Consumer<Audit.Result> done, Consumer<Throwable> failed) {
    call("audit", () -> new Audit.Result(List.of(), NodeCounts.NONE), done);
  }

  @Override
  public void save(List<Remembered> state, Runnable done, Consumer<Throwable> failed) {
    write(
        () -> {
          if (world.disk.stateFails) {
            return () -> failed.accept(new IOException("the disk is full"));
          }
          world.disk.state = state;
          return done;
        });
  }

  @Override
  public void journal(List<JournalEntry> entries, Consumer<Journal.Written> done) {
    invariants.callBegins("journal");
    write(
        () -> {
          Journal.Written written = world.disk.append(entries);
          timeline.note("journaled", written.entries(), "of", entries.size());
          return () -> {
            invariants.callEnds("journal");
            done.accept(written);
          };
        });
  }

  /** A disk that stalls still takes a write into the page cache. */
  @Override
  public void journalMarkers(List<JournalEntry> entries, Consumer<Journal.Written> done) {
    call("markers", () -> world.disk.append(entries), done);
  }

  @Override
  public void forget(List<Detached> released, Runnable done, Consumer<Throwable> failed) {
    write(
        () -> {
          released.forEach(mount -> world.node.pods.get(mount.id()).detached = null);
          return done;
        });
  }

  /**
   * {@code change} alters the disk, and returns how the controller is told. A kill can come
   * between.
   */
  private void write(Supplier<Runnable> change) {
    writes.add(
        () ->
            soon(
                () ->
                    when(
                        () -> !world.disk.stalls,
                        () -> {
                          Runnable tell = change.get();
                          soon(
                              () -> {
                                writes.remove();
                                if (!writes.isEmpty()) {
                                  writes.element().run();
                                }
                                tell.run();
                              });
                        })));
    if (writes.size() == 1) {
      writes.element().run();
    }
  }

  @Override
  public void run(Attempt attempt, Runnable ended) {
    ModelPod pod = world.node.pods.get(attempt.permit().subject().id());
    Invariants.Grounds grounds =
        attempt.permit().isForMarkers() ? null : invariants.attemptBegins(pod, attempt);
    schedule(Duration.ZERO, () -> world.onAttempt.accept(pod));
    soon(
        () ->
            takeFrom(
                0,
                pod,
                attempt,
                grounds,
                () ->
                    soon(
                        () -> {
                          invariants.attemptEnds(pod, attempt);
                          ended.run();
                        })));
  }

  /** As the real teardown does: the permit is checked before a step, and again after its lookup. */
  private void takeFrom(
      int index, ModelPod pod, Attempt attempt, Invariants.Grounds grounds, Runnable ended) {
    List<Step> steps = attempt.permit().steps();
    BooleanSupplier isKept = () -> pod.keep != null && !attempt.permit().isForMarkers();
    if (index == steps.size() || isKept.getAsBoolean() || !attempt.begin(steps.get(index))) {
      if (isKept.getAsBoolean()) {
        attempt.cancel();
      }
      ended.run();
      return;
    }
    Step step = steps.get(index);
    soon(
        () ->
            when(
                () -> !(pod.serverHangs && step instanceof Step.Unmount),
                () -> {
                  if (!isKept.getAsBoolean() && attempt.isStillPermitted()) {
                    if (step instanceof Step.OnMarker marker) {
                      invariants.beforeMarker(pod, marker);
                    } else {
                      invariants.beforeStep(pod, step, attempt, grounds);
                    }
                    world
                        .node
                        .take(pod, step)
                        .ifPresent(
                            outcome -> {
                              invariants.took(pod, outcome);
                              attempt.record(outcome);
                            });
                  }
                  takeFrom(index + 1, pod, attempt, grounds, ended);
                }));
  }

  @Override
  public void awaitRelease(String id, List<Holder> holders, List<HostPath> cgroups) {
    if (holders.stream().anyMatch(holder -> holder.how() != HolderKind.FILE)) {
      invariants.blocked(id);
    }
    world.node.await(id, holders);
  }

  @Override
  public void awaitExit(String id, List<Integer> processes) {
    world.node.awaitExit(id, processes);
  }

  @Override
  public int hungCalls() {
    return 0;
  }
}
