package io.sandsweep.store;

import io.sandsweep.linux.sys.Directory;
import io.sandsweep.linux.sys.FileType;
import io.sandsweep.linux.sys.SystemCallException;
import io.sandsweep.model.JournalEntry;
import io.sandsweep.model.NodeCause.LogsNotKept.Obstacle;
import io.sandsweep.sandbox.Logs;
import io.sandsweep.util.Durations;
import io.sandsweep.util.HostPath;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Links every log file as the kernel announces it, notes when the orchestrator deletes it, and
 * drops it when the limits say so. One host thread calls {@link #round}, over and over. A round
 * does what the kernel has announced, and then only a little of the other work, since a new log may
 * be deleted within half a second.
 */
public final class LogKeeper implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(LogKeeper.class);

  private static final int OTHER_WORK_IN_A_ROUND = 100;
  private static final int CROWDED_ENTRIES = 200;
  private static final Duration BETWEEN_LISTINGS = Duration.ofMinutes(1);

  /** Above what the limits allow, so that they make room for the rest. */
  private static final int MAX_LOADED = LogLimits.MAX_SANDBOXES + 10_000;

  /** With room for new sandboxes meanwhile. */
  private static final int MAX_KNOWN = MAX_LOADED + 10_000;

  private final Logs logs;
  private final LogLimits limits;
  private final Journal journal;
  private final Function<String, Optional<String>> names;
  private final LogWatches watches;

  private final Map<String, LogSchedule> known = new HashMap<>();
  private final Set<LogSchedule> announced = new LinkedHashSet<>();
  private final Set<LogSchedule> due = new LinkedHashSet<>();
  private final Map<String, LogTrouble> troubleById = new LinkedHashMap<>();
  private final Set<Obstacle> warned = EnumSet.noneOf(Obstacle.class);
  private volatile List<LogTrouble> troubles = List.of();
  private @Nullable LogTrouble baseTrouble;

  /** The store's own listing, while the logs of earlier controllers are read from it. */
  private @Nullable Directory loading;

  private boolean loaded;
  private boolean isCutting;
  private Instant listed = Instant.MIN;
  private Instant reviewed = Instant.MIN;

  /** {@code names} gives a sandbox's name by its id, where the orchestrator knows a better one. */
  public LogKeeper(
      Logs logs, LogLimits limits, Journal journal, Function<String, Optional<String>> names) {
    this.logs = logs;
    this.limits = limits;
    this.journal = journal;
    this.names = names;
    watches = new LogWatches(logs);
  }

  /** The first of each kind, as of the last round. For any thread. */
  public List<LogTrouble> troubles() {
    return troubles;
  }

  /** Returns when the kernel has news, or after a second. */
  public void await() {
    watches.await(LogSchedule.SOONEST);
  }

  /** Never fails, and never waits. Returns whether there is more to do at once. */
  public boolean round(Instant now) {
    boolean isReview = hasPassed(reviewed, LogSchedule.SOONEST, now);
    var failures = new ArrayList<LogTrouble>();
    try {
      if (!watches.read(this::hear)) {
        listed = Instant.MIN;
      }
      if (!isReview && announced.isEmpty() && !hasOtherWork()) {
        return false;
      }
      try (KeptLogStore store = KeptLogStore.create(logs.keptIn())) {
        try (Directory base = Directory.at(logs.base())) {
          followSome(new LogLinker(base, store), isReview, now);
        } catch (IOException failure) {
          // A base that is made anew needs a new watch.
          listed = Instant.MIN;
          failures.add(LogTrouble.of(Obstacle.FAILED_CALL, logs.base(), failure));
        }
        if (isReview || isCutting) {
          enforceLimits(store, now);
        }
      }
    } catch (IOException failure) {
      failures.add(LogTrouble.of(Obstacle.FAILED_CALL, logs.base(), failure));
    }
    if (isReview) {
      reviewed = now;
    }
    publish(failures);
    return failures.isEmpty() && hasOtherWork();
  }

  private static boolean hasPassed(Instant since, Duration time, Instant now) {
    return !since.plus(time).isAfter(now) || since.isAfter(now);
  }

  private boolean hasOtherWork() {
    return !due.isEmpty() || isCutting || mayLoad();
  }

  private boolean mayLoad() {
    return !loaded && known.size() < MAX_LOADED;
  }

  private void followSome(LogLinker linker, boolean isReview, Instant now) throws IOException {
    if (hasPassed(listed, baseTrouble == null ? BETWEEN_LISTINGS : LogSchedule.SOONEST, now)) {
      list(linker);
      listed = now;
    }
    if (isReview) {
      known.values().stream().filter(each -> each.isDue(now)).forEach(due::add);
    }
    if (due.isEmpty() && mayLoad()) {
      loadSome(linker.store());
    }
    List<LogSchedule> next =
        Stream.concat(announced.stream(), due.stream().limit(OTHER_WORK_IN_A_ROUND))
            .distinct()
            .toList();
    announced.clear();
    next.forEach(due::remove);
    // Whatever fails is tried again in the next second.
    next.forEach(LogSchedule::lookSoon);
    IOException unjournaled = null;
    try {
      journalTheNew(next, linker.store(), now);
    } catch (IOException failure) {
      unjournaled = failure;
    }
    for (LogSchedule sandbox : next) {
      try {
        if (unjournaled != null && sandbox.directory != null && !sandbox.isJournaled) {
          throw unjournaled;
        }
        follow(sandbox, linker, now);
      } catch (IOException failure) {
        troubleById.put(sandbox.id, LogTrouble.of(Obstacle.FAILED_CALL, logs.base(), failure));
        sandbox.looked(false, now);
      }
    }
  }

  /** Finds the sandboxes that were there before the watch, or whose news the kernel dropped. */
  private void list(LogLinker linker) throws SystemCallException {
    Directory base = linker.base();
    baseTrouble = null;
    if (!base.isOnTheMountOf(linker.store().top())) {
      baseTrouble = LogTrouble.of(Obstacle.OTHER_MOUNT, base.path());
      known.values().forEach(each -> each.directory = null);
      return;
    }
    try {
      watches.watchBase(base);
    } catch (SystemCallException failure) {
      baseTrouble = LogTrouble.of(Obstacle.NOT_WATCHED, base.path(), failure);
    }
    base.forEach(entry -> hear(entry.name()));
  }

  /** Something has changed in the directory with this name in the base. */
  private void hear(HostPath name) {
    Logs.Source source = logs.sourceAt(name).orElse(null);
    if (source == null) {
      return;
    }
    if (known.size() >= MAX_KNOWN && !known.containsKey(source.id())) {
      baseTrouble = LogTrouble.of(Obstacle.TOO_MANY, logs.base());
      return;
    }
    LogSchedule sandbox = known.computeIfAbsent(source.id(), LogSchedule::new);
    sandbox.directory = name;
    if (sandbox.isCrowded) {
      sandbox.lookSoon();
    } else {
      announced.add(sandbox);
    }
  }

  private void loadSome(KeptLogStore store) throws SystemCallException {
    if (loading == null) {
      loading = store.top().enter(HostPath.DOT);
    }
    List<Directory.Entry> batch = loading.nextEntries();
    for (Directory.Entry entry : batch) {
      if (entry.type() == FileType.DIRECTORY) {
        due.add(known.computeIfAbsent(KeptLogStore.idOf(entry.name()), LogSchedule::new));
      }
    }
    if (batch.isEmpty()) {
      loading.close();
      loaded = true;
    }
  }

  /** As soon as a directory is there, so that its first log need not wait for the journal. */
  private void journalTheNew(List<LogSchedule> sandboxes, KeptLogStore store, Instant now)
      throws IOException {
    String reason =
        "links follow its logs as they rotate, and outlive their deletion by "
            + Durations.format(limits.period());
    List<LogSchedule> unjournaled =
        sandboxes.stream().filter(each -> each.directory != null && !each.isJournaled).toList();
    record(
        unjournaled.stream()
            .filter(each -> !store.has(each.id))
            .map(each -> entry(named(blank(each)), "keep_logs", reason, store, now))
            .toList());
    unjournaled.forEach(each -> each.isJournaled = true);
  }

  private KeptLog blank(LogSchedule sandbox) {
    Optional<Logs.Source> source = Optional.ofNullable(sandbox.directory).flatMap(logs::sourceAt);
    return new KeptLog(sandbox.id, source.map(Logs.Source::name).orElse(sandbox.id), List.of());
  }

  private KeptLog named(KeptLog log) {
    return log.name().equals(log.id())
        ? new KeptLog(log.id(), names.apply(log.id()).orElse(log.name()), log.files())
        : log;
  }

  private void follow(LogSchedule sandbox, LogLinker linker, Instant now) throws IOException {
    KeptLogStore store = linker.store();
    Optional<KeptLog> stored = store.read(sandbox.id);
    KeptLog blank = blank(sandbox);
    KeptLog before = stored.orElse(blank);
    var found = new ArrayList<LogTrouble>();
    KeptLog after =
        named(
            link(
                sandbox,
                before.name().equals(before.id()) ? blank.with(before.files()) : before,
                linker,
                now,
                found));
    boolean hasChanged = after.files().isEmpty() ? stored.isPresent() : !after.equals(before);
    // Before the save, which fails on a full disk: the logs must then count all the more.
    LogLimits.Usage counted = sandbox.usage;
    sandbox.usage = DeletedLogs.of(after, store).usage().orElse(null);
    if (hasChanged) {
      store.save(after);
    }
    boolean hasGrown = counted != null && !counted.equals(sandbox.usage);
    boolean isUnwatched =
        found.stream().anyMatch(it -> it.cause().obstacle() == Obstacle.NOT_WATCHED);
    sandbox.looked(hasChanged || hasGrown || isUnwatched, now);
    troubleById.compute(sandbox.id, (id, old) -> found.isEmpty() ? null : found.get(0));
    forgetIfEmpty(sandbox, after);
  }

  private KeptLog link(
      LogSchedule sandbox, KeptLog before, LogLinker linker, Instant now, List<LogTrouble> found)
      throws IOException {
    HostPath directory = sandbox.directory;
    if (directory == null) {
      return linker.follow(before, List.of(), now, found::add);
    }
    LogSearch search = LogSearch.in(linker.base(), directory, logs, watches);
    try (LogLinker beneath = search.metABindOfItself() ? linker.beneathMounts() : null) {
      if (beneath != null) {
        search.trouble().ifPresent(found::add);
        search = LogSearch.in(beneath.base(), directory, logs, watches);
      }
      search.trouble().ifPresent(found::add);
      sandbox.directory = search.sandboxExists() ? directory : null;
      sandbox.isCrowded = search.entriesRead() > CROWDED_ENTRIES;
      return (beneath == null ? linker : beneath).follow(before, search.found(), now, found::add);
    }
  }

  private void forgetIfEmpty(LogSchedule sandbox, KeptLog log) {
    if (sandbox.directory == null && log.files().isEmpty()) {
      known.remove(sandbox.id);
      due.remove(sandbox);
      troubleById.remove(sandbox.id);
    }
  }

  private void enforceLimits(KeptLogStore store, Instant now) throws IOException {
    isCutting = false;
    List<LogLimits.Usage> all =
        known.values().stream().flatMap(each -> Stream.ofNullable(each.usage)).toList();
    List<LogLimits.Cut> cuts =
        limits.cuts(all, store.top().filesystem(), now).stream()
            .limit(OTHER_WORK_IN_A_ROUND)
            .toList();
    var entries = new ArrayList<JournalEntry>();
    for (LogLimits.Cut cut : cuts) {
      attempt(
          cut.id(),
          () ->
              entries.add(
                  entry(
                      deleted(cut.id(), store, now).log(), "drop_logs", cut.reason(), store, now)));
    }
    record(entries);
    for (LogLimits.Cut cut : cuts) {
      attempt(cut.id(), () -> drop(cut, store, now));
    }
  }

  /** Where a full disk has kept the record from saying so, they were deleted all the same. */
  private DeletedLogs deleted(String id, KeptLogStore store, Instant now) throws IOException {
    KeptLog log = store.read(id).orElse(new KeptLog(id, id, List.of()));
    return DeletedLogs.of(
        log.with(
            log.files().stream()
                .map(
                    file ->
                        file.deleted() == null && store.isLastLink(log, file)
                            ? file.deletedAt(now)
                            : file)
                .toList()),
        store);
  }

  private void drop(LogLimits.Cut cut, KeptLogStore store, Instant now) throws IOException {
    LogSchedule sandbox = known.get(cut.id());
    if (sandbox != null) {
      KeptLog left = deleted(cut.id(), store, now).after(cut, limits, now);
      LogLimits.Usage counted = sandbox.usage;
      store.save(left);
      sandbox.usage = DeletedLogs.of(left, store).usage().orElse(null);
      isCutting |= counted != null && !counted.equals(sandbox.usage);
      forgetIfEmpty(sandbox, left);
    }
  }

  private interface Work {
    void run() throws IOException;
  }

  /**
   * A sandbox that cannot be cut stops counting until its next look, so that it blocks no other.
   */
  private void attempt(String id, Work work) {
    try {
      work.run();
    } catch (IOException failure) {
      troubleById.put(id, LogTrouble.of(Obstacle.FAILED_CALL, logs.base(), failure));
      Optional.ofNullable(known.get(id)).ifPresent(sandbox -> sandbox.usage = null);
    }
  }

  private static JournalEntry entry(
      KeptLog log, String step, String reason, KeptLogStore store, Instant now) {
    String path = store.pathOf(log.id()).toString();
    return new JournalEntry(now, log.id(), log.name(), step, path, reason, Map.of());
  }

  private void record(List<JournalEntry> entries) throws IOException {
    IOException failure = entries.isEmpty() ? null : journal.append(entries).failure();
    if (failure != null) {
      throw failure;
    }
  }

  private void publish(List<LogTrouble> failures) {
    var first = new EnumMap<Obstacle, LogTrouble>(Obstacle.class);
    Stream.of(failures.stream(), Stream.ofNullable(baseTrouble), troubleById.values().stream())
        .flatMap(Function.identity())
        .forEach(trouble -> first.putIfAbsent(trouble.cause().obstacle(), trouble));
    troubles = List.copyOf(first.values());
    // A finding takes time to open, and by then a short task has gone.
    first.forEach(
        (obstacle, trouble) -> {
          if (warned.add(obstacle)) {
            LOG.warn("{}", trouble.text().problem());
          }
        });
  }

  @Override
  public void close() {
    watches.close();
    if (loading != null) {
      loading.close();
    }
  }
}
