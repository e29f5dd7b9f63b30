package io.sandsweep.store;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.sandsweep.linux.sys.Directory;
import io.sandsweep.sandbox.Verdict;
import io.sandsweep.util.HostPath;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What is kept about one sandbox across a restart.
 *
 * @param overSince when it was first seen ending or gone
 * @param retentionFrom when its retention began, moved on by every pause that has ended
 * @param pausedSince when the present pause began
 * @param facts its orchestrator's
 * @param lastUse null unless it has been in use since it was over
 */
public record Remembered(
    String id,
    @Nullable Instant overSince,
    @Nullable Instant retentionFrom,
    @Nullable Instant pausedSince,
    Map<String, String> facts,
    @Nullable LastUse lastUse) {
  /** {@code ended} is null while it lasts. */
  public record LastUse(@Nullable Instant ended) {
    public static @Nullable LastUse of(@Nullable Instant overSince, @Nullable Instant idleSince) {
      return Objects.equals(overSince, idleSince) ? null : new LastUse(idleSince);
    }
  }

  static final HostPath FILE = HostPath.of("state.jsonl");
  static final JsonLines<Remembered> FORMAT =
      new JsonLines<>("sandsweep-state", 1, Remembered.class);

  /**
   * Stands for the entries that a damaged file has lost, under an id that no sandbox can have. The
   * next survey gives its facts to each sandbox that has no entry. They are the most careful ones:
   * the sandbox may be a static pod, and any of its directories may have been a mount point.
   */
  public static final Remembered LOST =
      new Remembered(
          "/lost",
          null,
          null,
          null,
          Map.of(Verdict.REUSABLE_ID, "lost", Verdict.MOUNTED + HostPath.ROOT, ""));

  public static final String LOST_WARNING =
      "state.jsonl in the state directory is damaged. A pod that it has lost and that is not in the API stays until you name it to clean; on Nomad and Mesos, such a sandbox's files are quarantined instead of deleted";

  public Remembered {
    requireNonNull(id);
    facts = Map.copyOf(requireNonNullElse(facts, Map.of()));
  }

  /** One that has not been in use since it was over. */
  public Remembered(
      String id,
      @Nullable Instant overSince,
      @Nullable Instant retentionFrom,
      @Nullable Instant pausedSince,
      Map<String, String> facts) {
    this(id, overSince, retentionFrom, pausedSince, facts, null);
  }

  /** Since when it has been over and not in use. */
  public @Nullable Instant idle() {
    return lastUse == null ? overSince : lastUse.ended;
  }

  /** Needs no lock. */
  public static List<Remembered> read(Directory directory) throws IOException {
    var all = new ArrayList<Remembered>();
    if (FORMAT.read(directory, FILE, all::add) > 0) {
      all.add(LOST);
    }
    return all;
  }
}
