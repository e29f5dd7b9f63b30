package io.sandsweep.orchestrator.kubernetes.inquiry;

import io.sandsweep.model.Subject;
import io.sandsweep.orchestrator.JsonApi;
import io.sandsweep.orchestrator.kubernetes.api.ApiClient;
import io.sandsweep.orchestrator.kubernetes.api.ApiFailure;
import io.sandsweep.orchestrator.kubernetes.api.ApiList;
import io.sandsweep.orchestrator.kubernetes.api.ApiRefusal;
import io.sandsweep.util.Fields;
import io.sandsweep.util.Timestamps;
import io.sandsweep.util.TokenBucket;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.LongSupplier;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import tools.jackson.databind.JsonNode;

/**
 * Reads the kubelet's events about single pods. The API server looks through a whole namespace's
 * events for each read, so they are rationed. Only one thread calls it.
 */
final class KubeletEvents {
  private static final Logger LOG = LoggerFactory.getLogger(KubeletEvents.class);

  static final int BURST = 10;
  static final Duration INTERVAL = Duration.ofSeconds(10);
  static final Duration REREAD = Duration.ofSeconds(30);
  static final Duration AFTER_A_REFUSAL = Duration.ofHours(1);

  /** After its first 25 events about a pod, the kubelet writes one every five minutes. */
  static final Duration STALE_AFTER = Duration.ofMinutes(11);

  private static final int MESSAGE_CHARS = 4096;

  static final Fields FIELDS =
      Fields.of(
          "reason",
          "note",
          "regarding.uid",
          "reportingController",
          "deprecatedSource.component",
          "deprecatedLastTimestamp",
          "series.lastObservedTime",
          "eventTime");

  interface Source {
    void read(Subject pod, Fields.Receiver events) throws IOException;
  }

  /** What is kept of one pod's events. */
  static final class Digest implements Fields.Receiver {
    private record Dated(Instant time, Complaint complaint) {}

    private final String uid;
    private final long readAt;
    private @Nullable Dated failedKill;
    private @Nullable Dated failedMount;
    private Instant lastProgress = Instant.MIN;

    private Digest(String uid, long readAt) {
      this.uid = uid;
      this.readAt = readAt;
    }

    @Override
    public void accept(JsonNode event) {
      boolean isTheKubelets =
          Stream.of("/reportingController", "/deprecatedSource/component")
              .anyMatch(it -> Fields.text(event, it).equals("kubelet"));
      Instant time =
          Stream.of("/series/lastObservedTime", "/deprecatedLastTimestamp", "/eventTime")
              .flatMap(it -> Timestamps.parse(Fields.text(event, it)).stream())
              .findFirst()
              .orElse(null);
      if (time == null || !isTheKubelets || !Fields.text(event, "/regarding/uid").equals(uid)) {
        return;
      }
      var dated = new Dated(time, new Complaint(Fields.text(event, "/note", MESSAGE_CHARS)));
      String reason = Fields.text(event, "/reason");
      if (reason.equals("FailedKillPod")) {
        failedKill = newer(failedKill, dated);
      } else if (!reason.equals("FailedMount") && !reason.equals("FailedMapVolume")) {
        lastProgress = Collections.max(List.of(lastProgress, time));
      } else if (dated.complaint.isAboutStorage()) {
        failedMount = newer(failedMount, dated);
      }
    }

    private static Dated newer(@Nullable Dated one, Dated other) {
      return one != null && one.time.isAfter(other.time) ? one : other;
    }

    Optional<Complaint> failedKill(Instant now) {
      return recent(failedKill, now).map(Dated::complaint);
    }

    /** The kubelet pulls images only once the volumes are mounted, so any later event ends it. */
    Optional<Complaint> failedMount(Instant now) {
      return recent(failedMount, now)
          .filter(it -> it.time.isAfter(lastProgress))
          .map(Dated::complaint);
    }

    private static Optional<Dated> recent(@Nullable Dated event, Instant now) {
      return Optional.ofNullable(event).filter(it -> it.time.plus(STALE_AFTER).isAfter(now));
    }
  }

  private final Source source;
  private final LongSupplier nanos;
  private final TokenBucket reads;
  private final Map<Subject, Digest> digests = new HashMap<>();
  private long quietUntil;

  KubeletEvents(Source source, LongSupplier nanos) {
    this.source = source;
    this.nanos = nanos;
    quietUntil = nanos.getAsLong();
    reads = new TokenBucket(INTERVAL, BURST, quietUntil);
  }

  static KubeletEvents through(ApiClient client) {
    return new KubeletEvents(
        (pod, events) -> {
          String namespace = JsonApi.segment(pod.name().substring(0, pod.name().indexOf('/')));
          ApiList.of("apis/events.k8s.io/v1/namespaces/" + namespace, "events", FIELDS)
              .withFields("regarding.uid=" + pod.id())
              .read(client, () -> events);
        },
        System::nanoTime);
  }

  /**
   * Of as many of these pods as have had their turn. Those never read go first, then the oldest.
   */
  Map<Subject, Digest> of(List<Subject> pods) {
    digests.keySet().retainAll(new HashSet<>(pods));
    long now = nanos.getAsLong();
    ToLongFunction<Subject> age =
        pod -> digests.containsKey(pod) ? now - digests.get(pod).readAt : Long.MAX_VALUE;
    List<Subject> due =
        pods.stream()
            .filter(pod -> age.applyAsLong(pod) >= REREAD.toNanos())
            .sorted(Comparator.comparingLong(age).reversed())
            .toList();
    for (Subject pod : due) {
      if (now - quietUntil < 0 || !reads.tryTake(now)) {
        break;
      }
      read(pod, now);
    }
    return Map.copyOf(digests);
  }

  private void read(Subject pod, long now) {
    try {
      var digest = new Digest(pod.id(), now);
      source.read(pod, digest);
      digests.put(pod, digest);
    } catch (IOException | RuntimeException failure) {
      boolean isRefused = failure instanceof ApiRefusal refusal && refusal.code() == 403;
      quietUntil = now + (isRefused ? AFTER_A_REFUSAL : REREAD).toNanos();
      LOG.info(
          "findings cannot quote the kubelet for now, because its events cannot be read: {}",
          ApiFailure.describe(failure));
    }
  }
}
