package io.sandsweep.orchestrator.kubernetes.api;

import io.sandsweep.model.Reason;
import io.sandsweep.util.Fields;
import io.sandsweep.util.Timestamps;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * The little of a pod that a verdict needs. Its size is bounded, whatever the pod's.
 *
 * @param mirror null unless it presents itself as a static pod's mirror
 * @param deletion when its graceful termination runs out
 * @param gracePeriod how long that termination lasts
 * @param containers what the kubelet reports of them, of whatever kind they are
 * @param finalizers the first few
 * @param hasClaims whether it uses a persistent volume
 * @param acknowledged the reasons that its annotation lists
 */
public record PodFacts(
    String uid,
    String name,
    @Nullable Mirror mirror,
    String phase,
    @Nullable Instant deletion,
    @Nullable Duration gracePeriod,
    Containers containers,
    List<String> finalizers,
    boolean hasClaims,
    Set<Reason> acknowledged) {

  /**
   * Anyone who may create a pod can give it the mirror's annotation. The kubelet never runs such a
   * pod, and so reports no status for it unless there really is a static pod behind it.
   *
   * @param staticId the static pod's id on disk
   * @param confirmed whether the kubelet has reported a status
   */
  public record Mirror(String staticId, boolean confirmed) {}

  public enum Containers {
    NOT_STARTED,
    /** At least one runs. */
    RUNNING,
    /** At least one has ended, and none runs. */
    ENDED
  }

  /** A static pod's id is a directory's name. */
  private static final int ID_CHARS = 255;

  private static final int NAME_CHARS = 253;
  private static final int FINALIZER_CHARS = 100;
  private static final List<String> STATUSES =
      List.of("containerStatuses", "initContainerStatuses", "ephemeralContainerStatuses");

  /** A last name of "-" matches nothing, and so keeps only whether the object is there. */
  public static final Fields FIELDS =
      Fields.of(
              "metadata.uid",
              "metadata.namespace",
              "metadata.name",
              "metadata.resourceVersion",
              "metadata.deletionTimestamp",
              "metadata.deletionGracePeriodSeconds",
              "metadata.finalizers",
              "metadata.annotations.kubernetes\\.io/config\\.mirror",
              "metadata.annotations.sandsweep\\.io/acknowledge",
              "spec.volumes.persistentVolumeClaim.-",
              "spec.volumes.ephemeral.-",
              "status.phase",
              "status.startTime",
              "status.containerStatuses.state.running.-",
              "status.containerStatuses.state.terminated.-",
              "status.initContainerStatuses.state.terminated.-",
              "status.initContainerStatuses.state.running.-",
              "status.ephemeralContainerStatuses.state.running.-")
          .sampling(4, "metadata.finalizers")
          // Each has only a few different forms, so none is lost.
          .sampling(
              16,
              "spec.volumes",
              "status.containerStatuses",
              "status.initContainerStatuses",
              "status.ephemeralContainerStatuses");

  public static PodFacts of(JsonNode pod) throws IOException {
    String uid = Fields.text(pod, "/metadata/uid", ID_CHARS);
    if (uid.isEmpty()) {
      throw new IOException("a pod has no uid");
    }
    String reported = Fields.text(pod, "/status/phase", 32);
    String phase = reported.isEmpty() ? "Pending" : reported;
    return new PodFacts(
        uid,
        Fields.text(pod, "/metadata/namespace", NAME_CHARS)
            + "/"
            + Fields.text(pod, "/metadata/name", NAME_CHARS),
        mirror(pod, phase),
        phase,
        Timestamps.parse(Fields.text(pod, "/metadata/deletionTimestamp")).orElse(null),
        gracePeriod(pod),
        containers(pod),
        Fields.each(pod, "/metadata/finalizers").stream()
            .map(finalizer -> Fields.text(finalizer, "", FINALIZER_CHARS))
            .toList(),
        Fields.each(pod, "/spec/volumes").stream()
            .anyMatch(it -> it.hasNonNull("persistentVolumeClaim") || it.hasNonNull("ephemeral")),
        acknowledged(pod));
  }

  private static Set<Reason> acknowledged(JsonNode pod) {
    List<String> listed =
        List.of(
            Fields.text(pod, "/metadata/annotations/sandsweep.io~1acknowledge", NAME_CHARS)
                .strip()
                .split("\\s*,\\s*", -1));
    return Arrays.stream(Reason.values())
        .filter(it -> listed.contains(it.label()))
        .collect(Collectors.toUnmodifiableSet());
  }

  /**
   * The API lets nobody add or change config.mirror once a pod exists. config.hash has the same
   * value on a real mirror, but any running pod may carry it, so it is not read.
   */
  private static @Nullable Mirror mirror(JsonNode pod, String phase) {
    String pointer = "/metadata/annotations/kubernetes.io~1config.mirror";
    return pod.at(pointer).isString()
        ? new Mirror(
            Fields.text(pod, pointer, ID_CHARS),
            !phase.equals("Pending") || pod.path("status").hasNonNull("startTime"))
        : null;
  }

  private static Containers containers(JsonNode pod) {
    List<JsonNode> states =
        STATUSES.stream()
            .flatMap(kind -> pod.path("status").path(kind).valueStream())
            .map(container -> container.path("state"))
            .toList();
    if (states.stream().anyMatch(state -> state.hasNonNull("running"))) {
      return Containers.RUNNING;
    }
    return states.stream().anyMatch(state -> state.hasNonNull("terminated"))
        ? Containers.ENDED
        : Containers.NOT_STARTED;
  }

  private static @Nullable Duration gracePeriod(JsonNode pod) {
    JsonNode seconds = pod.at("/metadata/deletionGracePeriodSeconds");
    return seconds.isInt() ? Duration.ofSeconds(seconds.intValue()) : null;
  }

  /** Every id under which the node may have it. */
  public Stream<String> ids() {
    return mirror == null ? Stream.of(uid) : Stream.of(uid, mirror.staticId);
  }

  public boolean containerRuns() {
    return containers == Containers.RUNNING;
  }

  /** Whether the kubelet will start no container of it again. */
  public boolean isEnding() {
    return deletion != null || isFinished();
  }

  public boolean isFinished() {
    return phase.equals("Succeeded") || phase.equals("Failed");
  }

  public boolean isPastDeletion(Instant now) {
    return deletion != null && !now.isBefore(deletion);
  }
}
