package io.sandsweep.orchestrator.kubernetes.events;

import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.events.v1.Event;
import io.sandsweep.model.Notice;
import io.sandsweep.orchestrator.JsonApi;
import io.sandsweep.orchestrator.kubernetes.api.ApiClient;
import io.sandsweep.orchestrator.kubernetes.api.ApiRefusal;
import io.sandsweep.orchestrator.kubernetes.api.ClockReading;
import io.sandsweep.orchestrator.kubernetes.events.EventOutbox.Answer;
import io.sandsweep.orchestrator.kubernetes.events.EventOutbox.Write;
import io.sandsweep.sandbox.status.NodeStatus;
import io.sandsweep.sandbox.status.OpenEvents;
import io.sandsweep.sandbox.status.Reporter;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/**
 * Writes Events from a thread of its own. What to write is decided under a lock that no request is
 * made under, so a slow API never holds up the loop.
 */
public final class EventReporter implements Reporter {
  private static final long BUSY_TICK_MILLIS = 100;
  private static final long IDLE_TICK_MILLIS = 10_000;

  /** A finding that has lasted long enough is reported after the next audit. */
  private static final Duration TIME_TO_GATHER = Duration.ofSeconds(5);

  private final ApiClient client;
  private final OpenEvents open;
  private final EventForm form;
  private final Claims claims;
  private final WriteTrouble trouble = new WriteTrouble("events");

  private final Object lock = new Object();
  private final EventOutbox outbox;
  private final NoticeEvents notices;
  private final FindingEvents findings;
  private List<OpenEvents.Entry> saved;

  public EventReporter(
      ApiClient client,
      ApiClient lookups,
      EventForm form,
      Reporter.Deliveries deliveries,
      OpenEvents open,
      Duration stuckAfter) {
    this.open = open;
    saved = open.inherited();
    this.client = client;
    this.claims = Claims.through(lookups);
    this.form = form;
    this.outbox = new EventOutbox(deliveries, ClockReading.now(), Math::random);
    this.notices = new NoticeEvents(outbox);
    this.findings =
        new FindingEvents(outbox, notices, Math::random, saved, stuckAfter.plus(TIME_TO_GATHER));
    var thread = new Thread(this::run, "events");
    thread.setDaemon(true);
    thread.start();
  }

  @Override
  public void observed(NodeStatus status) {
    synchronized (lock) {
      findings.known(status.unknown() == null, ClockReading.now());
      findings.observe(status.findings(), ClockReading.now());
      if (!isIdle()) {
        lock.notifyAll();
      }
    }
  }

  @Override
  public void happened(Notice notice) {
    synchronized (lock) {
      boolean asleep = isIdle();
      findings.happened(notice);
      notices.add(new EventText.OfNotice(notice), ClockReading.now());
      if (asleep) {
        lock.notifyAll();
      }
    }
  }

  /** False while the API keeps refusing a finding's event, which `status` therefore cannot see. */
  @Override
  public boolean isHeard() {
    synchronized (lock) {
      return !outbox.isFailing();
    }
  }

  private boolean isIdle() {
    return outbox.isEmpty() && notices.isEmpty() && !findings.hasInherited();
  }

  private void run() {
    try {
      while (true) {
        Write write = awaitWrite();
        Answer answer = send(write);
        synchronized (lock) {
          outbox.answered(write, answer, ClockReading.now());
        }
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private Write awaitWrite() throws InterruptedException {
    synchronized (lock) {
      while (true) {
        ClockReading now = ClockReading.now();
        findings.advance(now);
        notices.advance(now);
        saveOpenEvents();
        Optional<Write> write = outbox.next(now);
        if (write.isPresent()) {
          return write.get();
        }
        lock.wait(isIdle() ? IDLE_TICK_MILLIS : BUSY_TICK_MILLIS);
      }
    }
  }

  private void saveOpenEvents() {
    List<OpenEvents.Entry> current = findings.open();
    if (!current.equals(saved)) {
      saved = current;
      open.save(current);
    }
  }

  private Answer send(Write write) {
    try {
      Event event = form.fill(write.draft(), claims.of(write.draft().text()).orElse(null));
      ObjectMeta metadata = event.getMetadata();
      String events =
          "apis/events.k8s.io/v1/namespaces/"
              + JsonApi.segment(metadata.getNamespace())
              + "/events";
      if (write.create()) {
        client.create(events, event);
      } else {
        client.mergePatch(
            events + "/" + JsonApi.segment(metadata.getName()), EventForm.changes(event));
      }
      trouble.over();
      return Answer.WRITTEN;
    } catch (IOException | RuntimeException e) {
      Answer answer = e instanceof ApiRefusal refusal ? read(write, refusal) : Answer.FAILED;
      if (answer == Answer.FAILED) {
        trouble.met(e);
      }
      return answer;
    }
  }

  static Answer read(Write write, ApiRefusal refusal) {
    int code = refusal.code();
    if (!write.create()) {
      return code == 404 ? Answer.MISSING : Answer.FAILED;
    }
    if (code == 409) {
      return Answer.EXISTS;
    }
    boolean closed = code == 404 || (code == 403 && blamesNamespace(refusal));
    return closed && write.draft().pod() != null ? Answer.TURNED_AWAY : Answer.FAILED;
  }

  /** Any other 403 is about sandsweep's own rights, which are no better on the Node. */
  private static boolean blamesNamespace(ApiRefusal refusal) {
    // A quota's refusal has no cause to go by.
    return refusal.hasCause("NamespaceTerminating")
        || String.valueOf(refusal.getMessage()).contains("exceeded quota");
  }
}
