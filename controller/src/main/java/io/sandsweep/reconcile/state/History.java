package io.sandsweep.reconcile.state;

import io.sandsweep.linux.sys.Errno;
import io.sandsweep.model.Action;
import io.sandsweep.reconcile.plan.Step;
import io.sandsweep.sandbox.Outcome;
import io.sandsweep.util.HostPath;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * What a sandbox's attempts have come to so far.
 *
 * @param unconfirmed calls that returned 0, and that no survey has shown yet
 * @param failures the last attempt's
 * @param hung attempts that were left waiting in a call. They outlast any verdict.
 * @param spent the forces, the unpublishes and the last kill, which it is no use repeating
 * @param endedAt the {@link Now#sequence} at which the last attempt ended
 */
public record History(
    List<Outcome.Done> unconfirmed,
    List<Outcome.Failed> failures,
    List<HungCall> hung,
    List<Step> spent,
    int attemptsWithoutProgress,
    long endedAt) {

  static final History NONE = new History(List.of(), List.of(), List.of(), List.of(), 0, 0);

  /** After this many attempts in a row, an error that usually passes is reported like any other. */
  private static final int PATIENCE = 10;

  /** The same for a driver that is busy, which is given longer between them. */
  private static final int PATIENCE_WITH_A_DRIVER = 4;

  public record HungCall(Permit permit, Step.OnMount step) {}

  public List<Step.OnMount> hungSteps() {
    return hung.isEmpty() ? List.of() : hung.stream().map(HungCall::step).toList();
  }

  public boolean isBusy() {
    return !failures.isEmpty()
        && failures.stream().anyMatch(failure -> failure.errno().equals(Errno.EBUSY));
  }

  /** A failure that retrying quickly will not cure. */
  public Optional<Outcome.Failed> hardFailure() {
    if (failures.isEmpty()) {
      return Optional.empty();
    }
    return failures.stream()
        .filter(failure -> !failure.errno().equals(Errno.EBUSY))
        .filter(failure -> attemptsWithoutProgress >= PATIENCE || !usuallyPasses(failure))
        .filter(
            failure -> attemptsWithoutProgress >= PATIENCE_WITH_A_DRIVER || !isDriverBusy(failure))
        .findFirst();
  }

  boolean waitsForABusyDriver() {
    return hardFailure().isEmpty() && failures.stream().anyMatch(History::isDriverBusy);
  }

  private static boolean isDriverBusy(Outcome.Failed failure) {
    return failure.action() == Action.UNPUBLISH && failure.errno().equals(Errno.EALREADY);
  }

  /** Not saved: the call is idempotent, so after a restart the driver is asked again. */
  Set<HostPath> unpublished() {
    return spent.isEmpty()
        ? Set.of()
        : spent.stream()
            .filter(Step.Unpublish.class::isInstance)
            .map(Step::path)
            .collect(Collectors.toSet());
  }

  /** The permit expired, or a mount or a file appeared during a removal: a new plan may do. */
  private static boolean usuallyPasses(Outcome.Failed failure) {
    return failure.errno().equals(Errno.ETIME)
        || (failure.action() == Action.REMOVE_DIRECTORY
            && List.of(Errno.EXDEV, Errno.ENOTEMPTY).contains(failure.errno()));
  }

  /** Takes in the successes of any attempt, the current one or one that had hung. */
  History succeeded(Permit permit, List<Outcome> outcomes, Now now) {
    List<Outcome.Done> done = only(Outcome.Done.class, outcomes);
    Step last = permit.steps().get(permit.steps().size() - 1);
    var nowSpent = new ArrayList<>(spent);
    if ((last instanceof Step.Force || last instanceof Step.Kill)
        && done.stream().anyMatch(it -> it.action() == last.action())) {
      nowSpent.removeIf(Step.Kill.class::isInstance);
      nowSpent.add(last);
    }
    permit.steps().stream()
        .filter(Step.Unpublish.class::isInstance)
        .filter(step -> done.stream().anyMatch(it -> it.path().equals(step.path())))
        .forEach(nowSpent::add);
    return new History(
        Stream.concat(unconfirmed.stream(), done.stream()).toList(),
        failures,
        hung.stream().filter(call -> !call.permit.equals(permit)).toList(),
        List.copyOf(nowSpent),
        attemptsWithoutProgress,
        now.sequence());
  }

  /**
   * {@code counts} is false for an attempt that was cancelled, which says nothing about the next.
   */
  History tried(List<? extends Outcome> outcomes, boolean counts, Now now) {
    return new History(
        unconfirmed,
        only(Outcome.Failed.class, outcomes),
        hung,
        spent,
        attemptsWithoutProgress + (counts ? 1 : 0),
        now.sequence());
  }

  History hanging(HungCall call) {
    List<HungCall> all = Stream.concat(hung.stream(), Stream.of(call)).toList();
    return new History(unconfirmed, failures, all, spent, attemptsWithoutProgress, endedAt);
  }

  History verified(boolean progress) {
    return new History(
        List.of(), failures, hung, spent, progress ? 0 : attemptsWithoutProgress, endedAt);
  }

  History withoutFailures() {
    return new History(unconfirmed, List.of(), hung, spent, attemptsWithoutProgress, endedAt);
  }

  /** What has happened must still be reported, and what hangs must still be waited for. */
  History cancelled() {
    return new History(unconfirmed, List.of(), hung, List.of(), 0, endedAt);
  }

  static <T> List<T> only(Class<T> type, List<? extends Outcome> outcomes) {
    return outcomes.stream().filter(type::isInstance).map(type::cast).toList();
  }
}
