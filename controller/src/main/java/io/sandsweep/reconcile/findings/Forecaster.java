package io.sandsweep.reconcile.findings;

import static java.util.Objects.requireNonNullElse;

import io.sandsweep.linux.mount.Mount;
import io.sandsweep.linux.proc.Holder;
import io.sandsweep.linux.sys.Errno;
import io.sandsweep.model.Action;
import io.sandsweep.model.Finding;
import io.sandsweep.model.Mode;
import io.sandsweep.model.Subject;
import io.sandsweep.model.TracedHolder;
import io.sandsweep.model.text.HolderText;
import io.sandsweep.model.text.Reader;
import io.sandsweep.reconcile.plan.Escalation;
import io.sandsweep.reconcile.plan.Inspection;
import io.sandsweep.reconcile.plan.Plan;
import io.sandsweep.reconcile.plan.Planner;
import io.sandsweep.reconcile.plan.Policy;
import io.sandsweep.reconcile.plan.Step;
import io.sandsweep.reconcile.plan.Timers;
import io.sandsweep.reconcile.state.Protector;
import io.sandsweep.reconcile.state.SandboxState;
import io.sandsweep.sandbox.Hazard;
import io.sandsweep.sandbox.HolderTracer;
import io.sandsweep.sandbox.Layout;
import io.sandsweep.sandbox.Outcome;
import io.sandsweep.sandbox.Part;
import io.sandsweep.sandbox.Verdict;
import io.sandsweep.sandbox.status.Forecast;
import io.sandsweep.util.HostPath;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Works out a {@link Forecast} from the states of one moment. Pure. */
public final class Forecaster implements Forecast {
  private final Layout layout;
  private final Map<String, SandboxState> states = new HashMap<>();
  private final Set<String> heldPlaces = new HashSet<>();
  private final Set<String> unprotected = new HashSet<>();
  private final List<Finding> findings;
  private final Instant now;

  public Forecaster(
      Layout layout, Collection<SandboxState> all, List<Finding> findings, Instant now) {
    this.layout = layout;
    this.findings = findings;
    this.now = now;
    for (SandboxState state : all) {
      if (isUnprotected(state)) {
        unprotected.add(state.id());
      }
      int heldBefore = heldPlaces.size();
      heldMounts(state).forEach(mount -> heldPlaces.add(state.id() + "/" + mount.id()));
      if (state.plan() instanceof Plan.Blocked blocked && !blocked.holders().isEmpty()) {
        heldPlaces.add(state.id());
      }
      boolean isHeld = heldPlaces.size() > heldBefore;
      // In a flood that is being cleaned, this keeps none of the thousands of states alive.
      if (!state.isOver() || isObserved(state) || isHeld) {
        states.put(state.id(), state);
      }
    }
  }

  /** The last search's holders are still named after their mount has gone. */
  private static List<Mount> heldMounts(SandboxState state) {
    Map<Mount, List<Holder>> found = state.holders().byMount();
    return found.isEmpty()
        ? List.of()
        : state.mounts().stream().filter(found::containsKey).toList();
  }

  private static boolean isObserved(SandboxState state) {
    return state.terms().policy().mode() == Mode.OBSERVE;
  }

  /** In clean mode a marker that is missing is on its way, unless making it has failed. */
  private static boolean isUnprotected(SandboxState state) {
    return (isObserved(state) || state.protection().hasFailed())
        && Protector.forecast(state).stream().anyMatch(Step.Protect.class::isInstance);
  }

  @Override
  public Set<String> unprotected() {
    return unprotected;
  }

  @Override
  public Stream<Previewed> steps() {
    return states.values().stream().filter(Forecaster::isObserved).flatMap(this::stepsOf);
  }

  @Override
  public Stream<Stuck> stuck() {
    return findings.stream()
        .filter(Finding::isStuck)
        .flatMap(finding -> Stream.ofNullable(finding.subject()).map(it -> outcome(it, finding)));
  }

  private Stuck outcome(Subject subject, Finding finding) {
    SandboxState state = states.get(subject.id());
    List<Previewed> steps = state == null ? List.of() : stepsOf(state).toList();
    return new Stuck(subject, Cures.remaining(finding, steps).orElse(null));
  }

  @Override
  public Set<String> undecided() {
    return states.values().stream()
        .filter(state -> state.verdict() instanceof Verdict.Unknown || isUnexamined(state))
        .map(SandboxState::id)
        .collect(Collectors.toSet());
  }

  private static boolean isUnexamined(SandboxState state) {
    return state.isOver()
        && !(state.assessment().isCurrent()
            && state.assessment().inspection() instanceof Inspection.Made);
  }

  @Override
  public Stream<Held> held() {
    return Stream.concat(
        states.values().stream().filter(SandboxState::isOver).flatMap(this::holdersOf),
        findings.stream()
            .flatMap(
                finding ->
                    finding
                        .diagnoses()
                        .flatMap(
                            it ->
                                it.holders().stream()
                                    .map(
                                        by ->
                                            new Held(finding.subject(), it.place().path(), by)))));
  }

  @Override
  public Set<String> heldPlaces() {
    return heldPlaces;
  }

  private Stream<Held> holdersOf(SandboxState state) {
    List<Holder> blockers =
        state.plan() instanceof Plan.Blocked blocked ? blocked.holders() : List.of();
    HostPath root = state.sandbox().roots().stream().findFirst().orElse(layout.home());
    return Stream.concat(
        state.mounts().stream()
            .flatMap(
                mount ->
                    state.holders().of(mount).stream()
                        .map(by -> new Held(state.subject(), mount.point(), trace(by)))),
        blockers.stream().map(by -> new Held(state.subject(), root, trace(by))));
  }

  private TracedHolder trace(Holder holder) {
    return new HolderTracer(
            layout, id -> states.containsKey(id) ? states.get(id).verdict().name() : null)
        .trace(holder);
  }

  private Stream<Previewed> stepsOf(SandboxState state) {
    return Stream.concat(
        Protector.forecast(state).stream().map(step -> atOnce(state, step)), teardownOf(state));
  }

  private Previewed atOnce(SandboxState state, Step step) {
    Instant since = requireNonNullElse(state.timers().overSince(), now);
    return new Previewed(
        state.subject(),
        step.action(),
        step.path(),
        step.detail(),
        since,
        Duration.ZERO,
        null,
        null,
        step instanceof Step.OnMarker marker ? marker.root() : step.path(),
        // The files on another filesystem, or beneath a mount, cannot be seen without entering it.
        step instanceof Step.Protect protect
                && protect.hazard().foreign() == null
                && protect.hazard().kind() != Hazard.Kind.COVERED_FILES
            ? List.of(protect.hazard().path())
            : List.of());
  }

  private Stream<Previewed> teardownOf(SandboxState state) {
    if (!(state.verdict() instanceof Verdict.Over over
            && state.assessment().inspection() instanceof Inspection.Made seen)
        || isUnexamined(state)) {
      return Stream.empty();
    }
    return Stream.of(
            afterAllTimers(state, over, seen).forecast().stream(),
            state.heldTmpfs(now).steps().stream(),
            escalations(state))
        .flatMap(steps -> steps)
        .filter(step -> !state.lingers() || step.action() != Action.REMOVE_DIRECTORY)
        .map(step -> view(state, over, step));
  }

  /**
   * In observe the retention never runs out, so the planner is asked as if it had. Nobody has then
   * looked for processes that stand in the directory, and it is taken that there are none.
   */
  private Planner afterAllTimers(SandboxState state, Verdict.Over over, Inspection.Made seen) {
    return new Planner(
        state.sandbox(),
        over,
        new Inspection.Made(
            seen.parts(),
            seen.unmounts(),
            seen.cgroups(),
            seen.tasks(),
            seen.users(),
            requireNonNullElse(seen.occupants(), new Inspection.Occupants(List.of(), List.of())),
            seen.sharing()),
        new Timers(Instant.EPOCH, Instant.EPOCH, null),
        state.terms().policy().in(Mode.CLEAN),
        state.terms().underPressure(),
        Collections.max(List.of(now, over.disposal().notBefore())));
  }

  /** No unmount is tried in observe, so each mount that has a holder is taken to have failed. */
  private Stream<Step> escalations(SandboxState state) {
    Stream<Plan> afterFailures =
        heldMounts(state).stream()
            .map(mount -> new Outcome.Failed(Action.UNMOUNT, mount.point(), Errno.EBUSY, "busy"))
            .map(busy -> new Escalation(state.planner(now), List.of(busy), List.of(), List.of()))
            .map(Escalation::plan);
    return Stream.concat(Stream.of(state.plan()), afterFailures)
        .flatMap(plan -> plan.steps().stream())
        .filter(step -> step.action().escalates() && step.action() != Action.UNPUBLISH)
        .distinct();
  }

  private Previewed view(SandboxState state, Verdict.Over over, Step step) {
    Planner planner = state.planner(now);
    boolean isEarly = planner.clearsAnObstacle(step);
    Duration wait = isEarly ? Planner.SETTLING : state.terms().policy().grace();
    Instant idleSince = requireNonNullElse(state.timers().idleSince(), now);
    Instant notBefore =
        Collections.min(List.of(now.plus(planner.graceLeft()), idleSince.plus(wait)));
    Duration retention = Duration.ZERO;
    String waitsFor = null;
    String heldBy = null;
    if (step instanceof Step.OnMount on) {
      heldBy = firstHolder(state, on.mount());
    } else if (step.action() != Action.KILL && !isEarly && !heldMounts(state).isEmpty()) {
      waitsFor = "a mount of it is held";
    }
    if (!isEarly && waitsForTheRetention(step)) {
      retention = retention(state, over);
      // The retention begins when the last mount has gone.
      Instant earliest = state.mounts().isEmpty() ? notBefore : notBefore.plus(retention);
      notBefore = Collections.max(List.of(earliest, over.disposal().notBefore()));
      if (waitsFor == null && !retention.isZero()) {
        waitsFor = over.disposal().paused();
      }
    }
    HostPath root = step.path();
    List<HostPath> files = List.of();
    if (step instanceof Step.MoveToQuarantine move) {
      root = move.root();
      files = List.of(move.path());
    } else if (step instanceof Step.RemoveDirectory removal) {
      files =
          removal.parts().stream()
              .filter(part -> part.fate() == Part.Fate.DELETE)
              .map(Part::path)
              .toList();
    }
    return new Previewed(
        state.subject(),
        step.action(),
        step.path(),
        state.verdict().standing().label() + "; " + step.detail(),
        notBefore,
        retention,
        waitsFor,
        heldBy,
        root,
        files);
  }

  private @Nullable String firstHolder(SandboxState state, Mount mount) {
    List<Holder> holders = state.holders().of(mount);
    return holders.isEmpty()
        ? null
        : HolderText.describe(trace(holders.get(0)), Reader.onNode(layout.platform()));
  }

  private static boolean waitsForTheRetention(Step step) {
    return step.action() == Action.REMOVE_DIRECTORY
        || step.action() == Action.UNPUBLISH
        || (step instanceof Step.MoveToQuarantine move
            && move.part().fate() == Part.Fate.QUARANTINE);
  }

  private static Duration retention(SandboxState state, Verdict.Over over) {
    Policy policy = state.terms().policy();
    Duration period = requireNonNullElse(policy.retention(), over.disposal().retention());
    return state.terms().underPressure()
        ? Collections.min(List.of(period, Planner.SHORTEST_RETENTION))
        : period;
  }
}
