package io.sandsweep.reconcile.state;

import io.sandsweep.linux.mount.Mount;
import io.sandsweep.linux.proc.Holder;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;

/**
 * Who keeps a sandbox's mounts busy, by the last search.
 *
 * @param foundAt the {@link Now#nanos} of that search; empty if it must be made again
 * @param triedSince whether an unmount has been tried since. The holder may have left just before
 *     the search, so only then does an empty result mean that it is invisible.
 */
public record Holders(
    Map<Mount, List<Holder>> byMount, OptionalLong foundAt, boolean triedSince, Wakes wakes) {
  static final Holders NONE = new Holders(Map.of(), OptionalLong.empty(), false, Wakes.NONE);

  /**
   * How often a holder's release has woken the sandbox without letting it finish, {@code since} a
   * {@link Now#nanos}. Each wake costs a look and a search, so processes that keep handing over get
   * only a few a minute.
   */
  public record Wakes(int count, long since) {
    static final Wakes NONE = new Wakes(0, 0);
    private static final int MOST = 5;
    private static final Duration PERIOD = Duration.ofMinutes(1);

    boolean areSpent() {
      return count >= MOST;
    }

    Wakes at(Now now) {
      return now.nanos() - since > PERIOD.toNanos() ? NONE : this;
    }

    Wakes oneMore(Now now) {
      int before = at(now).count;
      return new Wakes(before + 1, before == 0 ? now.nanos() : since);
    }
  }

  public List<Holder> of(Mount mount) {
    return byMount.getOrDefault(mount, List.of());
  }

  public boolean areAllWatched() {
    return !wakes.areSpent()
        && byMount.values().stream().allMatch(all -> all.stream().allMatch(Holder::isWatchable));
  }

  Holders found(Map<Mount, List<Holder>> holders, Now now) {
    return new Holders(holders, OptionalLong.of(now.nanos()), false, wakes);
  }

  /** They are still named until the next search has ended. */
  Holders outdated() {
    return new Holders(byMount, OptionalLong.empty(), triedSince, wakes);
  }

  Holders tried() {
    return new Holders(byMount, foundAt, true, wakes);
  }

  Holders with(Map<Mount, List<Holder>> others) {
    return new Holders(others, foundAt, triedSince, wakes);
  }

  Holders with(Wakes others) {
    return new Holders(byMount, foundAt, triedSince, others);
  }
}
