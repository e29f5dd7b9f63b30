package io.sandsweep.reconcile;

import io.sandsweep.linux.mount.Mount;
import io.sandsweep.linux.proc.Holder;
import io.sandsweep.reconcile.findings.OverduePods;
import io.sandsweep.reconcile.plan.Plan;
import io.sandsweep.reconcile.state.Holders;
import io.sandsweep.reconcile.state.Input;
import io.sandsweep.reconcile.state.Now;
import io.sandsweep.reconcile.state.Phase;
import io.sandsweep.reconcile.state.SandboxState;
import io.sandsweep.sandbox.Survey;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Finds who holds the mounts that are busy or stuck: one search at a time, for all who need one.
 */
final class HolderSearches {
  private static final Logger LOG = LoggerFactory.getLogger(HolderSearches.class);

  /** A search reads every descriptor on the node, and a known holder is being watched anyway. */
  private static final Duration GOOD_FOR_WHEN_WATCHED = Duration.ofMinutes(5);

  private static final Duration GOOD_FOR = Duration.ofMinutes(1);
  private static final Duration GOOD_FOR_WHEN_EMPTY = Duration.ofSeconds(10);
  private static final Duration PAUSE = Duration.ofMillis(100);

  private final Environment environment;
  private final SandboxCache sandboxes;
  private final OverduePods overdue;
  private final Controller controller;
  private boolean searching;

  HolderSearches(
      Environment environment, SandboxCache sandboxes, OverduePods overdue, Controller controller) {
    this.overdue = overdue;
    this.environment = environment;
    this.sandboxes = sandboxes;
    this.controller = controller;
  }

  void startWhereNeeded(Survey survey) {
    Now now = controller.now();
    if (searching
        || sandboxes.all().stream().noneMatch(state -> needsSearch(state, now, Duration.ZERO))) {
      return;
    }
    // Sandboxes that will soon need a search are included now, so that each does not get its own.
    List<SandboxState> batch =
        sandboxes.all().stream()
            .filter(state -> needsSearch(state, now, GOOD_FOR.dividedBy(2)))
            .toList();
    searching = true;
    environment.findHolders(
        survey,
        batch.stream().map(SandboxState::sandbox).toList(),
        holders -> found(batch, holders),
        failure -> {
          LOG.warn("cannot search for holders: {}", failure.toString());
          found(batch, Map.of());
        });
  }

  private boolean needsSearch(SandboxState state, Now now, Duration ahead) {
    if (!state.isOver()
        || state.mounts().isEmpty()
        || state.plan() instanceof Plan.Blocked
        || !state.assessment().isCurrent()) {
      return false;
    }
    Holders holders = state.holders();
    boolean busy = state.history().isBusy();
    long goodFor = goodFor(state).minus(ahead).toNanos();
    boolean stale = holders.foundAt().stream().allMatch(at -> now.nanos() - at > goodFor);
    // A sandbox that a release has woken is about to be tried, which may make the search needless.
    return stale
        && state.phase() instanceof Phase.Resting
        && (busy
            || ((state.isStuck(now.time())
                    || overdue.isOverdue(state.id(), now.time())
                    || state.hasLateTmpfs(now.time()))
                && !state.isAboutToBeTried()));
  }

  private static Duration goodFor(SandboxState state) {
    if (state.holders().byMount().isEmpty()) {
      return state.history().isBusy() ? GOOD_FOR_WHEN_EMPTY : GOOD_FOR;
    }
    return state.holders().areAllWatched() ? GOOD_FOR_WHEN_WATCHED : GOOD_FOR;
  }

  private void found(List<SandboxState> batch, Map<Mount, List<Holder>> all) {
    for (SandboxState state : batch) {
      var own = new LinkedHashMap<Mount, List<Holder>>();
      for (Mount mount : state.mounts()) {
        // Other holders do not block the unmount, and are reported after it.
        List<Holder> busy =
            all.getOrDefault(mount, List.of()).stream().filter(it -> it.how().makesBusy()).toList();
        if (!busy.isEmpty()) {
          own.put(mount, busy);
        }
      }
      if (sandboxes
          .get(state.id())
          .filter(now -> now.mounts().equals(state.mounts()))
          .isPresent()) {
        controller.apply(state.id(), new Input.HoldersFound(own));
      }
    }
    environment.schedule(
        PAUSE,
        () -> {
          searching = false;
          controller.reportSoon();
        });
  }
}
