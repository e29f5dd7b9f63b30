package io.sandsweep.store;

import static java.util.Objects.requireNonNull;

import io.sandsweep.linux.sys.Directory;
import io.sandsweep.linux.sys.Errno;
import io.sandsweep.linux.sys.FileStatus;
import io.sandsweep.linux.sys.FileType;
import io.sandsweep.linux.sys.SystemCallException;
import io.sandsweep.model.JournalEntry;
import io.sandsweep.sandbox.Logs;
import io.sandsweep.util.Durations;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Links every log file as it appears, notes when the orchestrator deletes it, and drops it when the
 * limits say so. One host thread calls {@link #round}, over and over.
 */
public final class LogKeeper {
  private static final Logger LOG = LoggerFactory.getLogger(LogKeeper.class);

  /** A deleted file can still grow, while its writer has it open. */
  private static final int ROUNDS_BETWEEN_MEASURES = 30;

  /** Of one sandbox, whose task may be able to make as many as it likes. */
  private static final int MAX_FILES = 2000;

  private record Seen(long inode, Logs.File file) {}

  private final Logs logs;
  private final LogLimits limits;
  private final Journal journal;
  private final Function<String, Optional<String>> names;

  private final Map<String, KeptLog> kept = new HashMap<>();
  private final Set<String> unsaved = new HashSet<>();
  private final Set<String> announced = new HashSet<>();
  private final Map<Long, Long> sizes = new HashMap<>();
  private final Set<String> warned = new HashSet<>();
  private boolean loaded;
  private int rounds;

  /** {@code names} gives a sandbox's name by its id, where the orchestrator knows a better one. */
  public LogKeeper(
      Logs logs, LogLimits limits, Journal journal, Function<String, Optional<String>> names) {
    this.logs = logs;
    this.limits = limits;
    this.journal = journal;
    this.names = names;
  }

  /** Never fails: each kind of trouble is logged once, and the next round tries again. */
  public void round(Instant now) {
    try (KeptLogStore store = KeptLogStore.create(logs.keptIn());
        Directory base = Directory.at(logs.base())) {
      if (!loaded) {
        store.list().forEach(log -> kept.put(log.id(), log));
        announced.addAll(kept.keySet());
        loaded = true;
      }
      var sources = new HashMap<String, Logs.Source>();
      kept.values()
          .forEach(log -> sources.put(log.id(), new Logs.Source(log.id(), log.name(), List.of())));
      logs.find(base).forEach(source -> sources.put(source.id(), source));
      announced.retainAll(sources.keySet());
      for (Logs.Source source : sources.values()) {
        attempt(() -> follow(source, base, store, now));
      }
      attempt(() -> enforceLimits(store, now));
      for (String id : List.copyOf(unsaved)) {
        attempt(() -> save(requireNonNull(kept.get(id)), store));
      }
    } catch (IOException failure) {
      warn(failure);
    }
  }

  private void follow(Logs.Source source, Directory base, KeptLogStore store, Instant now)
      throws IOException {
    String id = source.id();
    KeptLog before = kept.getOrDefault(id, new KeptLog(id, source.name(), List.of()));
    String name = names.apply(id).orElse(before.name());
    List<Seen> seen = look(source, base);
    Set<Long> present = seen.stream().map(Seen::inode).collect(Collectors.toSet());

    var files = new ArrayList<KeptLog.File>();
    for (KeptLog.File file : before.files()) {
      if (present.contains(file.inode())) {
        files.add(new KeptLog.File(file.inode(), file.stream(), null));
      } else if (file.deleted() == null || file.deleted().isAfter(now)) {
        files.add(new KeptLog.File(file.inode(), file.stream(), now));
      } else if (!isRotatedOut(file, before, present)) {
        files.add(file);
      }
    }
    for (Seen each : seen) {
      if (files.size() >= MAX_FILES) {
        if (warned.add("too many")) {
          LOG.warn("only {} log files are kept of one sandbox: {} is the first", MAX_FILES, name);
        }
        break;
      }
      if (files.stream().noneMatch(file -> file.inode() == each.inode)) {
        announce(id, name, store, now);
        var file = new KeptLog.File(each.inode, each.file.stream(), null);
        try (Directory parent = base.descend(each.file.path().parent())) {
          store.link(id, file, parent, each.file.path().name());
          files.add(placeFor(each, seen, files), file);
        } catch (SystemCallException failure) {
          warnUnlessOvertaken(failure);
        }
      }
    }
    var after = new KeptLog(id, name, files);
    if (!after.equals(before) && !(files.isEmpty() && before.files().isEmpty())) {
      change(after);
    }
  }

  /**
   * It was already gone a round ago, and a later file of its stream is still there: a rotation, and
   * not a sandbox caught in the middle of its deletion.
   */
  private static boolean isRotatedOut(KeptLog.File file, KeptLog log, Set<Long> present) {
    return log.files().stream()
        .dropWhile(other -> !other.equals(file))
        .anyMatch(later -> later.stream().equals(file.stream()) && present.contains(later.inode()));
  }

  /** Before the files that follow it, in case they were linked first. */
  private static int placeFor(Seen file, List<Seen> all, List<KeptLog.File> linked) {
    Set<Long> later =
        all.stream()
            .filter(other -> other.file.stream().equals(file.file.stream()))
            .filter(other -> other.file.position() > file.file.position())
            .map(Seen::inode)
            .collect(Collectors.toSet());
    return (int) linked.stream().takeWhile(each -> !later.contains(each.inode())).count();
  }

  /** The regular files among the source's, in order. */
  private List<Seen> look(Logs.Source source, Directory base) throws IOException {
    var seen = new ArrayList<Seen>();
    for (Logs.File file : source.files().stream().limit(MAX_FILES).toList()) {
      try (Directory parent = base.descend(file.path().parent())) {
        FileStatus status = parent.statusOf(file.path().name());
        if (status.type() == FileType.REGULAR) {
          seen.add(new Seen(status.inode(), file));
        } else if (warned.add("irregular")) {
          LOG.warn(
              "logs that are not regular files are not kept, and a symlink is never followed: {} is the first",
              base.path().resolve(file.path()));
        }
      } catch (SystemCallException failure) {
        warnUnlessOvertaken(failure);
      }
    }
    seen.sort(
        Comparator.comparing((Seen each) -> each.file.stream())
            .thenComparingLong(each -> each.file.position()));
    return seen;
  }

  private void announce(String id, String name, KeptLogStore store, Instant now)
      throws IOException {
    if (!announced.contains(id)) {
      String reason =
          "links follow its logs as they rotate, and outlive their deletion by "
              + Durations.format(limits.period());
      record(
          List.of(
              new JournalEntry(
                  now, id, name, "keep_logs", store.pathOf(id).toString(), reason, Map.of())));
      announced.add(id);
    }
  }

  private void enforceLimits(KeptLogStore store, Instant now) throws IOException {
    if (rounds++ % ROUNDS_BETWEEN_MEASURES == 0) {
      sizes.clear();
    }
    var deleted = new ArrayList<LogLimits.Deleted>();
    for (KeptLog log : kept.values()) {
      Set<Long> present =
          log.files().stream()
              .filter(file -> file.deleted() == null)
              .map(KeptLog.File::inode)
              .collect(Collectors.toSet());
      for (KeptLog.File file : log.files()) {
        // One that may be rotated out goes next round, and must not push out a crashed task's.
        if (file.deleted() != null && !isRotatedOut(file, log, present)) {
          long bytes = sizes.computeIfAbsent(file.inode(), inode -> store.sizeOf(log, file));
          deleted.add(new LogLimits.Deleted(log.id(), file.inode(), file.deleted(), bytes));
        }
      }
    }
    Map<LogLimits.Deleted, String> dropped =
        limits.exceededBy(deleted, store.diskPercentUsed(), now);
    record(
        dropped.entrySet().stream()
            .map(
                drop -> {
                  KeptLog log = requireNonNull(kept.get(drop.getKey().id()));
                  String path = store.pathOf(log.id()).toString();
                  return new JournalEntry(
                      now, log.id(), log.name(), "drop_logs", path, drop.getValue(), Map.of());
                })
            .distinct()
            .toList());
    for (LogLimits.Deleted gone : dropped.keySet()) {
      KeptLog log = requireNonNull(kept.get(gone.id()));
      change(log.with(log.files().stream().filter(file -> file.inode() != gone.inode()).toList()));
      sizes.remove(gone.inode());
    }
  }

  private void record(List<JournalEntry> entries) throws IOException {
    IOException failure = entries.isEmpty() ? null : journal.append(entries).failure();
    if (failure != null) {
      throw failure;
    }
  }

  private void change(KeptLog log) {
    kept.put(log.id(), log);
    unsaved.add(log.id());
  }

  private void save(KeptLog log, KeptLogStore store) throws IOException {
    store.save(log);
    unsaved.remove(log.id());
    if (log.files().isEmpty()) {
      kept.remove(log.id());
    }
  }

  private interface Work {
    void run() throws IOException;
  }

  private void attempt(Work work) {
    try {
      work.run();
    } catch (IOException failure) {
      warn(failure);
    }
  }

  /** A file that was rotated or deleted just now is no trouble. */
  private void warnUnlessOvertaken(SystemCallException failure) {
    if (!failure.is(Errno.ENOENT, Errno.EAGAIN)) {
      warn(failure);
    }
  }

  private void warn(IOException failure) {
    Errno errno = Errno.of(failure);
    if (warned.add(errno.toString())) {
      LOG.warn(
          "cannot keep logs: {}{}",
          failure.getMessage(),
          errno.equals(Errno.EXDEV) ? "; a hard link cannot leave its mount" : "");
    }
  }
}
