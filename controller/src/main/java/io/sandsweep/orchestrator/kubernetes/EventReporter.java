package io.sandsweep.orchestrator.kubernetes;

import io.fabric8.kubernetes.api.model.Status;
import io.fabric8.kubernetes.api.model.events.v1.Event;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import io.sandsweep.orchestrator.kubernetes.EventOutbox.Answer;
import io.sandsweep.orchestrator.kubernetes.EventOutbox.Write;
import io.sandsweep.sandbox.NodeStatus;
import io.sandsweep.sandbox.Notice;
import io.sandsweep.sandbox.Reporter;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Writes Events from a thread of its own. What to write is decided under a lock that no request is
 * made under, so a slow API never holds up the loop.
 */
final class EventReporter implements Reporter {
  private static final long BUSY_TICK_MILLIS = 100;
  private static final long IDLE_TICK_MILLIS = 10_000;

  private final KubernetesClient client;
  private final EventForm form;
  private final WriteTrouble trouble = new WriteTrouble("events");

  private final Object lock = new Object();
  private final EventOutbox outbox;
  private final NoticeEvents notices;
  private final FindingEvents findings;

  EventReporter(
      KubernetesClient client,
      String nodeName,
      boolean hideOtherNamespaces,
      Reporter.Deliveries deliveries) {
    this.client = client;
    this.form = new EventForm(nodeName, hideOtherNamespaces);
    this.outbox = new EventOutbox(deliveries, Moment.now(), Math::random);
    this.notices = new NoticeEvents(outbox);
    this.findings = new FindingEvents(outbox, notices, Math::random);
    var thread = new Thread(this::run, "events");
    thread.setDaemon(true);
    thread.start();
  }

  @Override
  public void observed(NodeStatus status) {
    synchronized (lock) {
      findings.observe(status.findings(), Moment.now());
      if (!isIdle()) {
        lock.notifyAll();
      }
    }
  }

  @Override
  public void happened(Notice notice) {
    synchronized (lock) {
      boolean asleep = isIdle();
      notices.add(EventText.OfNotice.of(notice), Moment.now());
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
    return outbox.isEmpty() && notices.isEmpty();
  }

  private void run() {
    try {
      while (true) {
        Write write = awaitWrite();
        Answer answer = send(write);
        synchronized (lock) {
          outbox.answered(write, answer, Moment.now());
        }
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private Write awaitWrite() throws InterruptedException {
    synchronized (lock) {
      while (true) {
        Moment now = Moment.now();
        findings.advance(now);
        notices.advance(now);
        Optional<Write> write = outbox.next(now);
        if (write.isPresent()) {
          return write.get();
        }
        lock.wait(isIdle() ? IDLE_TICK_MILLIS : BUSY_TICK_MILLIS);
      }
    }
  }

  private Answer send(Write write) {
    try {
      Event event = form.fill(write.draft());
      // Given the object, and not its name, fabric8 patches without reading it first.
      var resource =
          client
              .events()
              .v1()
              .events()
              .inNamespace(event.getMetadata().getNamespace())
              .resource(event);
      if (write.create()) {
        resource.create();
      } else {
        String patch = client.getKubernetesSerialization().asJson(EventForm.changes(event));
        resource.patch(PatchContext.of(PatchType.JSON_MERGE), patch);
      }
      trouble.over();
      return Answer.WRITTEN;
    } catch (RuntimeException e) {
      Answer answer =
          e instanceof KubernetesClientException refusal ? read(write, refusal) : Answer.FAILED;
      if (answer == Answer.FAILED) {
        trouble.met(e);
      }
      return answer;
    }
  }

  static Answer read(Write write, KubernetesClientException refusal) {
    int code = refusal.getCode();
    if (!write.create()) {
      return code == 404 ? Answer.MISSING : Answer.FAILED;
    }
    if (code == 409) {
      return Answer.EXISTS;
    }
    boolean closed = code == 404 || (code == 403 && blamesNamespace(refusal.getStatus()));
    return closed && write.draft().pod() != null ? Answer.TURNED_AWAY : Answer.FAILED;
  }

  /** Any other 403 is about sandsweep's own rights, which are no better on the Node. */
  private static boolean blamesNamespace(@Nullable Status status) {
    if (status == null) {
      return false;
    }
    boolean terminating =
        status.getDetails() != null
            && status.getDetails().getCauses().stream()
                .anyMatch(cause -> "NamespaceTerminating".equals(cause.getReason()));
    // A quota's refusal has no cause to go by.
    return terminating || String.valueOf(status.getMessage()).contains("exceeded quota");
  }
}
