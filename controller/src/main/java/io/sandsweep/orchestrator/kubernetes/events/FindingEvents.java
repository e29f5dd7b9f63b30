package io.sandsweep.orchestrator.kubernetes.events;

import io.sandsweep.model.Reason;
import io.sandsweep.model.Subject;
import io.sandsweep.orchestrator.kubernetes.api.ClockReading;
import io.sandsweep.sandbox.status.Finding;
import io.sandsweep.sandbox.status.Losses;
import io.sandsweep.sandbox.status.Notice;
import io.sandsweep.util.Backoff;
import io.sandsweep.util.Durations;
import io.sandsweep.util.TokenBucket;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.DoubleSupplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Keeps one open Warning for each finding, and one ManyStuck for those beyond the limit. It does no
 * I/O and has no clock.
 */
public final class FindingEvents {
  public static final Duration REFRESH = Duration.ofMinutes(10);

  /** For each reason, so that a flood of one kind hides no finding of another. */
  static final int NAMED_PER_REASON = 10;

  /** A holder that is a new process every time must not make a new event every time. */
  private static final Duration CHANGE_INTERVAL = Duration.ofMinutes(1);

  private static final int CHANGE_BURST = 3;

  private final EventOutbox outbox;
  private final NoticeEvents notices;
  private final DoubleSupplier random;
  private final Map<String, Warning> named = new LinkedHashMap<>();
  private final Losses losses = new Losses();
  private Set<Reason> flooded = Set.of();
  private @Nullable Warning summary;

  FindingEvents(EventOutbox outbox, NoticeEvents notices, DoubleSupplier random) {
    this.random = random;
    this.outbox = outbox;
    this.notices = notices;
  }

  void happened(Notice notice) {
    losses.note(notice);
  }

  /** {@code findings} is all that is wrong now, oldest first. */
  void observe(List<Finding> findings, ClockReading now) {
    Map<String, Finding> current = new LinkedHashMap<>();
    findings.forEach(finding -> current.putIfAbsent(finding.key(), finding));
    Set<Subject> stillStuck =
        findings.stream()
            .filter(finding -> finding.reason().kind() == Reason.Kind.STUCK)
            .flatMap(finding -> Stream.ofNullable(finding.subject()))
            .collect(Collectors.toCollection(HashSet::new));
    for (var warnings = named.entrySet().iterator(); warnings.hasNext(); ) {
      Map.Entry<String, Warning> warning = warnings.next();
      Finding finding = current.remove(warning.getKey());
      if (finding != null) {
        warning.getValue().latest = new EventText.OfFinding(finding);
      } else {
        // A Resolved notice would read as an all-clear for a pod that only has a new cause, or that
        // has lost files.
        Subject subject = warning.getValue().latest.subject();
        if (stillStuck.contains(subject) || losses.include(subject)) {
          warning.getValue().close();
        } else {
          warning.getValue().resolve(now);
        }
        warnings.remove();
      }
    }
    Map<Reason, List<Finding>> unnamed = new EnumMap<>(Reason.class);
    for (Finding finding : current.values()) {
      unnamed.computeIfAbsent(finding.reason(), reason -> new ArrayList<>()).add(finding);
    }
    unnamed.forEach((reason, rest) -> name(reason, rest, now));
    unnamed.values().removeIf(List::isEmpty);
    flooded = unnamed.keySet();
    summarise(unnamed, now);
    advance(now);
  }

  /** Does what has fallen due. */
  void advance(ClockReading now) {
    named.values().forEach(warning -> warning.advance(now));
    if (summary != null) {
      summary.advance(now);
    }
  }

  /** Takes from {@code rest} those that get a Warning of their own. */
  private void name(Reason reason, List<Finding> rest, ClockReading now) {
    long taken = named.values().stream().filter(it -> it.latest.reason() == reason).count();
    int room = NAMED_PER_REASON - (int) taken;
    // Filling each place as it frees up would report a whole flood, one by one, as it ebbs.
    if (flooded.contains(reason) && rest.size() > room) {
      return;
    }
    List<Finding> chosen = rest.subList(0, Math.min(room, rest.size()));
    chosen.forEach(it -> named.put(it.key(), new Warning(new EventText.OfFinding(it), now)));
    chosen.clear();
  }

  private void summarise(Map<Reason, List<Finding>> unnamed, ClockReading now) {
    if (unnamed.isEmpty()) {
      if (summary != null) {
        summary.resolve(now);
        summary = null;
      }
      return;
    }
    List<Finding> all = unnamed.values().stream().flatMap(List::stream).toList();
    Instant since = all.stream().map(Finding::since).min(Comparator.naturalOrder()).orElseThrow();
    String breakdown =
        unnamed.entrySet().stream()
            .map(kind -> kind.getValue().size() + " " + kind.getKey().label())
            .collect(Collectors.joining(", "));
    var text = new EventText.OfMany(all.size(), breakdown, since);
    if (summary == null) {
      summary = new Warning(text, now);
    } else {
      summary.latest = text;
    }
  }

  private ClockReading nextRefresh(ClockReading now) {
    return now.plus(Backoff.about(REFRESH, random));
  }

  /** The events of one finding, of which only the newest is kept up. */
  private final class Warning {
    private final TokenBucket changes;
    private EventOutbox.Entry entry;
    private EventText latest;
    private ClockReading refresh;

    Warning(EventText text, ClockReading now) {
      changes = new TokenBucket(CHANGE_INTERVAL, CHANGE_BURST, now.nanos());
      entry = outbox.add(text, true, now);
      latest = text;
      refresh = nextRefresh(now);
    }

    void advance(ClockReading now) {
      EventText told = entry.draft().text();
      if (!gist(told).equals(gist(latest))) {
        if (!changes.tryTake(now.nanos())) {
          return;
        }
        if (latest instanceof EventText.OfMany) {
          outbox.change(entry, entry.draft().seenAgain(latest, now.wall()));
        } else {
          outbox.withdraw(entry);
          entry = outbox.add(latest, true, now);
        }
        refresh = nextRefresh(now);
      } else if (now.reached(refresh)) {
        outbox.change(entry, entry.draft().seenAgain(latest, now.wall()));
        refresh = nextRefresh(now);
      }
    }

    void close() {
      outbox.change(entry, entry.draft().resolved());
    }

    void resolve(ClockReading now) {
      close();
      if (latest instanceof EventText.OfFinding one && one.reason() != Reason.UNMOUNT_STUCK) {
        Finding finding = one.finding();
        String after = Durations.between(finding.since(), now.wall());
        String message =
            "%s ended after %s: %s".formatted(finding.reason().label(), after, finding.path());
        notices.add(new EventText.OfNotice(Reason.RESOLVED, finding.subject(), message, 1), now);
      } else if (latest instanceof EventText.OfMany) {
        String message = "ManyStuck ended: whatever is still wrong has an event of its own.";
        notices.add(new EventText.OfNotice(Reason.RESOLVED, null, message, 1), now);
      }
    }
  }

  /** What is worth a write when it changes: the cause, where the event goes, a summary's count. */
  private static String gist(EventText text) {
    if (text instanceof EventText.OfFinding one) {
      Subject subject = one.subject();
      return one.finding().cause() + (subject != null && subject.listed() ? subject.id() : "");
    }
    return text.story(name -> true);
  }
}
