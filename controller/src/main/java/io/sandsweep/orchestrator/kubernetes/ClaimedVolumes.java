package io.sandsweep.orchestrator.kubernetes;

import static java.util.Objects.requireNonNull;

import io.sandsweep.orchestrator.JsonApi;
import io.sandsweep.orchestrator.kubernetes.api.ApiClient;
import io.sandsweep.orchestrator.kubernetes.api.ApiFailure;
import io.sandsweep.orchestrator.kubernetes.api.ApiRefusal;
import io.sandsweep.orchestrator.kubernetes.api.PodFacts;
import io.sandsweep.orchestrator.kubernetes.kubelet.SeenRecords;
import io.sandsweep.sandbox.Survey;
import io.sandsweep.util.Fields;
import io.sandsweep.util.Json;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import tools.jackson.databind.JsonNode;

/**
 * Rebuilds a lost {@code vol_data.json} from its PersistentVolume. Only the thread that makes the
 * fresh reads calls {@link #lookUp}.
 */
final class ClaimedVolumes {
  private static final Logger LOG = LoggerFactory.getLogger(ClaimedVolumes.class);

  /** A fresh read waits for its lookups, so it makes only a few. */
  private static final int LOOKUPS_IN_A_READ = 4;

  private static final Duration AFTER_A_FAILURE = Duration.ofSeconds(30);
  private static final Fields VOLUME =
      Fields.of(
          "spec.claimRef.namespace",
          "spec.claimRef.name",
          "spec.csi.driver",
          "spec.csi.volumeHandle");
  private static final Fields POD =
      Fields.of(
              "metadata.uid",
              "metadata.name",
              "spec.volumes.name",
              "spec.volumes.persistentVolumeClaim.claimName",
              "spec.volumes.ephemeral.-",
              "spec.volumes.csi.-")
          .sampling(1024, "spec.volumes");

  /** {@code volume} is the name of its directory in the pod's. */
  record Key(String pod, String volume) {}

  private final ApiClient client;
  private final String nodeName;

  /** Empty for a volume that no PersistentVolume accounts for. */
  private final Map<Key, Optional<String>> answers = new ConcurrentHashMap<>();

  private long quietUntil = System.nanoTime();

  ClaimedVolumes(ApiClient client, String nodeName) {
    this.client = client;
    this.nodeName = nodeName;
  }

  /** The content of a record that has been looked up. Does no I/O. */
  Optional<String> recordOf(Key key) {
    return answers.getOrDefault(key, Optional.empty());
  }

  /** Asks about each record that an ending pod lacks, once. A failure is left for a later read. */
  void lookUp(Survey survey, List<PodFacts> pods) {
    var ending = new HashMap<String, PodFacts>();
    pods.stream()
        .filter(pod -> pod.isEnding() && pod.hasClaims())
        .forEach(pod -> ending.put(pod.uid(), pod));
    answers.keySet().removeIf(key -> !ending.containsKey(key.pod));
    if (System.nanoTime() - quietUntil < 0) {
      return;
    }
    List<Key> wanted =
        survey.sandboxes().stream()
            .filter(pod -> ending.containsKey(pod.id()))
            .flatMap(
                pod -> SeenRecords.missingIn(pod).stream().map(name -> new Key(pod.id(), name)))
            .filter(key -> !answers.containsKey(key))
            .limit(LOOKUPS_IN_A_READ)
            .toList();
    try {
      for (Key key : wanted) {
        answers.put(key, read(requireNonNull(ending.get(key.pod)), key.volume));
      }
    } catch (IOException | RuntimeException failure) {
      quietUntil = System.nanoTime() + AFTER_A_FAILURE.toNanos();
      LOG.warn(
          "cannot rebuild a lost vol_data.json from its PersistentVolume: {}",
          ApiFailure.describe(failure));
    }
  }

  private Optional<String> read(PodFacts pod, String name) throws IOException {
    JsonNode volume;
    try {
      volume = client.get("api/v1/persistentvolumes/" + JsonApi.segment(name), VOLUME);
    } catch (ApiRefusal refusal) {
      if (refusal.code() == 404) {
        return Optional.empty();
      }
      throw refusal;
    }
    var found = new ArrayList<JsonNode>();
    PodManifests.listOf(pod.name(), nodeName, POD).read(client, () -> found::add);
    return found.stream()
        .filter(object -> Fields.text(object, "/metadata/uid").equals(pod.uid()))
        .findFirst()
        .flatMap(object -> recordFor(name, volume, pod.name(), object));
  }

  /**
   * Empty unless the pod names the very claim that the volume is bound to. An inline volume's
   * directory can have the name of any PersistentVolume.
   *
   * @param podName "namespace/name"
   */
  static Optional<String> recordFor(String name, JsonNode volume, String podName, JsonNode pod) {
    String claim = Fields.text(volume, "/spec/claimRef/name");
    String driver = volume.at("/spec/csi/driver").stringValue("");
    String handle = volume.at("/spec/csi/volumeHandle").stringValue("");
    List<JsonNode> declared = Fields.each(pod, "/spec/volumes");
    boolean isClaimed =
        podName.startsWith(Fields.text(volume, "/spec/claimRef/namespace") + "/")
            && !claim.isEmpty()
            && declared.stream().anyMatch(it -> claimOf(it, pod).equals(claim));
    boolean mayBeInline =
        declared.stream()
            .anyMatch(it -> it.hasNonNull("csi") && Fields.text(it, "/name").equals(name));
    if (!isClaimed || mayBeInline || driver.isEmpty() || handle.isEmpty()) {
      return Optional.empty();
    }
    return Optional.of(
        Json.MAPPER
            .createObjectNode()
            .put("driverName", driver)
            .put("specVolID", name)
            .put("volumeHandle", handle)
            .put("volumeLifecycleMode", "Persistent")
            .toString());
  }

  private static String claimOf(JsonNode declared, JsonNode pod) {
    return declared.hasNonNull("ephemeral")
        ? Fields.text(pod, "/metadata/name") + "-" + Fields.text(declared, "/name")
        : Fields.text(declared, "/persistentVolumeClaim/claimName");
  }
}
