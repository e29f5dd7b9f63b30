package io.sandsweep.orchestrator.kubernetes;

import io.sandsweep.model.Workload;
import io.sandsweep.model.Workload.HostMount;
import io.sandsweep.model.Workload.Propagation;
import io.sandsweep.orchestrator.JsonApi;
import io.sandsweep.orchestrator.kubernetes.api.ApiClient;
import io.sandsweep.orchestrator.kubernetes.api.ApiList;
import io.sandsweep.util.Fields;
import io.sandsweep.util.HostPath;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** Reads which workload a pod belongs to, and its hostPath volumes. */
record PodManifests(ApiClient client, String nodeName) {
  private static final int NAME_CHARS = 253;
  private static final int PATH_CHARS = 256;
  private static final int MAX_MOUNTS = 32;

  static final Fields FIELDS =
      Fields.of(
              "metadata.uid",
              "metadata.namespace",
              "metadata.name",
              "metadata.labels.pod-template-hash",
              "metadata.annotations.kubernetes\\.io/config\\.mirror",
              "metadata.ownerReferences.kind",
              "metadata.ownerReferences.name",
              "metadata.ownerReferences.controller",
              "spec.volumes.name",
              "spec.volumes.hostPath.path",
              "spec.containers.name",
              "spec.containers.volumeMounts",
              "spec.initContainers.name",
              "spec.initContainers.volumeMounts")
          .sampling(256, "spec.volumes")
          .sampling(64, "spec.containers.volumeMounts", "spec.initContainers.volumeMounts")
          .sampling(16, "metadata.ownerReferences", "spec.containers", "spec.initContainers");

  /**
   * A list of one, since the agent may list pods and may not get them. {@code name} has its
   * namespace.
   */
  static ApiList listOf(String name, String nodeName, Fields fields) {
    int slash = name.indexOf('/');
    return ApiList.of(
            "api/v1/namespaces/" + JsonApi.segment(name.substring(0, slash)), "pods", fields)
        .withFields("spec.nodeName=" + nodeName + ",metadata.name=" + name.substring(slash + 1));
  }

  Optional<Workload.Manifest> read(String id, String name) throws IOException {
    if (!name.contains("/")) {
      return Optional.empty();
    }
    var found = new ArrayList<Workload.Manifest>();
    listOf(name, nodeName, FIELDS)
        .read(
            client,
            () ->
                pod -> {
                  // A StatefulSet's next pod has the same name.
                  if (found.isEmpty()
                      && (Fields.text(pod, "/metadata/uid").equals(id)
                          || staticId(pod).equals(id))) {
                    found.add(of(pod));
                  }
                });
    return found.stream().findFirst();
  }

  static Workload.Manifest of(JsonNode pod) {
    return new Workload.Manifest(workload(pod), hostMounts(pod));
  }

  private static String staticId(JsonNode pod) {
    return Fields.text(pod, "/metadata/annotations/kubernetes.io~1config.mirror");
  }

  private static Workload workload(JsonNode pod) {
    String namespace = Fields.text(pod, "/metadata/namespace", NAME_CHARS);
    String podName = Fields.text(pod, "/metadata/name", NAME_CHARS);
    if (!staticId(pod).isEmpty()) {
      return new Workload("StaticPod", namespace, podName);
    }
    for (JsonNode owner : Fields.each(pod, "/metadata/ownerReferences")) {
      if (owner.path("controller").asBoolean(false)) {
        String kind = Fields.text(owner, "/kind", NAME_CHARS);
        String name = Fields.text(owner, "/name", NAME_CHARS);
        // A Deployment names each of its ReplicaSets after itself and this label.
        String suffix = "-" + Fields.text(pod, "/metadata/labels/pod-template-hash");
        return kind.equals("ReplicaSet") && suffix.length() > 1 && name.endsWith(suffix)
            ? new Workload("Deployment", namespace, name.substring(0, name.lastIndexOf(suffix)))
            : new Workload(kind, namespace, name);
      }
    }
    return new Workload("Pod", namespace, podName);
  }

  private static List<HostMount> hostMounts(JsonNode pod) {
    Map<String, String> hostPaths = new HashMap<>();
    for (JsonNode volume : Fields.each(pod, "/spec/volumes")) {
      String path = Fields.text(volume, "/hostPath/path", PATH_CHARS);
      if (!path.isEmpty()) {
        hostPaths.put(Fields.text(volume, "/name", NAME_CHARS), path);
      }
    }
    return Stream.of("/spec/containers", "/spec/initContainers")
        .flatMap(kind -> Fields.each(pod, kind).stream())
        .flatMap(
            container ->
                Fields.each(container, "/volumeMounts").stream()
                    .flatMap(mount -> hostMount(container, mount, hostPaths).stream()))
        .limit(MAX_MOUNTS)
        .toList();
  }

  private static Optional<HostMount> hostMount(
      JsonNode container, JsonNode mount, Map<String, String> hostPaths) {
    String volume = Fields.text(mount, "/name", NAME_CHARS);
    return Optional.ofNullable(hostPaths.get(volume))
        .map(
            path ->
                new HostMount(
                    volume,
                    HostPath.of(path + "/" + Fields.text(mount, "/subPath", PATH_CHARS)),
                    Fields.text(container, "/name", NAME_CHARS),
                    HostPath.of("/" + Fields.text(mount, "/mountPath", PATH_CHARS)),
                    switch (Fields.text(mount, "/mountPropagation")) {
                      case "HostToContainer" -> Propagation.HOST_TO_CONTAINER;
                      case "Bidirectional" -> Propagation.BIDIRECTIONAL;
                      default -> Propagation.NONE;
                    }));
  }
}
