package io.sandsweep.orchestrator.kubernetes.events;

import io.fabric8.kubernetes.api.model.events.v1.Event;
import io.sandsweep.model.Finding;
import io.sandsweep.model.Notice;
import io.sandsweep.orchestrator.kubernetes.api.ClockReading;
import io.sandsweep.orchestrator.kubernetes.events.EventOutbox.Answer;
import io.sandsweep.orchestrator.kubernetes.events.EventOutbox.Write;
import io.sandsweep.sandbox.Reports;
import io.sandsweep.sandbox.status.OpenEvents;
import io.sandsweep.sandbox.status.Reporter.Deliveries;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** The deciding half of {@link EventReporter}, on a fake clock and with a map for an API. */
public final class EventBench {
  private static final Duration TICK = Duration.ofMillis(100);

  /** What the jitter draws; 0 is none. */
  double random;

  public final Map<String, Event> stored = new LinkedHashMap<>();
  final List<Deliveries.Result> deliveries = new ArrayList<>();

  /** When each request was made, from the start. */
  final List<Duration> requests = new ArrayList<>();

  /** The monotonic clock starts just short of its overflow. */
  public ClockReading now = new ClockReading(Long.MAX_VALUE - 1_000_000_000L, Reports.START);

  final EventOutbox outbox = new EventOutbox(deliveries::add, now, () -> this.random);
  EventForm form = new EventForm("node-1", false);
  Function<Write, Answer> api = this::store;

  private final NoticeEvents notices = new NoticeEvents(outbox);
  private FindingEvents findings = newAgent(List.of());

  private FindingEvents newAgent(List<OpenEvents.Entry> inherited) {
    return new FindingEvents(outbox, notices, () -> this.random, inherited, Duration.ofMinutes(1));
  }

  void restart() {
    findings = newAgent(findings.open());
  }

  void known(boolean isKnown) {
    findings.known(isKnown, now);
  }

  public void observe(Finding... current) {
    observe(List.of(current));
  }

  public void observe(List<Finding> current) {
    findings.observe(current, now);
    pass(Duration.ZERO);
  }

  void tell(Notice notice) {
    notices.add(new EventText.OfNotice(notice), now);
  }

  public void pass(Duration time) {
    ClockReading end = now.plus(time);
    while (true) {
      findings.advance(now);
      notices.advance(now);
      for (var write = outbox.next(now); write.isPresent(); write = outbox.next(now)) {
        requests.add(Duration.between(Reports.START, now.wall()));
        outbox.answered(write.get(), api.apply(write.get()), now);
      }
      if (now.reached(end)) {
        return;
      }
      now = now.plus(TICK);
    }
  }

  /** What a healthy API does. */
  Answer store(Write write) {
    Event event = form.fill(write.draft());
    Event before = stored.get(event.getMetadata().getName());
    if (write.create()) {
      stored.putIfAbsent(event.getMetadata().getName(), event);
      return before == null ? Answer.WRITTEN : Answer.EXISTS;
    }
    if (before == null) {
      return Answer.MISSING;
    }
    before.getMetadata().setAnnotations(event.getMetadata().getAnnotations());
    before.setSeries(event.getSeries());
    return Answer.WRITTEN;
  }

  public List<Event> events() {
    return List.copyOf(stored.values());
  }

  public List<Event> events(String reason) {
    return events().stream().filter(event -> event.getReason().equals(reason)).toList();
  }

  static String mark(Event event, String name) {
    return event.getMetadata().getAnnotations().get("sandsweep.io/" + name);
  }
}
