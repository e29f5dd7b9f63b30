package io.sandsweep.orchestrator.kubernetes.inquiry;

import io.sandsweep.util.Fields;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import tools.jackson.databind.JsonNode;

/**
 * What a diagnosis needs of a pod, beyond its {@link PodFacts}. Its size is bounded.
 *
 * @param hooked the running containers that have a preStop hook
 * @param firstGracePeriod the spec's, if the deletion has a shorter one
 * @param pluginDirectories if it is a CSI driver's, the directories in which it has its socket
 */
record PodDetails(
    String uid,
    String name,
    List<Container> hooked,
    Optional<Duration> firstGracePeriod,
    List<String> pluginDirectories) {

  /** {@code id} is the runtime's, which the container's cgroup is named after. */
  record Container(String name, String id) {}

  private static final int NAME_CHARS = 253;
  private static final Pattern PLUGIN_DIRECTORY = Pattern.compile(".*/(?:csi-)?plugins/([^/]+)/?");

  static final Fields FIELDS =
      Fields.of(
              "metadata.uid",
              "metadata.namespace",
              "metadata.name",
              "metadata.deletionGracePeriodSeconds",
              "spec.terminationGracePeriodSeconds",
              "spec.containers.name",
              "spec.containers.lifecycle.preStop.-",
              "spec.volumes.hostPath.path",
              "status.containerStatuses.name",
              "status.containerStatuses.containerID",
              "status.containerStatuses.state.running.-")
          .sampling(32, "spec.containers", "spec.volumes", "status.containerStatuses");

  static PodDetails of(JsonNode pod) {
    List<Container> running =
        Fields.each(pod, "/status/containerStatuses").stream()
            .filter(it -> it.path("state").hasNonNull("running"))
            .map(
                it ->
                    new Container(
                        Fields.text(it, "/name", NAME_CHARS),
                        Fields.text(it, "/containerID", NAME_CHARS).replaceFirst(".*//", "")))
            .toList();
    Set<String> withAHook =
        Fields.each(pod, "/spec/containers").stream()
            .filter(it -> it.path("lifecycle").hasNonNull("preStop"))
            .map(it -> Fields.text(it, "/name", NAME_CHARS))
            .collect(Collectors.toSet());
    long inSpec = pod.at("/spec/terminationGracePeriodSeconds").asLong(0);
    long ofDeletion = pod.at("/metadata/deletionGracePeriodSeconds").asLong(inSpec);
    return new PodDetails(
        Fields.text(pod, "/metadata/uid", NAME_CHARS),
        Fields.text(pod, "/metadata/namespace", NAME_CHARS)
            + "/"
            + Fields.text(pod, "/metadata/name", NAME_CHARS),
        running.stream().filter(it -> withAHook.contains(it.name)).toList(),
        inSpec > ofDeletion ? Optional.of(Duration.ofSeconds(inSpec)) : Optional.empty(),
        pluginDirectories(pod));
  }

  /** Only a driver's pod has the directory in which drivers register with the kubelet. */
  private static List<String> pluginDirectories(JsonNode pod) {
    List<String> hostPaths =
        Fields.each(pod, "/spec/volumes").stream()
            .map(it -> Fields.text(it, "/hostPath/path", NAME_CHARS))
            .toList();
    return hostPaths.stream().noneMatch(path -> path.contains("/plugins_registry"))
        ? List.of()
        : hostPaths.stream()
            .map(PLUGIN_DIRECTORY::matcher)
            .filter(Matcher::matches)
            .map(it -> it.group(1))
            .toList();
  }
}
