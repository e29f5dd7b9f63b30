package io.sandsweep.reconcile;

import io.sandsweep.model.Mode;
import io.sandsweep.model.Report;
import io.sandsweep.reconcile.plan.Policy;
import io.sandsweep.reconcile.state.Now;
import io.sandsweep.reconcile.state.SandboxState;
import io.sandsweep.reconcile.state.Terms;
import io.sandsweep.store.Store;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The operators' open requests, the node's mode and the disk: all that sets a sandbox's terms. */
final class Requests {
  private static final Logger LOG = LoggerFactory.getLogger(Requests.class);

  private final Settings settings;
  private final @Nullable String readOnly;
  private final List<Request> open = new ArrayList<>();
  private final Set<String> underPressure = new HashSet<>();
  private Policy own;
  private boolean termsChanged;

  Requests(Settings settings, Store store) {
    this.settings = settings;
    readOnly = store instanceof Store.Foreign foreign ? foreign.reason() : null;
    own = readOnly == null ? settings.policy() : settings.policy().in(Mode.OBSERVE);
    if (readOnly != null && settings.role() == Settings.Role.CONTROLLER) {
      LOG.warn("only observing: {}", readOnly);
    }
  }

  Settings settings() {
    return settings;
  }

  Mode mode() {
    return own.mode();
  }

  void overrideMode(Optional<Mode> override) {
    if (override.equals(Optional.of(Mode.OBSERVE))) {
      all().stream()
          .filter(request -> !request.overrides(Request.Brake.MODE_LABEL))
          .forEach(request -> refuse(request, new Request.OnlyObservingException()));
    }
    Policy wanted = override.map(settings.policy()::in).orElse(settings.policy());
    if (settings.role() == Settings.Role.CONTROLLER
        && readOnly == null
        && wanted.mode() != own.mode()) {
      own = wanted;
      termsChanged = true;
      LOG.info(
          "the mode is now {}{}",
          own.mode().label(),
          override.isPresent() ? ", as the node's label says" : "");
    }
  }

  void add(Request request, long nanos) {
    if (readOnly == null) {
      request.arrive(nanos);
      open.add(request);
    } else {
      request
          .result()
          .completeExceptionally(new IllegalStateException("nothing can be changed: " + readOnly));
    }
  }

  void remove(Request request) {
    termsChanged |= open.remove(request);
  }

  boolean any() {
    return !open.isEmpty();
  }

  List<Request> all() {
    return List.copyOf(open);
  }

  /** Those whose turn has come. */
  List<Request> unadmitted() {
    return open.stream().filter(request -> !request.isAdmitted() && !mustWait(request)).toList();
  }

  /** A sandbox has one set of terms at a time, so requests that disagree take turns. */
  private boolean mustWait(Request request) {
    return open.stream()
        .takeWhile(earlier -> !earlier.equals(request))
        .anyMatch(request::conflictsWith);
  }

  /** Ends those whose time ran out before their turn came. */
  void refuseOverdue(long nanos) {
    for (Request request : all()) {
      if (request.isOverdue(nanos) && mustWait(request)) {
        refuse(
            request,
            new IllegalStateException(
                "an earlier clean with other options is still at work on these sandboxes, so this one did nothing; stop that one, or raise --timeout"));
      }
    }
  }

  private void refuse(Request request, RuntimeException why) {
    remove(request);
    request.result().completeExceptionally(why);
  }

  /** Returns those whose ids are all on the node, and refuses the others. */
  List<Request> admit(List<Request> arrived, Set<String> present, Now now) {
    for (Request request : arrived) {
      try {
        request.selection().requirePresent(present);
        request.admit(now.sequence());
        termsChanged = true;
      } catch (Selection.NoSuchSandboxException mistyped) {
        refuse(request, mistyped);
      }
    }
    return arrived.stream().filter(Request::isAdmitted).toList();
  }

  void changed(Report.Change change) {
    covering(change.id()).forEach(request -> request.changes().add(change));
  }

  /** Whether {@link #termsFor} may have a new answer since this was last asked. */
  boolean takeChange() {
    boolean changed = termsChanged;
    termsChanged = false;
    return changed;
  }

  /** The requests that cover one sandbox agree, so the first speaks for all. */
  Terms termsFor(String id) {
    List<Request> covering = covering(id);
    Terms.Duty unasked =
        settings.role() == Settings.Role.CONTROLLER ? Terms.Duty.CONTROLLER : Terms.Duty.NONE;
    return new Terms(
        covering.isEmpty() ? own : policyOf(covering.get(0)),
        covering.isEmpty() ? unasked : Terms.Duty.REQUEST,
        covering.stream().anyMatch(request -> request.selection().liftsGuardsOf(id)),
        underPressure.contains(id),
        settings.stuckAfter());
  }

  private Policy policyOf(Request request) {
    return request.overrides(Request.Brake.RETENTION)
        ? request.policy()
        : request.policy().retainingAs(own);
  }

  private List<Request> covering(String id) {
    return open.isEmpty()
        ? List.of()
        : open.stream().filter(it -> it.isAdmitted() && it.selection().covers(id)).toList();
  }

  void relieveDisk(Collection<SandboxState> all, int percentUsed, Instant now) {
    Set<String> chosen = DiskPressure.choose(all, percentUsed, settings.diskPressure(), now);
    termsChanged |= !chosen.equals(underPressure);
    underPressure.clear();
    underPressure.addAll(chosen);
  }
}
