package io.sandsweep.orchestrator.kubernetes.inquiry;

import static io.sandsweep.sandbox.Reports.START;
import static io.sandsweep.sandbox.Reports.pod;
import static org.assertj.core.api.Assertions.assertThat;

import io.sandsweep.model.Subject;
import io.sandsweep.orchestrator.kubernetes.api.ApiRefusal;
import io.sandsweep.sandbox.Reports;
import io.sandsweep.util.Json;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

class KubeletEventsTest {
  private static final String MOUNT_FAILS = "MountVolume.MountDevice failed for volume \"pv-1\"";

  private final List<Subject> reads = new ArrayList<>();
  private final List<JsonNode> stored = new ArrayList<>();
  private int refusal;
  private long nanos;

  private final KubeletEvents events =
      new KubeletEvents(
          (pod, receiver) -> {
            reads.add(pod);
            if (refusal != 0) {
              throw new ApiRefusal(refusal, "", List.of());
            }
            for (JsonNode event : stored) {
              receiver.accept(event);
            }
          },
          () -> nanos);

  @Test
  void readsAreRationedAndEveryPodGetsItsTurn() {
    List<Subject> pods = IntStream.range(0, 40).mapToObj(Reports::pod).toList();

    for (int second = 0; second <= 300; second++) {
      events.of(pods);
      nanos += Duration.ofSeconds(1).toNanos();
    }

    assertThat(reads).containsExactlyInAnyOrderElementsOf(pods);
  }

  @Test
  void refusalStopsTheReadsForAnHourAndIsNoFailure() {
    refusal = 403;
    assertThat(events.of(List.of(pod(0), pod(1)))).isEmpty();
    nanos += Duration.ofMinutes(59).toNanos();
    assertThat(events.of(List.of(pod(0)))).isEmpty();
    assertThat(reads).hasSize(1);

    refusal = 0;
    nanos += Duration.ofMinutes(1).toNanos();
    assertThat(events.of(List.of(pod(0)))).containsOnlyKeys(pod(0));
  }

  @Test
  void onlyTheKubeletsRecentEventAboutThatVeryPodCounts() {
    store("uid-0", "kubelet", "FailedKillPod", "old", -60);
    store("uid-0", "kubelet", "FailedKillPod", "newest", -30);
    store("uid-0", "another", "FailedKillPod", "not the kubelet's", -20);
    store("uid-9", "kubelet", "FailedKillPod", "a namesake's", -10);

    assertThat(digest().failedKill(START)).contains(new Complaint("newest"));
    assertThat(digest().failedKill(START.plus(KubeletEvents.STALE_AFTER))).isEmpty();
  }

  @Test
  void failedMountEndsWithTheKubeletsNextStep() {
    store("uid-0", "kubelet", "FailedMount", MOUNT_FAILS, -60);
    store("uid-0", "kubelet", "FailedMount", "Unable to attach or mount volumes: timed out", -50);
    assertThat(digest().failedMount(START).flatMap(Complaint::volume)).contains("pv-1");

    store("uid-0", "kubelet", "Pulling", "Pulling image", -40);
    nanos += KubeletEvents.REREAD.toNanos();
    assertThat(digest().failedMount(START)).isEmpty();
  }

  @Test
  void quoteIsBoundedKeepsTheErrorsOwnWordsAndHasNoCredentials() {
    String message =
        "mount failed: mount -o user=a,password=hunter2 https://me:hunter2@host/x https://host/x?sig=hunter2"
            + " Mounting arguments: -t cifs hunter2 Output: "
            + "x".repeat(3000)
            + " `reboot` access denied";

    assertThat(new Complaint(message).quote())
        .hasSizeLessThan(400)
        .endsWith("access denied")
        .doesNotContain("hunter2", "`");
  }

  private KubeletEvents.Digest digest() {
    return events.of(List.of(pod(0))).get(pod(0));
  }

  private void store(String uid, String component, String reason, String note, int seconds) {
    ObjectNode event = Json.MAPPER.createObjectNode().put("reason", reason).put("note", note);
    event.put("deprecatedLastTimestamp", START.plusSeconds(seconds).toString());
    event.putObject("deprecatedSource").put("component", component);
    event.putObject("regarding").put("uid", uid);
    stored.add(event);
  }
}
