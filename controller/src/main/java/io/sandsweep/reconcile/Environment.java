package io.sandsweep.reconcile;

import io.sandsweep.linux.mount.Mount;
import io.sandsweep.linux.proc.Holder;
import io.sandsweep.linux.thread.Poller;
import io.sandsweep.model.JournalEntry;
import io.sandsweep.reconcile.execute.Attempt;
import io.sandsweep.reconcile.findings.Audit;
import io.sandsweep.reconcile.observe.Inspector;
import io.sandsweep.sandbox.Sandbox;
import io.sandsweep.sandbox.Survey;
import io.sandsweep.sandbox.desired.Desired;
import io.sandsweep.sandbox.desired.Inquiry;
import io.sandsweep.sandbox.desired.Orchestrator;
import io.sandsweep.store.Detached;
import io.sandsweep.store.Journal;
import io.sandsweep.store.Notes;
import io.sandsweep.store.Remembered;
import io.sandsweep.util.HostPath;
import io.sandsweep.util.Scheduler;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * All that a {@link Controller} needs from outside: clocks, timers, the node, the orchestrator and
 * the store. No method blocks, and every answer arrives later, on the controller's thread. {@link
 * EffectRunner} is the real one, and the simulator the other.
 */
public interface Environment extends Scheduler {

  /** A survey, with what the state directory and the quarantine held at the time. */
  record SurveyResult(Survey survey, Notes notes, int quarantineEntries) {}

  /** Hears the watch and the kernel. */
  interface Listener extends Orchestrator.Watcher, Poller.Listener {
    /** One of the processes that were given to {@link #awaitExit} has exited. That wait is over. */
    void exited(String id);
  }

  Instant time();

  /** Uniform in [0, 1), for jitter. */
  double random();

  /** {@code begun} runs when the watch has begun or failed. */
  void watch(Listener listener, Runnable begun);

  void survey(Consumer<SurveyResult> done, Consumer<Throwable> failed);

  /** The answer is whether a mount has come or gone that may start or end a hazard. */
  void glance(Consumer<Boolean> done);

  /** The answer is whether any of these sandboxes {@link Layout#mayBeAtRisk}. */
  void peek(List<String> ids, Consumer<Boolean> done);

  /** The answer is whether any of these sandboxes {@link Layout#mayRemain}. */
  void anyRemains(List<String> ids, Consumer<Boolean> done);

  void read(Survey survey, Consumer<Desired.Snapshot> done, Consumer<Throwable> failed);

  /** As {@link Orchestrator#lastHeard}. */
  Optional<Desired.Snapshot> lastHeard();

  void inspect(
      Survey survey,
      List<Inspector.Order> orders,
      List<Detached> detached,
      Consumer<Inspector.Result> done,
      Consumer<Throwable> failed);

  void findHolders(
      Survey survey,
      List<Sandbox> sandboxes,
      Consumer<Map<Mount, List<Holder>>> done,
      Consumer<Throwable> failed);

  void audit(Audit audit, Consumer<Audit.Result> done, Consumer<Throwable> failed);

  /** As {@link Orchestrator#inquire}. No read of the desired state waits for it. */
  void inquire(Inquiry.Questions questions, Consumer<Inquiry> done, Consumer<Throwable> failed);

  /** Writes are made in the order in which they are asked for. */
  void save(List<Remembered> state, Runnable done, Consumer<Throwable> failed);

  void journal(List<JournalEntry> entries, Consumer<Journal.Written> done);

  /**
   * Waits for no other write and for no fsync. A busy disk takes longer over those than the
   * orchestrator takes to delete a volume.
   */
  void journalMarkers(List<JournalEntry> entries, Consumer<Journal.Written> done);

  void forget(List<Detached> released, Runnable done, Consumer<Throwable> failed);

  /** The outcomes are left with the attempt. */
  void run(Attempt attempt, Runnable ended);

  /** As {@link Poller#await}. */
  void awaitRelease(String id, List<Holder> holders, List<HostPath> cgroups);

  /** Replaces the processes of this sandbox whose exit the listener hears of. */
  void awaitExit(String id, List<Integer> processes);

  /** How many system calls are past their deadline. */
  int hungCalls();
}
