package io.sandsweep.orchestrator.kubernetes.agents;

import static io.sandsweep.util.Fields.each;
import static io.sandsweep.util.Fields.text;

import io.sandsweep.model.Volume;
import io.sandsweep.orchestrator.JsonApi;
import io.sandsweep.orchestrator.kubernetes.api.ApiList;
import io.sandsweep.orchestrator.kubernetes.api.NodeFacts;
import io.sandsweep.util.Fields;
import io.sandsweep.util.Timestamps;
import java.io.IOException;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Follows a pod to its claims, a claim to its volume, and a volume to the nodes that have it. */
public record Workloads(ObjectReader reader) {
  private static final Fields POD =
      Fields.of(
          "metadata.deletionTimestamp",
          "metadata.finalizers",
          "spec.nodeName",
          "spec.volumes.name",
          "spec.volumes.persistentVolumeClaim.claimName",
          "spec.volumes.ephemeral.none",
          "status.phase");
  private static final Fields CLAIM = Fields.of("spec.volumeName");
  private static final Fields VOLUME =
      Fields.of(
          "spec.accessModes",
          "spec.claimRef.namespace",
          "spec.claimRef.name",
          "spec.csi.driver",
          "spec.csi.volumeHandle");
  private static final Fields NODE =
      Fields.of("metadata.name", "status.volumesInUse", "status.volumesAttached.name");

  /**
   * A pod that the API lists.
   *
   * @param node empty until it is scheduled
   * @param deadline the end of its grace period, once it is deleted
   */
  public record Pod(
      String namespace,
      String name,
      String node,
      String phase,
      @Nullable Instant deadline,
      List<String> finalizers,
      List<String> claims) {
    public boolean waitsToStart() {
      return deadline == null && phase.equals("Pending");
    }
  }

  /**
   * A PersistentVolume.
   *
   * @param claim as {@code namespace/name}; empty if it has none
   * @param driver empty, like the handle, unless it is a CSI volume
   * @param shared whether several nodes may have it at once
   */
  public record PersistentVolume(
      String name, String claim, String driver, String handle, boolean shared) {
    public boolean isCsi() {
      return !handle.isEmpty();
    }

    /** What a node knows it by. */
    public String key() {
      return isCsi() ? handle : name;
    }

    /** As a Node's volumesInUse spells it. */
    public String uniqueName() {
      return NodeFacts.uniqueName(new Volume(name, driver, handle));
    }
  }

  /** A node has this volume attached, or its kubelet says that it is in use. */
  public record Attachment(String volume, String node) {}

  public Optional<Pod> pod(String namespace, String name) throws IOException {
    return reader
        .get(in(namespace), "pods", name, POD)
        .map(
            pod ->
                new Pod(
                    namespace,
                    name,
                    text(pod, "/spec/nodeName"),
                    text(pod, "/status/phase"),
                    Timestamps.parse(text(pod, "/metadata/deletionTimestamp")).orElse(null),
                    texts(pod, "/metadata/finalizers", "").toList(),
                    each(pod, "/spec/volumes").stream()
                        .map(volume -> claimOf(name, volume))
                        .filter(claim -> !claim.isEmpty())
                        .distinct()
                        .toList()));
  }

  /** An ephemeral volume's claim is named after its pod. */
  private static String claimOf(String pod, JsonNode volume) {
    return volume.has("ephemeral")
        ? pod + "-" + text(volume, "/name")
        : text(volume, "/persistentVolumeClaim/claimName");
  }

  /** The name of a claim's volume: absent without such a claim, and empty until it is bound. */
  public Optional<String> volumeNameOf(String namespace, String claim) throws IOException {
    return reader
        .get(in(namespace), "persistentvolumeclaims", claim, CLAIM)
        .map(it -> text(it, "/spec/volumeName"));
  }

  public Optional<PersistentVolume> volume(String name) throws IOException {
    return reader
        .get("api/v1", "persistentvolumes", name, VOLUME)
        .map(
            volume ->
                new PersistentVolume(
                    name,
                    volume.at("/spec/claimRef").isObject()
                        ? text(volume, "/spec/claimRef/namespace")
                            + "/"
                            + text(volume, "/spec/claimRef/name")
                        : "",
                    text(volume, "/spec/csi/driver"),
                    text(volume, "/spec/csi/volumeHandle"),
                    texts(volume, "/spec/accessModes", "").anyMatch(it -> it.endsWith("Many"))));
  }

  /** Only a CSI volume that needs attaching is ever among these. */
  public List<Attachment> attachments(List<PersistentVolume> volumes) throws IOException {
    List<PersistentVolume> csi = volumes.stream().filter(PersistentVolume::isCsi).toList();
    if (csi.isEmpty()) {
      return List.of();
    }
    return reader
        .list(ApiList.of("api/v1", "nodes", NODE), node -> Optional.of(attachments(node, csi)))
        .stream()
        .flatMap(List::stream)
        .toList();
  }

  private static List<Attachment> attachments(JsonNode node, List<PersistentVolume> volumes) {
    List<String> present =
        Stream.concat(
                texts(node, "/status/volumesInUse", ""),
                texts(node, "/status/volumesAttached", "/name"))
            .toList();
    return volumes.stream()
        .filter(volume -> present.contains(volume.uniqueName()))
        .map(volume -> new Attachment(volume.name, text(node, "/metadata/name")))
        .toList();
  }

  private static Stream<String> texts(JsonNode object, String array, String field) {
    return each(object, array).stream().map(element -> text(element, field));
  }

  private static String in(String namespace) {
    return "api/v1/namespaces/" + JsonApi.segment(namespace);
  }
}
