package io.sandsweep.reconcile;

import static java.util.Objects.requireNonNull;

import io.sandsweep.linux.sys.Errno;
import io.sandsweep.model.JournalEntry;
import io.sandsweep.model.text.StepText;
import io.sandsweep.model.text.UnknownText;
import io.sandsweep.reconcile.plan.Step;
import io.sandsweep.reconcile.state.Authorization;
import io.sandsweep.reconcile.state.Input;
import io.sandsweep.reconcile.state.Phase;
import io.sandsweep.reconcile.state.Protection;
import io.sandsweep.reconcile.state.SandboxState;
import io.sandsweep.sandbox.Outcome;
import io.sandsweep.sandbox.Verdict;
import io.sandsweep.store.Detached;
import io.sandsweep.store.Journal;
import io.sandsweep.store.Remembered;
import io.sandsweep.store.Store;
import io.sandsweep.util.DutyCycleLimiter;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Writes to the store: each step before it is taken, and the state soon after it has changed. */
final class Recorder {
  private static final Logger LOG = LoggerFactory.getLogger(Recorder.class);
  private static final Duration SAVE_RETRY = Duration.ofSeconds(30);

  private final Environment environment;
  private final SandboxCache sandboxes;
  private final Controller controller;
  private final boolean writable;
  private final Batcher journal;
  private final Batcher markers;
  private final Batcher saves;

  /** The whole file is written each time, so in a flood it must not be written for each change. */
  private final DutyCycleLimiter saving;

  private List<Remembered> saved;
  private int savesInFlight;
  private boolean failing;

  Recorder(Environment environment, SandboxCache sandboxes, Store store, Controller controller) {
    this.environment = environment;
    this.sandboxes = sandboxes;
    this.controller = controller;
    writable = !(store instanceof Store.Foreign);
    saved = store.remembered();
    saving =
        new DutyCycleLimiter(
            20, Duration.ofMillis(100), Duration.ofSeconds(5), environment.nanos());
    journal =
        new Batcher(
            environment,
            id -> sandboxes.isIn(id, Phase.Journaling.class::isInstance),
            this::startJournal);
    markers = new Batcher(environment, id -> true, this::startMarkers);
    saves =
        new Batcher(
            environment,
            id -> false,
            (waiters, finished) -> {
              long began = environment.nanos();
              saveNow(
                  failure -> {
                    saving.spent(Duration.ofNanos(environment.nanos() - began), began);
                    finished.run();
                  });
            });
  }

  Optional<String> stalled() {
    return Optional.of(UnknownText.stateDirectoryHangs(Authorization.LIFETIME))
        .filter(it -> journal.inFlightFor().compareTo(Authorization.LIFETIME) > 0);
  }

  int awaitingJournal() {
    return journal.backlog();
  }

  void journal(String id) {
    journal.add(id);
  }

  /** An unmount erases the only sign that a directory was a mount point, so that is saved first. */
  private void startJournal(List<String> ids, Runnable finished) {
    long began = controller.now().sequence();
    List<SandboxState> batch = ids.stream().flatMap(id -> sandboxes.get(id).stream()).toList();
    Set<String> atRisk = withUnsavedMountPoints(batch);
    if (atRisk.isEmpty()) {
      append(batch, began, finished);
      return;
    }
    saveNow(
        failure -> {
          var rest = new ArrayList<SandboxState>();
          for (SandboxState state : batch) {
            if (failure.isPresent() && atRisk.contains(state.id())) {
              // An earlier write, which was slow, may have journaled every step by now.
              Step first =
                  state.unjournaled().stream().findFirst().orElse(state.plan().steps().get(0));
              controller.apply(
                  state.id(),
                  new Input.Persisted(
                      List.of(),
                      failed(first, StepText::mountPointsNotSaved, failure.get()),
                      began));
            } else {
              rest.add(state);
            }
          }
          append(rest, began, finished);
        });
  }

  private Set<String> withUnsavedMountPoints(List<SandboxState> batch) {
    var onDisk = new HashMap<String, Set<String>>();
    saved.forEach(sandbox -> onDisk.put(sandbox.id(), sandbox.facts().keySet()));
    return batch.stream()
        .filter(
            state ->
                state.plan().steps().stream()
                    .anyMatch(
                        step -> step instanceof Step.OnMount && !(step instanceof Step.Cover)))
        .filter(
            state ->
                state.verdict().facts().keySet().stream()
                    .anyMatch(
                        key ->
                            key.startsWith(Verdict.MOUNTED)
                                && !onDisk.getOrDefault(state.id(), Set.of()).contains(key)))
        .map(SandboxState::id)
        .collect(Collectors.toSet());
  }

  /** They have a batch of their own, so that they never wait for a save or for a flood's turn. */
  void journalMarkers(String id) {
    markers.add(id);
  }

  private void startMarkers(List<String> ids, Runnable finished) {
    append(
        ids.stream().flatMap(id -> sandboxes.get(id).stream()).toList(),
        state ->
            state.protection().work() instanceof Protection.Journaling waiting
                ? waiting.steps()
                : List.of(),
        environment::journalMarkers,
        Input.MarkersJournaled::new,
        finished);
  }

  private void append(List<SandboxState> batch, long began, Runnable finished) {
    append(
        batch,
        SandboxState::unjournaled,
        environment::journal,
        (written, failure) -> new Input.Persisted(written, failure, began),
        finished);
  }

  /** Tells a sandbox which of its steps are written, and why the next is not. */
  private interface Answer {
    Input of(List<Step> written, Outcome.@Nullable Failed failure);
  }

  private void append(
      List<SandboxState> batch,
      Function<SandboxState, List<Step>> stepsOf,
      BiConsumer<List<JournalEntry>, Consumer<Journal.Written>> write,
      Answer answer,
      Runnable finished) {
    Instant now = environment.time();
    var entries = new ArrayList<JournalEntry>();
    var steps = new LinkedHashMap<String, List<Step>>();
    for (SandboxState state : batch) {
      for (Step step : steps.computeIfAbsent(state.id(), id -> stepsOf.apply(state))) {
        entries.add(
            new JournalEntry(
                now,
                state.id(),
                state.verdict().name(),
                step.action().label(),
                step.path().toString(),
                state.reasonFor(step),
                step.content().files()));
      }
    }
    write.accept(
        entries,
        written -> {
          finished.run();
          int left = written.entries();
          for (Map.Entry<String, List<Step>> sandbox : steps.entrySet()) {
            List<Step> own = sandbox.getValue();
            int count = Math.min(left, own.size());
            left -= count;
            Outcome.Failed failure =
                count == own.size()
                    ? null
                    : failed(
                        own.get(count), StepText::notJournaled, requireNonNull(written.failure()));
            controller.apply(sandbox.getKey(), answer.of(own.subList(0, count), failure));
          }
        });
  }

  private static Outcome.Failed failed(
      Step step, UnaryOperator<String> message, Throwable failure) {
    Errno errno = failure instanceof IOException io ? Errno.of(io) : Errno.EIO;
    return new Outcome.Failed(
        step.action(), step.path(), errno, message.apply(String.valueOf(failure.getMessage())));
  }

  void saveSoon() {
    saves.add(Batcher.NODE, saving.restLeft(environment.nanos()));
  }

  /** {@code then} is given the failure, if there was one. */
  void saveNow(Consumer<Optional<Throwable>> then) {
    List<Remembered> state = sandboxes.remembered();
    if (!writable || (savesInFlight == 0 && state.equals(saved))) {
      then.accept(Optional.empty());
      return;
    }
    savesInFlight++;
    environment.save(
        state,
        () -> {
          savesInFlight--;
          saved = state;
          failing = false;
          then.accept(Optional.empty());
        },
        failure -> {
          savesInFlight--;
          if (!failing) {
            LOG.warn(
                "cannot save the state, so a restart would lose its timers: {}",
                failure.getMessage());
          }
          failing = true;
          saves.add(Batcher.NODE, SAVE_RETRY);
          then.accept(Optional.of(failure));
        });
  }

  /** If this fails, the next inspection finds them released again. */
  void forget(List<Detached> released, Runnable then) {
    if (writable) {
      environment.forget(
          released,
          then,
          failure ->
              LOG.warn("cannot note that a detached mount is released: {}", failure.getMessage()));
    }
  }
}
