package io.sandsweep.reconcile;

import io.sandsweep.linux.proc.Holder;
import io.sandsweep.model.Action;
import io.sandsweep.model.Finding;
import io.sandsweep.model.HolderKind;
import io.sandsweep.model.Report;
import io.sandsweep.model.Status;
import io.sandsweep.model.Subject;
import io.sandsweep.model.TeardownCause;
import io.sandsweep.model.text.FindingText;
import io.sandsweep.model.text.HolderText;
import io.sandsweep.model.text.Reader;
import io.sandsweep.model.text.StatusText;
import io.sandsweep.reconcile.plan.Inspection;
import io.sandsweep.reconcile.plan.Plan;
import io.sandsweep.reconcile.plan.Step;
import io.sandsweep.reconcile.state.Judgement;
import io.sandsweep.reconcile.state.Phase;
import io.sandsweep.reconcile.state.Protector;
import io.sandsweep.reconcile.state.SandboxState;
import io.sandsweep.sandbox.HolderTracer;
import io.sandsweep.sandbox.Layout;
import io.sandsweep.sandbox.Outcome;
import io.sandsweep.sandbox.Verdict;
import io.sandsweep.sandbox.desired.Orchestrator;
import io.sandsweep.util.HostPath;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Turns a {@link SandboxCache} into a {@link Report}. Pure. */
record Describer(Orchestrator orchestrator, SandboxCache sandboxes) {

  Report report(
      Selection selection,
      @Nullable String unknown,
      List<Report.Change> changes,
      List<Finding> findings,
      Instant now) {
    List<SandboxState> selected =
        sandboxes.all().stream().filter(state -> selection.covers(state.id())).toList();
    Set<String> stuck =
        findings.stream()
            .filter(finding -> finding.cause() instanceof TeardownCause.MayBeDead)
            .flatMap(finding -> Stream.ofNullable(finding.subject()))
            .map(Subject::id)
            .collect(Collectors.toSet());
    var causes = new HashMap<String, String>();
    for (Finding finding : findings) {
      if (finding.isStuck() && finding.subject() != null) {
        causes.put(finding.subject().id(), finding.cause().name());
      }
    }
    return new Report(
        Report.VERSION,
        orchestrator.nodeName(),
        unknown == null,
        unknown,
        selected.stream()
            .map(
                state ->
                    view(
                        state,
                        selection.names(state.id()) || stuck.contains(state.id()),
                        causes.get(state.id()),
                        now))
            .toList(),
        List.copyOf(changes),
        findings.stream()
            .filter(finding -> isAbout(selection, finding.subject()))
            .sorted(Comparator.comparing(finding -> !finding.isStuck()))
            .map(this::view)
            .toList());
  }

  private static boolean isAbout(Selection selection, @Nullable Subject subject) {
    return selection.ids().isEmpty() || (subject != null && selection.ids().contains(subject.id()));
  }

  private Report.FindingView view(Finding finding) {
    return FindingText.view(finding, orchestrator.layout().platform(), orchestrator.nodeName());
  }

  private Report.SandboxView view(
      SandboxState state, boolean isExpectedToGo, @Nullable String cause, Instant now) {
    Status status = status(state);

    List<Holder> blockers =
        state.plan() instanceof Plan.Blocked blocked ? blocked.holders() : List.of();
    return new Report.SandboxView(
        orchestrator.name(),
        state.id(),
        state.verdict().name(),
        state.verdict().standing().label(),
        state.verdict().reason(),
        new StatusText(orchestrator.layout().platform(), now)
            .of(
                status,
                status instanceof Status.Blocked ? state.assessment().blocker() : null,
                state.assessment().refusal()),
        status.name(),
        cause,
        // A sandbox that is left alone is due too, if an operator has named it or it looks dead.
        state.plan().isDue() || (isExpectedToGo && !state.isOver()),
        state.node().isKept(),
        state.sandbox().volumes(),
        state.mounts().stream()
            .map(
                mount ->
                    new Report.MountView(
                        mount.point().toString(), mount.type(), views(state.holders().of(mount))))
            .toList(),
        state.sandbox().cgroups().stream()
            .map(path -> new Report.CgroupView(path.toString(), views(tasksIn(state, path))))
            .toList(),
        views(
            blockers.stream()
                .filter(
                    holder ->
                        holder.how() != HolderKind.TASK
                            || state.sandbox().cgroups().stream()
                                .allMatch(path -> tasksIn(state, path).isEmpty()))
                .toList()),
        Stream.concat(
                Stream.of(
                        Protector.forecast(state).stream(),
                        state.plan().steps().stream().filter(Step.Kill.class::isInstance),
                        state.heldTmpfs(now).steps().stream())
                    .flatMap(steps -> steps),
                state.planner(now).forecast().stream()
                    .filter(
                        step ->
                            state.assessment().unreleased().isEmpty()
                                || step.action() != Action.REMOVE_DIRECTORY))
            .map(
                step ->
                    new Report.StepView(
                        step.action().label(), step.path().toString(), state.reasonFor(step)))
            .toList(),
        Judgement.guards(state, now));
  }

  private static Status status(SandboxState state) {
    Optional<Outcome.Failed> failure =
        state.history().hardFailure().or(() -> state.history().failures().stream().findFirst());
    if (failure.isPresent()) {
      return new Status.StepFailed(failure.get().action(), failure.get().message());
    }
    if (state.verdict() instanceof Verdict.Unknown doubt && doubt.needsConfirmation()) {
      return new Status.NeedsConfirmation(state.subject());
    }
    return state.phase() instanceof Phase.Running
        ? new Status.TearingDown()
        : state.plan().status();
  }

  private static List<Holder> tasksIn(SandboxState state, HostPath path) {
    return state.assessment().inspection() instanceof Inspection.Made seen
            && seen.cgroups().stream()
                .anyMatch(cgroup -> cgroup.path().equals(path) && cgroup.populated())
        ? seen.tasks()
        : List.of();
  }

  private List<Report.HolderView> views(List<Holder> holders) {
    Layout layout = orchestrator.layout();
    return new HolderTracer(layout, sandboxes::nameOf)
        .trace(holders).stream()
            .map(holder -> HolderText.view(holder, Reader.onNode(layout.platform())))
            .toList();
  }
}
