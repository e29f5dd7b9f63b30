package io.sandsweep.store;

import io.sandsweep.linux.sys.Filesystem;
import io.sandsweep.util.Durations;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.OptionalInt;

/**
 * Which deleted logs can no longer be kept. Pure.
 *
 * @param period how long a log outlives its deletion
 * @param maxBytes of disk blocks for deleted logs; the others cost nothing
 * @param diskPressure the percentage of the disk from which logs go early, if not the usual one
 */
public record LogLimits(Duration period, long maxBytes, OptionalInt diskPressure) {
  /** Each takes a little of the heap. */
  static final int MAX_SANDBOXES = 50_000;

  /** Nomad collects allocations from here, and the kubelet evicts pods only later. */
  private static final int USUAL_DISK_PRESSURE = 80;

  /** Tasks crash when a disk is full, so a thousandth of it, or this much, is always kept. */
  private static final long LEAST_BYTES = 1 << 20;

  /** A sandbox with more than one such part of the room is cut before any other. */
  private static final int SHARES = 10;

  /** What one sandbox's deleted logs take, and when the first of them was deleted. */
  record Usage(String id, Instant oldest, long bytes) {}

  /** The sandbox loses its expired files, and then others until it takes at most {@code bytes}. */
  record Cut(String id, long bytes, String reason) {}

  private record Room(long bytes, String reason) {}

  boolean hasExpired(Instant deleted, Instant now) {
    return !deleted.plus(period).isAfter(now);
  }

  /** The next cuts. Files go whole and so free more than is asked: measure, and ask again. */
  List<Cut> cuts(List<Usage> all, Filesystem disk, Instant now) {
    List<Cut> expired =
        all.stream()
            .filter(usage -> hasExpired(usage.oldest, now))
            .map(
                usage ->
                    new Cut(
                        usage.id,
                        Long.MAX_VALUE,
                        "deleted more than " + Durations.format(period) + " ago"))
            .toList();
    if (!expired.isEmpty()) {
      return expired;
    }
    long total = all.stream().mapToLong(Usage::bytes).sum();
    Room room = room(total, disk);
    Comparator<Usage> oldestFirst = Comparator.comparing(Usage::oldest);
    if (total > room.bytes) {
      long share = room.bytes / SHARES;
      List<Usage> large =
          all.stream()
              .filter(usage -> usage.bytes > share)
              .sorted(Comparator.comparingLong(Usage::bytes).reversed().thenComparing(oldestFirst))
              .toList();
      return large.isEmpty()
          ? cutInOrder(all.stream().sorted(oldestFirst).toList(), total, room, 0)
          : cutInOrder(large.subList(0, 1), total, room, share);
    }
    if (all.size() <= MAX_SANDBOXES) {
      return List.of();
    }
    String reason = "more than " + MAX_SANDBOXES + " sets of logs are kept";
    return all.stream()
        .sorted(oldestFirst)
        .limit(all.size() - MAX_SANDBOXES)
        .map(usage -> new Cut(usage.id, 0, reason))
        .toList();
  }

  /** Under pressure a quarter goes before the disk is measured again. */
  private Room room(long total, Filesystem disk) {
    long reduced = Math.max(total - total / 4, Math.max(LEAST_BYTES, disk.bytes() / 1000));
    return disk.percentUsed() >= diskPressure.orElse(USUAL_DISK_PRESSURE) && reduced < maxBytes
        ? new Room(reduced, "the disk is under pressure")
        : new Room(maxBytes, "deleted logs take more than " + maxBytes + " bytes");
  }

  private static List<Cut> cutInOrder(List<Usage> order, long total, Room room, long leastLeft) {
    var cuts = new ArrayList<Cut>();
    long excess = total - room.bytes;
    for (Usage usage : order) {
      if (excess > 0) {
        cuts.add(new Cut(usage.id, Math.max(leastLeft, usage.bytes - excess), room.reason));
        excess -= usage.bytes;
      }
    }
    return cuts;
  }
}
