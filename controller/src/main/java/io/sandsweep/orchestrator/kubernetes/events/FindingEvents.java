package io.sandsweep.orchestrator.kubernetes.events;

import io.sandsweep.model.EventMarks;
import io.sandsweep.model.Finding;
import io.sandsweep.model.Notice;
import io.sandsweep.model.Reason;
import io.sandsweep.model.Subject;
import io.sandsweep.orchestrator.kubernetes.api.ClockReading;
import io.sandsweep.sandbox.status.Losses;
import io.sandsweep.sandbox.status.OpenEvents;
import io.sandsweep.sandbox.status.Successors;
import io.sandsweep.util.Backoff;
import io.sandsweep.util.TokenBucket;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.DoubleSupplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Keeps one open event for each finding, and one ManyStuck for those beyond the limit. It does no
 * I/O and has no clock.
 */
public final class FindingEvents {
  public static final Duration REFRESH = EventMarks.REFRESH;

  /** For each reason, so that a flood of one kind hides no finding of another. */
  static final int NAMED_PER_REASON = 10;

  /** A holder that is a new process every time must not make a new event every time. */
  private static final Duration CHANGE_INTERVAL = Duration.ofMinutes(1);

  private static final int CHANGE_BURST = 3;

  private final EventOutbox outbox;
  private final NoticeEvents notices;
  private final DoubleSupplier random;
  private final Map<String, OpenEvent> named = new LinkedHashMap<>();
  private final Losses losses = new Losses();

  /** The last agent's events, until their findings come back or have had the time to. */
  private final Map<String, OpenEvents.Entry> inherited = new LinkedHashMap<>();

  private final Duration timeToFindAgain;
  private @Nullable ClockReading inheritedUntil;
  private Successors successors = new Successors(List.of());
  private Set<Reason> flooded = Set.of();
  private @Nullable OpenEvent summary;

  FindingEvents(
      EventOutbox outbox,
      NoticeEvents notices,
      DoubleSupplier random,
      List<OpenEvents.Entry> inherited,
      Duration timeToFindAgain) {
    this.random = random;
    this.outbox = outbox;
    this.notices = notices;
    this.timeToFindAgain = timeToFindAgain;
    inherited.forEach(entry -> this.inherited.put(entry.key(), entry));
  }

  void happened(Notice notice) {
    losses.note(notice);
  }

  /** While an agent cannot know, its silence does not mean that an inherited finding has ended. */
  void known(boolean isKnown, ClockReading now) {
    if (!isKnown) {
      inheritedUntil = null;
    } else if (inheritedUntil == null) {
      inheritedUntil = now.plus(timeToFindAgain);
    }
  }

  boolean hasInherited() {
    return !inherited.isEmpty();
  }

  /** {@code findings} is all that is wrong now, oldest first. */
  void observe(List<Finding> findings, ClockReading now) {
    Map<String, Finding> current = new LinkedHashMap<>();
    findings.forEach(finding -> current.putIfAbsent(finding.key(), finding));
    successors = new Successors(findings);

    for (var events = named.values().iterator(); events.hasNext(); ) {
      OpenEvent event = events.next();
      Finding finding = current.remove(event.latest.key());
      if (finding != null) {
        event.latest = new EventText.OfFinding(finding);
      } else {
        end(event.entry, event.latest, now);
        events.remove();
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
    all().forEach(event -> event.advance(now));
    if (inheritedUntil != null && now.reached(inheritedUntil)) {
      for (OpenEvents.Entry old : inherited.values()) {
        var text = new EventText.Inherited(old);
        end(outbox.resume(text, old, now), text, now);
      }
      inherited.clear();
    }
  }

  /** For the next agent. */
  List<OpenEvents.Entry> open() {
    return Stream.concat(inherited.values().stream(), all().map(OpenEvent::toSave)).toList();
  }

  private Stream<OpenEvent> all() {
    return Stream.concat(named.values().stream(), Stream.ofNullable(summary));
  }

  private void end(EventOutbox.Entry entry, EventText.Lasting text, ClockReading now) {
    outbox.change(entry, entry.draft().resolved());
    Subject subject = text.subject();
    // A Resolved notice would read as an all-clear for a pod that only has a new cause, or that
    // has lost files. An unmount has a notice of its own.
    boolean isWell =
        (text.reason() == Reason.MANY_STUCK || !successors.exist(subject, text.path()))
            && !losses.include(subject);
    boolean hasOwnNotice =
        text.reason() == Reason.UNMOUNT_STUCK && !(text instanceof EventText.Inherited);
    if (isWell && !hasOwnNotice) {
      notices.add(new EventText.OfEnd(text, Duration.between(text.since(), now.wall())), now);
    }
  }

  /** Takes from {@code rest} those that get an event of their own. */
  private void name(Reason reason, List<Finding> rest, ClockReading now) {
    long taken = named.values().stream().filter(it -> it.latest.reason() == reason).count();
    int room = NAMED_PER_REASON - (int) taken;
    // Filling each place as it frees up would report a whole flood, one by one, as it ebbs.
    if (flooded.contains(reason) && rest.size() > room) {
      return;
    }
    List<Finding> chosen = rest.subList(0, Math.min(room, rest.size()));
    chosen.forEach(it -> named.put(it.key(), new OpenEvent(new EventText.OfFinding(it), now)));
    chosen.clear();
  }

  private void summarise(Map<Reason, List<Finding>> unnamed, ClockReading now) {
    if (unnamed.isEmpty()) {
      if (summary != null) {
        end(summary.entry, summary.latest, now);
        summary = null;
      }
      return;
    }
    Map<Reason, Integer> counts = new EnumMap<>(Reason.class);
    unnamed.forEach((reason, rest) -> counts.put(reason, rest.size()));
    Instant since =
        unnamed.values().stream()
            .flatMap(List::stream)
            .map(Finding::since)
            .min(Comparator.naturalOrder())
            .orElseThrow();
    var text = new EventText.OfMany(counts, since);
    if (summary == null) {
      summary = new OpenEvent(text, now);
    } else {
      summary.latest = text;
    }
  }

  private ClockReading nextRefresh(ClockReading now) {
    return now.plus(Backoff.about(REFRESH, random));
  }

  /** The events of one finding, of which only the newest is kept up. */
  private final class OpenEvent {
    private final TokenBucket changes;
    private EventOutbox.Entry entry;
    private EventText.Lasting latest;
    private String toldGist;
    private ClockReading refresh;

    OpenEvent(EventText.Lasting text, ClockReading now) {
      changes = new TokenBucket(CHANGE_INTERVAL, CHANGE_BURST, now.nanos());
      latest = text;
      toldGist = text.gist();
      refresh = nextRefresh(now);
      OpenEvents.Entry old = inherited.remove(text.key());
      if (old != null && old.gist().equals(toldGist)) {
        entry = outbox.resume(text, old, now);
        outbox.change(entry, entry.draft().seenAgain(text, now.wall()));
      } else {
        entry = outbox.add(text, true, now);
      }
    }

    void advance(ClockReading now) {
      String gist = latest.gist();
      boolean hasChanged = !gist.equals(toldGist);
      if (hasChanged ? !changes.tryTake(now.nanos()) : !now.reached(refresh)) {
        return;
      }
      if (hasChanged && latest instanceof EventText.OfFinding) {
        outbox.withdraw(entry);
        entry = outbox.add(latest, true, now);
      } else {
        outbox.change(entry, entry.draft().seenAgain(latest, now.wall()));
      }
      toldGist = gist;
      refresh = nextRefresh(now);
    }

    OpenEvents.Entry toSave() {
      EventDraft draft = entry.draft();
      return new OpenEvents.Entry(
          latest.key(),
          toldGist,
          latest.reason(),
          draft.text().subject(),
          latest.path().toString(),
          latest.since(),
          draft.time(),
          draft.onNode());
    }
  }
}
