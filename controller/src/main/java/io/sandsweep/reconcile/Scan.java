package io.sandsweep.reconcile;

import io.sandsweep.linux.mount.Mount;
import io.sandsweep.linux.proc.Holder;
import io.sandsweep.linux.thread.Host;
import io.sandsweep.model.Finding;
import io.sandsweep.model.Mode;
import io.sandsweep.model.Report;
import io.sandsweep.model.Subject;
import io.sandsweep.reconcile.findings.Audit;
import io.sandsweep.reconcile.findings.Diagnoser;
import io.sandsweep.reconcile.findings.LastingSymptoms;
import io.sandsweep.reconcile.findings.OverduePods;
import io.sandsweep.reconcile.observe.HolderFinder;
import io.sandsweep.reconcile.observe.Inspector;
import io.sandsweep.reconcile.observe.NamespaceCache;
import io.sandsweep.reconcile.observe.Surveyor;
import io.sandsweep.reconcile.state.DesiredView;
import io.sandsweep.reconcile.state.Input;
import io.sandsweep.reconcile.state.Now;
import io.sandsweep.reconcile.state.Observed;
import io.sandsweep.reconcile.state.Phase;
import io.sandsweep.reconcile.state.SandboxReconciler;
import io.sandsweep.reconcile.state.SandboxState;
import io.sandsweep.reconcile.state.Terms;
import io.sandsweep.sandbox.Layout;
import io.sandsweep.sandbox.Sandbox;
import io.sandsweep.sandbox.Survey;
import io.sandsweep.sandbox.Symptom;
import io.sandsweep.sandbox.desired.Desired;
import io.sandsweep.sandbox.desired.Inquiry;
import io.sandsweep.sandbox.desired.Orchestrator;
import io.sandsweep.store.Notes;
import io.sandsweep.store.Remembered;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.slf4j.LoggerFactory;

/**
 * One look, through the controller's own state machine. Its terms are a preview's, so the machine
 * asks for no journal entry and no attempt, and nothing is changed or stored.
 */
public final class Scan {
  private final SandboxCache sandboxes;
  private final Instant time = Instant.now();
  private long sequence;

  private Scan(List<Remembered> remembered) {
    sandboxes = new SandboxCache(remembered);
  }

  public static Report run(
      Orchestrator orchestrator,
      Host host,
      List<Remembered> remembered,
      Notes notes,
      Settings settings,
      Selection selection)
      throws IOException {
    return new Scan(remembered).look(orchestrator, host, notes, settings, selection);
  }

  private Report look(
      Orchestrator orchestrator, Host host, Notes notes, Settings settings, Selection selection)
      throws IOException {
    orchestrator.prepare();
    Layout layout = orchestrator.layout();
    Survey survey = host.call(new Surveyor(layout)::survey);
    Desired desired = orchestrator.read(survey).about(survey);
    List<Sandbox> traceless =
        desired instanceof Desired.Known known ? known.traceless(time) : List.of();
    BiFunction<String, Set<String>, Terms> terms =
        (id, underPressure) ->
            new Terms(
                settings.policy().in(Mode.CLEAN),
                selection.covers(id) ? Terms.Duty.PREVIEW : Terms.Duty.NONE,
                selection.liftsGuardsOf(id),
                underPressure.contains(id),
                settings.stuckAfter());
    Map<String, Observed> observed =
        sandboxes.observe(
            survey, Stream.concat(survey.sandboxes().stream(), traceless.stream()).toList(), notes);
    sandboxes.addNew(observed, id -> terms.apply(id, Set.of()), now());
    selection.requirePresent(observed.keySet());
    apply(state -> new Input.Surveyed(state.node(), null, sequence, true));

    String unknown = desired instanceof Desired.Unknown reason ? reason.reason() : null;
    List<Finding> findings = List.of();
    if (desired instanceof Desired.Known known) {
      var view = new DesiredView(known, now().sequence(), 0, true);
      apply(state -> new Input.ReadDone(view));
      Set<String> underPressure =
          DiskPressure.choose(
              sandboxes.all(), survey.diskPercentUsed(), settings.diskPressure(), time);
      apply(state -> new Input.PolicyChanged(terms.apply(state.id(), underPressure)));
      apply(state -> new Input.Surveyed(state.node(), view, sequence, true));

      List<SandboxState> over =
          sandboxes.all().stream().filter(it -> it.phase() instanceof Phase.Inspecting).toList();
      List<Inspector.Order> orders = over.stream().map(it -> Inspector.Order.of(it, time)).toList();
      var namespaces = new NamespaceCache(survey.table());
      Inspector.Result inspections =
          host.call(
              () ->
                  new Inspector(layout).inspect(survey, orders, sandboxes.detached(), namespaces));
      unknown = inspections.blindSpot();
      apply(state -> new Input.Inspected(inspections.of(state.id()), sequence));

      List<Sandbox> mounted =
          over.stream().filter(it -> !it.mounts().isEmpty()).map(SandboxState::sandbox).toList();
      Map<Mount, List<Holder>> holders =
          mounted.isEmpty()
              ? Map.of()
              : host.call(() -> HolderFinder.of(mounted, survey, namespaces));
      apply(state -> new Input.HoldersFound(holders));

      findings =
          diagnose(
              orchestrator,
              known,
              settings,
              audit -> host.call(() -> audit.run(namespaces)),
              survey,
              checkVolumes(orchestrator, host));
    }
    if (unknown != null) {
      var input = new Input.CannotKnow(unknown);
      apply(state -> input);
      findings = List.of();
    }
    return new Describer(orchestrator, sandboxes)
        .report(selection, unknown, List.of(), findings, time);
  }

  private interface AuditRunner {
    Audit.Result run(Audit audit) throws IOException;
  }

  /** As the controller would, except that one look cannot wait to see what lasts. */
  private List<Finding> diagnose(
      Orchestrator orchestrator,
      Desired.Known known,
      Settings settings,
      AuditRunner runner,
      Survey survey,
      List<Symptom> ofVolumes)
      throws IOException {
    Layout layout = orchestrator.layout();
    Mode mode = known.mode().orElse(settings.policy().mode());
    var diagnoser =
        new Diagnoser(layout, new OverduePods(settings.stuckAfter()), sandboxes::get, false);
    diagnoser.heard(known, time);
    List<Subject> late = diagnoser.late(sandboxes.all(), time);
    Set<String> lateIds = late.stream().map(Subject::id).collect(Collectors.toSet());
    var lasting = new LastingSymptoms(Duration.ZERO);
    Predicate<Symptom> hasLasted = lasting.lastingAt(known, lateIds, time);
    Audit.Result audit =
        runner.run(Audit.of(layout, survey, sandboxes.all(), known, hasLasted, lasting.reported()));
    Inquiry inquiry =
        inquire(
            orchestrator,
            new Inquiry.Questions(late, known.starting(), audit.blamesADriver(hasLasted)));
    List<Symptom> symptoms =
        Stream.of(audit.symptoms(), inquiry.symptoms(), ofVolumes).flatMap(List::stream).toList();
    diagnoser.audited(
        new Diagnoser.Audited(
            lasting.review(symptoms, known, lateIds, time).lasting(), inquiry, lateIds, false),
        time);
    return diagnoser.review(sandboxes.all(), mode, time);
  }

  private static Inquiry inquire(Orchestrator orchestrator, Inquiry.Questions questions) {
    try {
      return orchestrator.inquire(questions);
    } catch (IOException unreachable) {
      // The desired state was read a moment ago, and the node's own evidence still stands.
      return Inquiry.NONE;
    }
  }

  private static List<Symptom> checkVolumes(Orchestrator orchestrator, Host host) {
    try {
      return orchestrator.checkVolumes(host);
    } catch (IOException failure) {
      LoggerFactory.getLogger(Scan.class)
          .warn("cannot check the persistent volumes: {}", failure.getMessage());
      return List.of();
    }
  }

  private Now now() {
    return new Now(time, 0, ++sequence);
  }

  private void apply(Function<SandboxState, Input> input) {
    for (String id : sandboxes.ids()) {
      SandboxState state = sandboxes.get(id).orElseThrow();
      sandboxes.put(SandboxReconciler.reconcile(state, input.apply(state), now()).next());
    }
  }
}
