package io.sandsweep.store;

import static java.util.Objects.requireNonNull;

import io.sandsweep.linux.sys.FileStatus;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * The files of one sandbox that only their links keep on the disk.
 *
 * @param bytes what each takes, in whole blocks
 */
record DeletedLogs(KeptLog log, Map<KeptLog.File, Long> bytes) {
  /** What an empty file is charged, for its inode. */
  private static final long BLOCK = 4096;

  private static final long DIRECTORY_AND_RECORD = 2 * BLOCK;

  /** Without those that were rotated out: they go in a moment, and must push out no others. */
  static DeletedLogs of(KeptLog log, KeptLogStore store) {
    Set<KeptLog.File> rotatedOut = log.rotatedOut();
    var bytes = new LinkedHashMap<KeptLog.File, Long>();
    for (KeptLog.File file : log.files()) {
      if (file.deleted() != null && !rotatedOut.contains(file)) {
        long taken = store.statusOf(log, file).map(FileStatus::allocatedBytes).orElse(0L);
        bytes.put(file, Math.max(BLOCK, taken));
      }
    }
    return new DeletedLogs(log, bytes);
  }

  Optional<LogLimits.Usage> usage() {
    return bytes.keySet().stream()
        .map(DeletedLogs::timeOf)
        .min(Comparator.naturalOrder())
        .map(oldest -> new LogLimits.Usage(log.id(), oldest, total()));
  }

  /** What is left after a cut. The end of each stream, which says why a task died, goes last. */
  KeptLog after(LogLimits.Cut cut, LogLimits limits, Instant now) {
    var ends = new HashMap<String, KeptLog.File>();
    log.files().forEach(file -> ends.put(file.stream(), file));
    Set<KeptLog.File> last = Set.copyOf(ends.values());
    Comparator<KeptLog.File> order =
        Comparator.comparing((KeptLog.File file) -> !limits.hasExpired(timeOf(file), now))
            .thenComparing(last::contains)
            .thenComparingLong(file -> last.contains(file) ? -sizeOf(file) : 0);
    var dropped = new HashSet<KeptLog.File>();
    long left = total();
    for (KeptLog.File file : bytes.keySet().stream().sorted(order).toList()) {
      if (left > cut.bytes() || limits.hasExpired(timeOf(file), now)) {
        dropped.add(file);
        left -= sizeOf(file);
      }
    }
    return log.without(dropped);
  }

  private long total() {
    return DIRECTORY_AND_RECORD + bytes.values().stream().mapToLong(Long::longValue).sum();
  }

  private long sizeOf(KeptLog.File file) {
    return requireNonNull(bytes.get(file));
  }

  private static Instant timeOf(KeptLog.File file) {
    return requireNonNull(file.deleted());
  }
}
