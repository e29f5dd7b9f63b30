package io.sandsweep.reconcile;

import io.sandsweep.model.Report;
import io.sandsweep.model.text.StatusText;
import io.sandsweep.reconcile.plan.Plan;
import io.sandsweep.reconcile.plan.Policy;
import io.sandsweep.reconcile.state.History;
import io.sandsweep.reconcile.state.SandboxState;
import io.sandsweep.util.Text;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/** An operator's {@code clean}, from its arrival until its {@link #result}. */
public final class Request {
  /** Past its timeout, a request still waits this long for steps that are succeeding. */
  private static final Duration OVERTIME = Duration.ofSeconds(5);

  /** What an operator has set for the whole node, and a request overrides only by saying so. */
  public enum Brake {
    MODE_LABEL,
    RETENTION
  }

  /** The Node's label says observe, and the request does not override it. */
  public static final class OnlyObservingException extends RuntimeException {
    public OnlyObservingException() {
      super("the Node's label says observe");
    }
  }

  private final Selection selection;
  private final Policy policy;
  private final Set<Brake> overridden;
  private final Duration timeout;
  private final List<Report.Change> changes = new ArrayList<>();
  private final CompletableFuture<Report> result = new CompletableFuture<>();
  private volatile String progress = "looking";

  private long deadline;

  /**
   * The sequence number at which a survey showed that its ids exist. Till then it covers nothing.
   */
  private long admittedAt;

  /** Whether a resync has begun and ended since it arrived. */
  private boolean seen;

  public Request(Selection selection, Policy policy, Set<Brake> overridden, Duration timeout) {
    this.overridden = Set.copyOf(overridden);
    this.selection = selection;
    this.policy = policy;
    this.timeout = timeout;
  }

  /** Cancelling it withdraws the request. */
  public CompletableFuture<Report> result() {
    return result;
  }

  public String progress() {
    return progress;
  }

  Selection selection() {
    return selection;
  }

  Policy policy() {
    return policy;
  }

  boolean overrides(Brake brake) {
    return overridden.contains(brake);
  }

  /** Whether some sandbox would get other terms from this request than from the other. */
  boolean conflictsWith(Request other) {
    Set<String> ids = selection.ids();
    Set<String> otherIds = other.selection.ids();
    // Naming a sandbox is a term too: it says that a static pod is dead.
    if (ids.isEmpty() != otherIds.isEmpty()) {
      return true;
    }
    boolean overlap = ids.isEmpty() || !Collections.disjoint(ids, otherIds);
    return overlap
        && !(policy.equals(other.policy)
            && overridden.equals(other.overridden)
            && selection.keepsGuards() == other.selection.keepsGuards());
  }

  List<Report.Change> changes() {
    return changes;
  }

  void arrive(long nanos) {
    deadline = nanos + timeout.toNanos();
  }

  void admit(long sequence) {
    admittedAt = sequence;
  }

  boolean isAdmitted() {
    return admittedAt > 0;
  }

  void markSeen() {
    seen = true;
  }

  boolean isSeen() {
    return seen;
  }

  boolean isOverdue(long nanos) {
    return nanos - deadline >= 0;
  }

  /** Whether it has nothing left to wait for, or no time left to wait. */
  boolean isFinished(Collection<SandboxState> all, long nanos, StatusText text) {
    List<SandboxState> open =
        all.stream().filter(state -> selection.covers(state.id()) && isOpen(state)).toList();
    progress =
        Text.count(changes.size(), "step")
            + " taken"
            + open.stream()
                .findFirst()
                .map(
                    state ->
                        "; "
                            + state.verdict().name()
                            + ": "
                            + (state.history().isBusy()
                                ? "a mount is still in use"
                                : text.of(state.plan().status(), null, null)))
                .orElse("")
            + (open.size() > 1 ? "; and " + (open.size() - 1) + " more" : "");
    return open.isEmpty()
        || isOverdue(nanos - OVERTIME.toNanos())
        || (isOverdue(nanos) && open.stream().noneMatch(this::isMoving));
  }

  private boolean isOpen(SandboxState state) {
    boolean hopeless =
        state.history().hardFailure().isPresent()
            || (state.plan() instanceof Plan.Blocked blocked
                && blocked.obstacle().needsAnOperator());
    return isMoving(state) || (state.plan().isDue() && !hopeless);
  }

  /** It has not been planned for, or has not failed yet, or its holder has not been named yet. */
  private boolean isMoving(SandboxState state) {
    History history = state.history();
    boolean hasFailed = !history.failures().isEmpty() && history.endedAt() > admittedAt;
    return !history.unconfirmed().isEmpty()
        || state.protection().isUnderWay()
        || state.isAboutToBeCovered()
        || (state.isOver() && state.assessment().madeAt() < admittedAt)
        || (state.plan() instanceof Plan.Act && !hasFailed)
        || (history.isBusy() && !state.mounts().isEmpty() && state.holders().foundAt().isEmpty());
  }
}
