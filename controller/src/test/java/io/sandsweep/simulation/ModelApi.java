package io.sandsweep.simulation;

import io.sandsweep.linux.mount.Mount;
import io.sandsweep.model.Mode;
import io.sandsweep.model.PodCause;
import io.sandsweep.model.Subject;
import io.sandsweep.orchestrator.FormerMounts;
import io.sandsweep.sandbox.Endangered;
import io.sandsweep.sandbox.Obstacles;
import io.sandsweep.sandbox.Part;
import io.sandsweep.sandbox.Survey;
import io.sandsweep.sandbox.Symptom;
import io.sandsweep.sandbox.Verdict;
import io.sandsweep.sandbox.desired.Deletion;
import io.sandsweep.sandbox.desired.Desired;
import io.sandsweep.sandbox.desired.Inquiry;
import io.sandsweep.sandbox.desired.Orchestrator;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;

/** An orchestrator with consistent reads, and a watch that can lag, fall silent and break. */
final class ModelApi {
  static final Duration RETENTION = Duration.ofSeconds(8);

  enum Status {
    RUNNING,
    TERMINATING,
    /** Gone, but its record must stay. */
    GONE_AND_ATTACHED,
    GONE;

    boolean isListed() {
      return this == RUNNING || this == TERMINATING;
    }
  }

  enum Watch {
    HEALTHY,
    SILENT,
    BROKEN
  }

  /** The API at one moment. {@code mode} is the node's label. */
  record State(
      Map<String, Status> pods, Map<String, Instant> deleted, Optional<Mode> mode, boolean ready)
      implements Desired.Snapshot {
    Status of(String id) {
      return pods.getOrDefault(id, Status.GONE);
    }

    State with(String id, Status status, Instant now) {
      var changed = new HashMap<>(pods);
      changed.put(id, status);
      var deletions = new HashMap<>(deleted);
      deletions.compute(
          id, (key, at) -> status != Status.TERMINATING ? null : at == null ? now : at);
      return new State(changed, deletions, mode, ready);
    }

    @Override
    public Desired about(Survey survey) {
      return new Verdicts(this, survey);
    }
  }

  private record Verdicts(State state, Survey survey) implements Desired.Known {
    @Override
    public Verdict judge(Question question) {
      String id = question.sandbox().id();
      Status status = state.of(id);
      var facts = new HashMap<>(question.remembered());
      FormerMounts.remember(
          facts, survey.mountsOf(question.sandbox()).stream().map(Mount::point).toList());
      if (status == Status.RUNNING) {
        return new Verdict.Wanted(id, "it runs", facts, null);
      }
      List<Part> parts =
          question.parts().stream()
              .map(
                  part ->
                      part.content() != null && status == Status.GONE_AND_ATTACHED
                          ? part.with(Part.Fate.KEEP, "attached")
                          : FormerMounts.guard(part, facts))
              .toList();
      var disposal =
          new Verdict.Disposal(
              parts, RETENTION, state.ready ? null : "the node is not ready", Instant.EPOCH);
      Obstacles obstacles =
          question.sandbox().cgroups().isEmpty() ? Obstacles.NONE : obstacles(question);
      return new Verdict.Over(
          id,
          "it is over",
          facts,
          status.isListed(),
          false,
          disposal,
          Set.of(),
          endangered(question),
          obstacles);
    }

    /** As on Mesos, for a mount of that name. */
    private Endangered endangered(Question question) {
      List<Mount> stack =
          survey.mountsOf(question.sandbox()).stream()
              .filter(mount -> mount.point().name().equals(ModelPod.COLLECTED))
              .toList();
      return new Endangered(
          stack.stream().map(Mount::point).collect(Collectors.toSet()),
          stack.stream().anyMatch(Mount::readOnly) ? List.of() : stack,
          List.of());
    }

    private Obstacles obstacles(Question question) {
      return new Obstacles(
          mountsNamed("share", question),
          mountsNamed("token", question),
          question.parts().stream().filter(part -> part.fate() == Part.Fate.RESCUE).toList(),
          question.parts().stream()
              .filter(part -> part.why().equals("no record"))
              .map(part -> new Obstacles.LostRecord(part.path(), "its content", "memory"))
              .toList());
    }

    private Set<Integer> mountsNamed(String name, Question question) {
      return survey.mountsOf(question.sandbox()).stream()
          .filter(mount -> mount.point().name().toString().equals(name))
          .map(Mount::id)
          .collect(Collectors.toSet());
    }

    @Override
    public List<Deletion> deletions() {
      return state.deleted.entrySet().stream()
          .map(
              it ->
                  new Deletion(
                      new Subject(it.getKey(), it.getKey(), true), it.getValue(), Duration.ZERO))
          .toList();
    }

    @Override
    public List<Symptom> whyListed(Desired.LateWorkload late, Inquiry inquiry) {
      return List.of(Symptom.of(new PodCause.Unexplained(state.ready, List.of()), late.root()));
    }

    @Override
    public Optional<Mode> mode() {
      return state.mode;
    }
  }

  /** {@code id} is null for a change to the node. */
  private record Change(String id, UnaryOperator<State> apply) {}

  State truth = new State(Map.of(), Map.of(), Optional.empty(), true);
  boolean down;
  boolean readsHang;

  private final Timeline timeline;
  private final Deque<Change> undelivered = new ArrayDeque<>();
  private Watch watch = Watch.HEALTHY;
  private Orchestrator.Watcher watcher;
  private State heard;
  private List<UnaryOperator<State>> duringRead;

  ModelApi(Timeline timeline) {
    this.timeline = timeline;
  }

  void set(ModelPod pod, Status status) {
    timeline.note("api:", pod, status);
    Instant now = timeline.wall();
    change(new Change(pod.id, state -> state.with(pod.id, status, now)));
  }

  void label(Optional<Mode> mode) {
    timeline.note("api: the mode label is", mode);
    change(new Change(null, state -> new State(state.pods, state.deleted, mode, state.ready)));
  }

  void ready(boolean ready) {
    timeline.note("api: ready is", ready);
    change(new Change(null, state -> new State(state.pods, state.deleted, state.mode, ready)));
  }

  private void change(Change change) {
    truth = change.apply.apply(truth);
    if (watcher != null && watch != Watch.BROKEN) {
      undelivered.add(change);
      timeline.after(
          timeline.upTo(Duration.ofMillis(timeline.chance(0.5) ? 2 : 50)), this::deliver);
    }
  }

  private void deliver() {
    while (watch == Watch.HEALTHY && !undelivered.isEmpty()) {
      Change change = undelivered.remove();
      hear(state -> state == null ? null : change.apply.apply(state));
      if (change.id == null) {
        watcher.changed();
      } else {
        watcher.mentioned(change.id);
        if (change.apply.apply(truth).of(change.id) != Status.RUNNING) {
          watcher.ends(change.id);
        }
      }
    }
  }

  private void hear(UnaryOperator<State> news) {
    heard = news.apply(heard);
    if (duringRead != null) {
      duringRead.add(news);
    }
  }

  void setWatch(Watch next) {
    timeline.note("api: the watch is", next);
    boolean broke = (watch == Watch.BROKEN) != (next == Watch.BROKEN);
    watch = next;
    if (broke && watcher != null) {
      undelivered.clear();
      hear(state -> null);
      watcher.changed();
    }
    deliver();
  }

  /** For a new process, which has heard nothing. */
  void listen(Orchestrator.Watcher listener) {
    watcher = listener;
    heard = null;
    duringRead = null;
    undelivered.clear();
  }

  Optional<Desired.Snapshot> lastHeard() {
    return watch == Watch.BROKEN ? Optional.empty() : Optional.ofNullable(heard);
  }

  void readBegins() {
    duringRead = new ArrayList<>();
  }

  /** {@code answer} is null if the read failed. */
  void readEnds(State answer) {
    heard = answer;
    duringRead.forEach(news -> heard = news.apply(heard));
    duringRead = null;
  }
}
