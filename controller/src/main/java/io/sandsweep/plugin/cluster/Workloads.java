package io.sandsweep.plugin.cluster;

import static io.sandsweep.util.Fields.each;
import static io.sandsweep.util.Fields.text;

import io.sandsweep.model.NodeMarks;
import io.sandsweep.model.Volume;
import io.sandsweep.plugin.api.Api;
import io.sandsweep.plugin.api.UnreadableException;
import io.sandsweep.util.Fields;
import io.sandsweep.util.Timestamps;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Follows a pod to its claims, a claim to its volume, and a volume to the nodes that have it. */
public record Workloads(Api api) {
  private static final Fields POD =
      Fields.of(
          "metadata.namespace",
          "metadata.name",
          "metadata.uid",
          "metadata.labels.pod-template-hash",
          "metadata.ownerReferences",
          "spec.terminationGracePeriodSeconds",
          "spec.volumes.emptyDir.none",
          "metadata.deletionTimestamp",
          "metadata.finalizers",
          "spec.nodeName",
          "spec.volumes.name",
          "spec.volumes.persistentVolumeClaim.claimName",
          "spec.volumes.ephemeral.none",
          "status.phase");
  private static final Fields OWNER =
      Fields.of("metadata.deletionTimestamp", "metadata.finalizers", "status.conditions");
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
   * @param owners what controls it, as Kind/name, and then a ReplicaSet's Deployment
   */
  public record Pod(
      String namespace,
      String name,
      String uid,
      String node,
      String phase,
      @Nullable Instant deadline,
      List<String> finalizers,
      List<String> claims,
      List<String> owners,
      long gracePeriodSeconds,
      boolean hasEmptyDir) {
    public String qualifiedName() {
      return namespace + "/" + name;
    }

    public boolean waitsToStart() {
      return deadline == null && phase.equals("Pending");
    }

    public boolean isOverdueAt(Instant time) {
      return deadline != null && deadline.isBefore(time);
    }
  }

  /**
   * A namespace or a workload, which its pods can keep from going.
   *
   * @param deleted null unless it is being deleted
   * @param obstacles what a namespace's conditions say is left in it
   */
  public record Owner(@Nullable Instant deleted, List<String> finalizers, List<String> obstacles) {}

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
      return NodeMarks.uniqueName(new Volume(name, driver, handle));
    }
  }

  /** A node has this volume attached, or its kubelet says that it is in use. */
  public record Attachment(String volume, String node) {}

  public Optional<Pod> pod(String namespace, String name) throws UnreadableException {
    return api.get(in(namespace, "pods"), name, POD).map(Workloads::podOf);
  }

  public List<Pod> pods(String namespace, Predicate<Pod> wanted) throws UnreadableException {
    return api.list(in(namespace, "pods"), "", POD, pod -> Optional.of(podOf(pod)).filter(wanted));
  }

  public Optional<Owner> owner(String collection, String name) throws UnreadableException {
    return api.get(collection, name, OWNER)
        .map(
            owner ->
                new Owner(
                    Timestamps.parse(text(owner, "/metadata/deletionTimestamp")).orElse(null),
                    texts(owner, "/metadata/finalizers", "").toList(),
                    each(owner, "/status/conditions").stream()
                        .filter(
                            it ->
                                text(it, "/type").startsWith("Namespace")
                                    && text(it, "/status").equals("True"))
                        .map(it -> text(it, "/message"))
                        .toList()));
  }

  private static Pod podOf(JsonNode pod) {
    String name = text(pod, "/metadata/name");
    List<JsonNode> volumes = each(pod, "/spec/volumes");
    return new Pod(
        text(pod, "/metadata/namespace"),
        name,
        text(pod, "/metadata/uid"),
        text(pod, "/spec/nodeName"),
        text(pod, "/status/phase"),
        Timestamps.parse(text(pod, "/metadata/deletionTimestamp")).orElse(null),
        texts(pod, "/metadata/finalizers", "").toList(),
        volumes.stream()
            .map(volume -> claimOf(name, volume))
            .filter(claim -> !claim.isEmpty())
            .distinct()
            .toList(),
        ownersOf(pod),
        pod.at("/spec/terminationGracePeriodSeconds").asLong(0),
        volumes.stream().anyMatch(volume -> volume.has("emptyDir")));
  }

  /**
   * A Deployment names each ReplicaSet after itself and a hash, which holds even once both are
   * gone.
   */
  private static List<String> ownersOf(JsonNode pod) {
    String hash = "-" + text(pod, "/metadata/labels/pod-template-hash");
    var owners = new ArrayList<String>();
    for (JsonNode owner : each(pod, "/metadata/ownerReferences")) {
      if (owner.path("controller").booleanValue(false)) {
        String name = text(owner, "/name");
        owners.add(text(owner, "/kind") + "/" + name);
        if (text(owner, "/kind").equals("ReplicaSet") && name.endsWith(hash)) {
          owners.add("Deployment/" + name.substring(0, name.length() - hash.length()));
        }
      }
    }
    return owners;
  }

  /** An ephemeral volume's claim is named after its pod. */
  private static String claimOf(String pod, JsonNode volume) {
    return volume.has("ephemeral")
        ? pod + "-" + text(volume, "/name")
        : text(volume, "/persistentVolumeClaim/claimName");
  }

  /** The name of a claim's volume: absent without such a claim, and empty until it is bound. */
  public Optional<String> volumeNameOf(String namespace, String claim) throws UnreadableException {
    return api.get(in(namespace, "persistentvolumeclaims"), claim, CLAIM)
        .map(it -> text(it, "/spec/volumeName"));
  }

  public Optional<PersistentVolume> volume(String name) throws UnreadableException {
    return api.get("api/v1/persistentvolumes", name, VOLUME)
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
  public List<Attachment> attachments(List<PersistentVolume> volumes) throws UnreadableException {
    List<PersistentVolume> csi = volumes.stream().filter(PersistentVolume::isCsi).toList();
    if (csi.isEmpty()) {
      return List.of();
    }
    return api.list("api/v1/nodes", "", NODE, node -> Optional.of(attachments(node, csi))).stream()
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

  private static String in(String namespace, String plural) {
    return Api.in("api/v1", namespace, plural);
  }
}
