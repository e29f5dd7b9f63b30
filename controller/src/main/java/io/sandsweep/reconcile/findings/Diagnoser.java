package io.sandsweep.reconcile.findings;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.sandsweep.model.Cause;
import io.sandsweep.model.Certainty;
import io.sandsweep.model.Diagnosis;
import io.sandsweep.model.Finding;
import io.sandsweep.model.Mode;
import io.sandsweep.model.Place;
import io.sandsweep.model.Situation;
import io.sandsweep.model.Stage;
import io.sandsweep.model.Subject;
import io.sandsweep.reconcile.state.SandboxState;
import io.sandsweep.sandbox.HolderTracer;
import io.sandsweep.sandbox.Layout;
import io.sandsweep.sandbox.Symptom;
import io.sandsweep.sandbox.desired.Deletion;
import io.sandsweep.sandbox.desired.Desired;
import io.sandsweep.sandbox.desired.Inquiry;
import io.sandsweep.util.HostPath;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Turns all the evidence into findings: exactly one for each sandbox whose teardown is late, and
 * one for each other place where something is wrong. No I/O, no clock.
 */
public final class Diagnoser {
  /** How long a first diagnosis waits for evidence that is still being gathered. */
  static final Duration LONGEST_WAIT_FOR_EVIDENCE = Duration.ofSeconds(15);

  /**
   * The same while the orchestrator does not answer, which may turn out to be the whole trouble.
   */
  static final Duration LONGEST_WAIT_FOR_AN_ANSWER = Duration.ofMinutes(1);

  /**
   * What an audit has come to.
   *
   * @param investigated the ids of the late workloads that it has looked into
   */
  public record Audited(
      List<LastingSymptoms.Lasting> lasting,
      Inquiry inquiry,
      Set<String> investigated,
      boolean inquiryFailed) {
    static final Audited NOTHING = new Audited(List.of(), Inquiry.NONE, Set.of(), false);
  }

  /** A sandbox whose teardown is late. {@code symptoms} are from its own state. */
  private record Case(Instant opened, List<Symptom> symptoms, @Nullable Finding finding) {}

  private final Layout layout;
  private final OverduePods overdue;
  private final Function<String, Optional<SandboxState>> sandboxes;
  private final HolderTracer tracer;
  private final StuckDetector detector;
  private final boolean waitsForEvidence;
  private final KubeletRetries retries = new KubeletRetries();

  private Desired.@Nullable Known known;
  private Audited audited = Audited.NOTHING;
  private Instant auditBegan = Instant.MIN;
  private Map<String, Case> cases = Map.of();
  private boolean wantsAnAudit;

  /** {@code waitsForEvidence} is false for a command, which looks once. */
  public Diagnoser(
      Layout layout,
      OverduePods overdue,
      Function<String, Optional<SandboxState>> sandboxes,
      boolean waitsForEvidence) {
    this.layout = layout;
    this.overdue = overdue;
    this.sandboxes = sandboxes;
    this.waitsForEvidence = waitsForEvidence;
    tracer =
        new HolderTracer(
            layout, id -> sandboxes.apply(id).map(it -> it.verdict().name()).orElse(null));
    detector = new StuckDetector(layout);
  }

  public void heard(Desired.Known latest, Instant now) {
    known = latest;
    overdue.heard(latest.deletions(), now);
    retries.retainOnly(id -> overdue.deletionOf(id).isPresent());
  }

  public void outageEnded(Instant now) {
    overdue.outageEnded(this::isReported, now);
  }

  private boolean isReported(String id) {
    Case open = cases.get(id);
    return open != null && open.finding != null;
  }

  public void audited(Audited latest, Instant began) {
    audited = latest;
    auditBegan = began;
    retries.audited(latest.lasting(), began);
  }

  /** sandsweep has removed something of this sandbox, which may have been the obstacle. */
  public void stepTaken(String id, Instant now) {
    if (!isReported(id)) {
      overdue.deletionOf(id).ifPresent(pod -> retries.obstacleWent(pod, now));
    }
  }

  /** The listed workloads whose teardown is late. */
  public List<Subject> late(Collection<SandboxState> all, Instant now) {
    return allLate(all, now).stream().filter(Subject::listed).toList();
  }

  private Collection<Subject> allLate(Collection<SandboxState> all, Instant now) {
    var late = new LinkedHashMap<String, Subject>();
    overdue.overdueAt(now).forEach(pod -> late.put(pod.id(), pod));
    for (SandboxState state : all) {
      if (StuckDetector.isLate(state, now) && !overdue.hasAnExtension(state.id(), now)) {
        late.putIfAbsent(state.id(), state.subject());
      }
    }
    return late.values();
  }

  /** True once after a workload has become late, or has left the evidence about it outdated. */
  public boolean takeWishForAnAudit() {
    boolean wish = wantsAnAudit;
    wantsAnAudit = false;
    return wish;
  }

  public boolean hasOpenCases() {
    return !cases.isEmpty();
  }

  /** Oldest first. */
  public List<Finding> review(Collection<SandboxState> all, Mode mode, Instant now) {
    var bySandbox = new LinkedHashMap<Optional<String>, List<LastingSymptoms.Lasting>>();
    Consumer<LastingSymptoms.Lasting> file =
        it ->
            bySandbox
                .computeIfAbsent(
                    Optional.ofNullable(it.symptom().sandbox()), id -> new ArrayList<>())
                .add(it);

    for (SandboxState state : all) {
      StrandedFiles.unlessBeingMoved(state, now)
          .ifPresent(
              files -> file.accept(new LastingSymptoms.Lasting(files, overSince(state, now))));
    }
    // What blocked a pod has probably gone if the pod has, so that evidence waits for a new audit.
    var outdated = new HashSet<String>();
    for (LastingSymptoms.Lasting lasting : audited.lasting()) {
      String id = lasting.symptom().sandbox();
      if (id != null
          && lasting.symptom().cause().stage() != Stage.DATA
          && overdue.hasJustLeft(id, auditBegan, now)) {
        outdated.add(id);
      } else {
        file.accept(lasting);
      }
    }
    wantsAnAudit |= !outdated.isEmpty();

    var findings = new ArrayList<Finding>();
    var open = new HashMap<String, Case>();
    for (Subject subject : allLate(all, now)) {
      Optional<String> id = Optional.of(subject.id());
      Case before = cases.get(subject.id());
      Case next =
          before != null && outdated.contains(subject.id())
              ? before
              : reviewCase(subject, bySandbox.getOrDefault(id, List.of()), mode, now);
      open.put(subject.id(), next);
      if (next.finding != null) {
        findings.add(next.finding);
        bySandbox.remove(id);
      }
    }
    cases = open;
    bySandbox.forEach(
        (id, symptoms) ->
            findings.addAll(
                byPlace(
                    id.flatMap(sandboxes).map(SandboxState::subject).orElse(null),
                    symptoms,
                    mode)));
    findings.sort(Comparator.comparing(Finding::since).thenComparing(Finding::path));
    return findings;
  }

  private Case reviewCase(
      Subject subject, List<LastingSymptoms.Lasting> lasting, Mode mode, Instant now) {
    String id = subject.id();
    Case before = cases.getOrDefault(id, new Case(now, List.of(), null));
    wantsAnAudit |= subject.listed() && !cases.containsKey(id);
    Optional<SandboxState> state = sandboxes.apply(id);
    // Empty while the state is between two looks. What was last seen then stands.
    Optional<List<Symptom>> current =
        state.isPresent() ? detector.symptomsOf(state.get(), mode) : Optional.of(List.of());
    List<Symptom> own =
        current.orElseGet(
            () ->
                before.symptoms.isEmpty()
                    ? detector.leftovers(state.orElseThrow(), mode)
                    : before.symptoms);

    boolean lacksEvidence =
        current.isEmpty() || (subject.listed() && !audited.investigated().contains(id));
    Duration patience =
        audited.inquiryFailed() ? LONGEST_WAIT_FOR_AN_ANSWER : LONGEST_WAIT_FOR_EVIDENCE;
    boolean mayWait = Duration.between(before.opened, now).abs().compareTo(patience) < 0;
    // A first Warning that had to be corrected would be one too many.
    if (waitsForEvidence && before.finding == null && lacksEvidence && mayWait) {
      return new Case(before.opened, current.orElse(before.symptoms), null);
    }
    if (current.isEmpty() && before.finding != null) {
      return before;
    }
    List<Diagnosis> evidence =
        Stream.of(
                lasting.stream().map(LastingSymptoms.Lasting::symptom),
                fromTheOrchestrator(subject, state),
                own.stream())
            .flatMap(some -> some)
            .map(symptom -> diagnose(symptom, subject, mode))
            .toList();
    return new Case(
        before.opened,
        own,
        evidence.isEmpty() ? null : conclude(subject, evidence, before.finding, now));
  }

  private Stream<Symptom> fromTheOrchestrator(Subject subject, Optional<SandboxState> state) {
    if (known == null || !subject.listed()) {
      return Stream.empty();
    }
    Desired.LateWorkload workload =
        state
            .map(detector::asLateWorkload)
            .orElseGet(() -> Desired.LateWorkload.withNoTrace(subject.id(), layout.home()));
    return known.whyListed(workload, audited.inquiry()).stream();
  }

  private @Nullable Finding conclude(
      Subject subject, List<Diagnosis> evidence, @Nullable Finding last, Instant now) {
    Ranking ranking = Ranking.of(evidence);
    // The kubelet removes a pod from the API a moment before the last of it from the node.
    if (overdue.hasJustLeft(subject.id(), Instant.MIN, now)
        && ranking.best().cause().certainty() == Certainty.ASSUMED
        && ranking.best().holders().isEmpty()) {
      return null;
    }
    Optional<SandboxState> state = sandboxes.apply(subject.id());
    Optional<Deletion> deletion = overdue.deletionOf(subject.id());
    Instant since =
        Stream.concat(
                state.map(it -> overSince(it, now)).stream(), deletion.map(Deletion::at).stream())
            .min(Comparator.naturalOrder())
            .orElse(now);
    Optional<Cause> waiting =
        deletion.flatMap(
            pod -> retries.insteadOf(ranking.best().cause(), evidence, pod, last, now));
    if (waiting.isPresent()) {
      var nothingToDo = new Diagnosis(waiting.get(), Place.at(layout.home()), List.of(), List.of());
      return new Finding(subject, since, true, nothingToDo, List.of(), null);
    }
    return new Finding(
        subject,
        since,
        true,
        ranking.best(),
        ranking.alsoBlocking(),
        state.map(it -> it.assessment().refusal()).orElse(null));
  }

  /** For the node itself, or for a sandbox that has no diagnosis. */
  private List<Finding> byPlace(
      @Nullable Subject subject, List<LastingSymptoms.Lasting> symptoms, Mode mode) {
    var evidence = new LinkedHashMap<HostPath, List<Diagnosis>>();
    var since = new HashMap<HostPath, Instant>();
    for (LastingSymptoms.Lasting lasting : symptoms) {
      Symptom symptom = lasting.symptom();
      Diagnosis diagnosis = diagnose(symptom, subject, mode);
      if (standsAlone(diagnosis.cause(), subject)
          && (known == null || !known.isAcknowledged(symptom))) {
        evidence.computeIfAbsent(symptom.path(), path -> new ArrayList<>()).add(diagnosis);
        since.merge(
            symptom.path(), lasting.since(), (one, other) -> one.isBefore(other) ? one : other);
      }
    }
    var findings = new ArrayList<Finding>();
    evidence.forEach(
        (path, all) -> {
          Ranking ranking = Ranking.of(all);
          Diagnosis best =
              retries
                  .insteadOf(ranking.best())
                  .map(it -> new Diagnosis(it, ranking.best().place(), List.of(), List.of()))
                  .orElse(ranking.best());
          findings.add(
              new Finding(
                  subject,
                  requireNonNull(since.get(path)),
                  false,
                  best,
                  ranking.alsoBlocking(),
                  null));
        });
    return findings;
  }

  /** Whether it is worth a finding though the sandbox's teardown is not late. */
  private boolean standsAlone(Cause cause, @Nullable Subject subject) {
    if (subject == null || cause.stage() == Stage.DATA || cause.stage() == Stage.NONE) {
      return true;
    }
    // A deleted workload soon either goes or gets its diagnosis.
    return overdue.deletionOf(subject.id()).isEmpty()
        && !cases.containsKey(subject.id())
        && !(subject.listed() && cause.stage() == Stage.GARBAGE_COLLECTION);
  }

  private Diagnosis diagnose(Symptom symptom, @Nullable Subject subject, Mode mode) {
    boolean isHeld = symptom.holders().stream().anyMatch(it -> it.how().makesBusy());
    String driver = symptom.place().driver().flatMap(audited.inquiry()::workloadOf).orElse(null);
    return Diagnosis.of(
        isHeld ? symptom.cause().whenHeld() : symptom.cause(),
        new Situation(subject, symptom.place(), tracer.trace(symptom.holders()), mode, driver));
  }

  private static Instant overSince(SandboxState state, Instant now) {
    return requireNonNullElse(state.timers().overSince(), now);
  }
}
