package io.sandsweep.reconcile;

import static java.util.Objects.requireNonNull;

import io.sandsweep.linux.proc.Holder;
import io.sandsweep.model.text.UnknownText;
import io.sandsweep.reconcile.observe.Inspector;
import io.sandsweep.reconcile.state.Authorization;
import io.sandsweep.reconcile.state.DesiredView;
import io.sandsweep.reconcile.state.Input;
import io.sandsweep.reconcile.state.Now;
import io.sandsweep.reconcile.state.Observed;
import io.sandsweep.reconcile.state.Phase;
import io.sandsweep.reconcile.state.SandboxState;
import io.sandsweep.reconcile.state.Terms;
import io.sandsweep.sandbox.Survey;
import io.sandsweep.sandbox.Verdict;
import io.sandsweep.sandbox.desired.Desired;
import io.sandsweep.sandbox.desired.Orchestrator;
import io.sandsweep.util.Alarm;
import io.sandsweep.util.TokenBucket;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The three ways of looking that serve the whole node: surveys, fresh reads and inspections. Each
 * is batched, and none waits for another.
 */
final class NodeLoop implements Environment.Listener {
  private static final Logger LOG = LoggerFactory.getLogger(NodeLoop.class);
  private static final Duration READ_INTERVAL = Duration.ofSeconds(1);
  private static final int READ_BURST = 10;
  private static final int FIRST_INSPECTIONS = 500;
  private static final Duration SOONEST_TABLE_NEWS = Duration.ofMillis(50);

  private final Environment environment;
  private final SandboxCache sandboxes;
  private final Requests requests;
  private final StatusPublisher status;
  private final WorkQueue queue;
  private final Controller controller;
  private final Auditor auditor;
  private final Resyncs resyncs;
  private final Batcher surveys;
  private final Batcher reads;
  private final Batcher inspections;
  private final Glances glances;
  private final SurveyPace pace;
  private final boolean announcesEnds;
  private final Alarm beginning;

  private boolean watchRequested;
  private boolean watching;
  private boolean hearsOfEnds;
  private boolean tableChangedSinceSurvey;
  private @Nullable Survey survey;

  /** The last fresh read, and when it began. Null while nothing can be known. */
  private Desired.@Nullable Snapshot snapshot;

  private Now readBegan = new Now(Instant.EPOCH, 0, 0);
  private OptionalLong retriesBegan = OptionalLong.empty();

  NodeLoop(
      Environment environment,
      Orchestrator orchestrator,
      SandboxCache sandboxes,
      Requests requests,
      StatusPublisher status,
      WorkQueue queue,
      Controller controller) {
    this.environment = environment;
    this.sandboxes = sandboxes;
    this.requests = requests;
    this.status = status;
    this.queue = queue;
    this.controller = controller;
    surveys =
        new Batcher(
            environment,
            id ->
                sandboxes.isIn(
                    id, it -> it instanceof Phase.Surveying || it instanceof Phase.Verifying),
            this::startSurvey);
    reads =
        new Batcher(
                environment,
                id -> sandboxes.isIn(id, Phase.AwaitingRead.class::isInstance),
                this::startRead)
            .limitedBy(new TokenBucket(READ_INTERVAL, READ_BURST, environment.nanos()));
    inspections =
        new Batcher(
                environment,
                id -> sandboxes.isIn(id, Phase.Inspecting.class::isInstance),
                this::startInspection)
            .doublingFrom(FIRST_INSPECTIONS);
    Runnable surveyNow = () -> survey(Batcher.NODE, Duration.ZERO);
    pace =
        new SurveyPace(
            environment, requests.settings(), () -> hearsOfEnds && !status.isAnyStuck(), surveyNow);
    glances = new Glances(environment, surveyNow);
    announcesEnds = orchestrator.announcesEnds();
    beginning = new Alarm(environment, this::begin);
    var nextResync = new Alarm(environment, this::resync);
    resyncs = new Resyncs(environment, requests.settings().resync(), nextResync);
    auditor =
        new Auditor(
            environment,
            orchestrator.layout(),
            sandboxes,
            status,
            requests.settings().stuckAfter(),
            nextResync);
  }

  void auditSoon() {
    auditor.auditSoon();
  }

  void start(Duration delay) {
    beginning.within(delay);
  }

  private void begin() {
    if (!watchRequested) {
      watchRequested = true;
      environment.watch(
          this,
          () -> {
            watching = true;
            resync();
          });
    }
  }

  private void resync() {
    resyncs.want();
    survey(Batcher.NODE, Duration.ZERO);
  }

  void survey(String id, Duration patience) {
    if (watching && !controller.isStopped()) {
      surveys.add(id, patience);
    }
  }

  /** {@code patience} is how long no step could be taken, whatever the survey showed. */
  void surveyAtLeisure(SandboxState state, Duration patience) {
    Duration wait;
    if (state.verdict() instanceof Verdict.Wanted) {
      wait = pace.forAMention();
    } else if (state.sandbox().roots().isEmpty()) {
      wait = Collections.min(List.of(patience, pace.forAnEnd()));
    } else {
      wait = pace.unlessItRemains(state.id(), patience);
    }
    survey(state.id(), wait);
  }

  void read(String id) {
    reads.add(id);
  }

  void inspect(String id) {
    inspections.add(id);
  }

  int awaitingInspection() {
    return inspections.backlog();
  }

  Optional<Survey> lastSurvey() {
    return Optional.ofNullable(survey);
  }

  /** Says which call has been running for so long that its answer would be too old to act on. */
  Optional<String> stalled() {
    if (Collections.max(List.of(surveys.inFlightFor(), inspections.inFlightFor()))
            .compareTo(Authorization.LIFETIME)
        > 0) {
      return Optional.of(UnknownText.nodeHangs(Authorization.LIFETIME));
    }
    return Optional.of(UnknownText.apiHangs(Authorization.LIFETIME))
        .filter(it -> reads.inFlightFor().compareTo(Authorization.LIFETIME) > 0);
  }

  void requestArrived() {
    begin();
    resync();
  }

  void requestEnded() {
    updateTerms(List.of());
    if (!requests.unadmitted().isEmpty()) {
      resync();
    }
  }

  /** The time until their inspection has ended is charged to the timed retries. */
  void retriesBegan() {
    retriesBegan = OptionalLong.of(environment.nanos());
  }

  // The survey.

  private void startSurvey(List<String> waiters, Runnable finished) {
    Now began = controller.now();
    boolean isResync = resyncs.takeTurn(snapshot == null);
    List<Request> arrived = isResync ? requests.unadmitted() : List.of();
    tableChangedSinceSurvey = false;
    pace.surveyBegan();
    environment.survey(
        result -> {
          finished.run();
          surveyed(result, began.sequence(), isResync, arrived);
          pace.surveyTook(Duration.ofNanos(environment.nanos() - began.nanos()), began.nanos());
          followTableChange();
        },
        failure -> {
          finished.run();
          arrived.forEach(Request::markSeen);
          cannotKnow(reasonFor(failure));
          followTableChange();
        });
  }

  private void surveyed(
      Environment.SurveyResult result, long began, boolean isResync, List<Request> arrived) {
    survey = result.survey();
    status.quarantined(result.quarantineEntries());
    Now now = controller.now();
    Map<String, Observed> observed = sandboxes.observe(survey, survey.sandboxes(), result.notes());
    List<Request> admitted = requests.admit(arrived, observed.keySet(), now);
    DesiredView desired = view().orElse(null);
    requests.relieveDisk(sandboxes.all(), survey.diskPercentUsed(), now.time());
    updateTerms(admitted);
    sandboxes.addNew(observed, requests::termsFor, now);

    for (String id : sandboxes.ids()) {
      Observed node = observed.get(id);
      if (node != null) {
        controller.apply(id, new Input.Surveyed(node, desired, began, isResync));
      } else {
        sandboxes.get(id).ifPresent(state -> left(state, began));
      }
    }

    boolean needsRead = desired == null || !desired.watched() || !admitted.isEmpty();
    if (isResync) {
      resyncs.surveyed(now.sequence(), admitted, sandboxes.all());
    }
    if (needsRead) {
      reads.add(Batcher.NODE);
    } else if (isResync) {
      inspections.add(Batcher.NODE);
    }
    controller.reportSoon();
  }

  private void left(SandboxState state, long surveyBegan) {
    String id = state.id();
    Observed nothing = Observed.nothingOf(id, state.sandbox().name());
    controller.apply(id, new Input.Surveyed(nothing, null, surveyBegan, false));
    sandboxes
        .get(id)
        .filter(after -> !after.isBeingChanged())
        .ifPresent(
            after -> {
              controller.retire(after);
              lookEnded(id);
            });
  }

  /** What is wanted on the node as it was last surveyed. Empty if only a fresh read can say. */
  private Optional<DesiredView> view() {
    if (snapshot == null || survey == null) {
      return Optional.empty();
    }
    Optional<Desired.Snapshot> heard = environment.lastHeard();
    hearsOfEnds = announcesEnds && heard.isPresent();
    if (!(heard.orElse(snapshot).about(survey) instanceof Desired.Known known)) {
      return Optional.empty();
    }
    requests.overrideMode(known.mode());
    status.heard(known);
    return Optional.of(
        new DesiredView(known, readBegan.sequence(), readBegan.nanos(), heard.isPresent()));
  }

  /**
   * A new request restarts the look of each sandbox that it covers, even if its terms are the same.
   */
  private void updateTerms(List<Request> admitted) {
    if (!requests.takeChange()) {
      return;
    }
    for (SandboxState state : List.copyOf(sandboxes.all())) {
      Terms terms = requests.termsFor(state.id());
      if (!terms.equals(state.terms())
          || admitted.stream().anyMatch(it -> it.selection().covers(state.id()))) {
        controller.apply(state.id(), new Input.PolicyChanged(terms));
      }
    }
  }

  // The read.

  private void startRead(List<String> waiters, Runnable finished) {
    Now began = controller.now();
    environment.read(
        requireNonNull(survey),
        answer -> {
          finished.run();
          readDone(answer, began, waiters.contains(Batcher.NODE));
        },
        failure -> {
          finished.run();
          cannotKnow(reasonFor(failure));
        });
  }

  private void readDone(Desired.Snapshot answer, Now began, boolean forTheNode) {
    boolean nothingWasKnown = snapshot == null;
    snapshot = answer;
    readBegan = began;
    Optional<DesiredView> desired = view();
    if (desired.isEmpty()) {
      cannotKnow(
          environment.lastHeard().orElse(answer).about(requireNonNull(survey))
                  instanceof Desired.Unknown unknown
              ? unknown.reason()
              : UnknownText.changedWhileRead());
      return;
    }
    updateTerms(List.of());
    controller.applyToAll(new Input.ReadDone(desired.get()));
    if (forTheNode && resyncs.isServedBy(began.sequence())) {
      inspections.add(Batcher.NODE);
    }
    if (nothingWasKnown) {
      followTableChange();
    }
  }

  // The inspection.

  private void startInspection(List<String> waiters, Runnable finished) {
    Now began = controller.now();
    Set<String> asked = Set.copyOf(waiters);
    List<Inspector.Order> orders =
        sandboxes.all().stream()
            .filter(state -> asked.contains(state.id()) || state.assessment().needsCompanions())
            .map(state -> Inspector.Order.of(state, began.time()))
            .toList();
    environment.inspect(
        requireNonNull(survey),
        orders,
        sandboxes.detached(),
        result -> {
          finished.run();
          retriesBegan.ifPresent(
              at -> queue.spentOnRetries(Duration.ofNanos(environment.nanos() - at)));
          retriesBegan = OptionalLong.empty();
          if (result.blindSpot() != null) {
            cannotKnow(result.blindSpot());
            return;
          }
          waiters.forEach(
              id -> controller.apply(id, new Input.Inspected(result.of(id), began.sequence())));
          if (asked.contains(Batcher.NODE) && resyncs.isServedBy(began.sequence())) {
            lookEnded(Batcher.NODE);
          }
        },
        failure -> {
          finished.run();
          cannotKnow(reasonFor(failure));
        });
  }

  // The end of a resync.

  void changed(SandboxState state) {
    if (!(state.phase() instanceof Phase.Looking)) {
      lookEnded(state.id());
    }
  }

  private void lookEnded(String id) {
    if (!resyncs.lookEnded(id)) {
      return;
    }
    status.resynced(null);
    controller.reportSoon();
    if (requests.settings().role() == Settings.Role.CONTROLLER) {
      view()
          .ifPresent(
              desired ->
                  auditor.audit(requireNonNull(survey), desired.known(), controller::reportSoon));
    }
  }

  private void cannotKnow(String reason) {
    snapshot = null;
    resyncs.failed();
    status.resynced(reason);
    controller.reportSoon();
    controller.applyToAll(new Input.CannotKnow(reason));
  }

  private static String reasonFor(Throwable failure) {
    if (failure instanceof IOException) {
      return UnknownText.nodeUnreadable(String.valueOf(failure.getMessage()));
    }
    if (failure instanceof TimeoutException) {
      return UnknownText.diskHangs();
    }
    LOG.error("cannot examine the node", failure);
    return UnknownText.nodeUnreadable(failure.toString());
  }

  // What the watch and the kernel say.

  @Override
  public void mentioned(String id) {
    controller.apply(id, new Input.WatchEvent());
    survey(Batcher.NODE, pace.forAMention());
  }

  @Override
  public void ends(String id) {
    controller.apply(id, new Input.Ending());
    glances.ends(id);
    survey(Batcher.NODE, pace.unlessItRemains(id, SurveyPace.LATEST));
    // Its timers start with the verdict, which must not wait for the next survey.
    if (sandboxes
        .get(id)
        .filter(state -> !(state.phase() instanceof Phase.AwaitingRead))
        .isPresent()) {
      view().ifPresent(desired -> controller.apply(id, new Input.ReadDone(desired)));
    }
  }

  @Override
  public void exited(String id) {
    controller.apply(id, new Input.ProcessExited());
  }

  @Override
  public void changed() {
    controller.applyToAll(new Input.WatchEvent());
    resync();
  }

  @Override
  public void mountTableChanged() {
    tableChangedSinceSurvey = true;
    followTableChange();
  }

  /**
   * The poller says no more until the table is read again. So a change that cannot be followed yet
   * is followed when the survey in flight ends, or when a read makes the desired state known.
   */
  private void followTableChange() {
    // How long the next survey can wait depends on what the one in flight costs.
    if (!tableChangedSinceSurvey || surveys.isInFlight()) {
      return;
    }
    // In a flood, sandsweep makes most mount changes itself, and surveys after each attempt anyway.
    Duration flood = Collections.min(List.of(controller.patience(), SurveyPace.LATEST));
    Duration soonest = Collections.max(List.of(SOONEST_TABLE_NEWS, flood));
    Duration rest = pace.forAMount();
    if (snapshot != null) {
      survey(Batcher.NODE, Collections.max(List.of(soonest, rest)));
    }
    if (announcesEnds && (snapshot == null || rest.compareTo(soonest) > 0)) {
      glances.tableChanged(soonest);
    }
  }

  @Override
  public void released(String id, Set<Holder> holders) {
    controller.apply(id, new Input.HolderReleased(holders));
  }
}
