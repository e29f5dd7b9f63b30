package io.sandsweep.orchestrator.kubernetes.probe;

import io.sandsweep.model.bundle.Software;
import io.sandsweep.orchestrator.JsonApi;
import io.sandsweep.orchestrator.kubernetes.api.ApiClient;
import io.sandsweep.orchestrator.kubernetes.api.ApiList;
import io.sandsweep.orchestrator.kubernetes.api.ListedPods;
import io.sandsweep.orchestrator.kubernetes.api.NodeFacts;
import io.sandsweep.orchestrator.kubernetes.api.PodFacts;
import io.sandsweep.util.Fields;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Single reads about one node. None needs more than the controller's role, or stores anything. */
public final class NodeProbe {
  private static final String REVIEWS = "apis/authorization.k8s.io/v1/selfsubjectaccessreviews";
  private static final int MAX_CONTAINERS = 64;
  private static final int TEXT_CHARS = 512;
  private static final List<String> STATUSES =
      List.of("containerStatuses", "initContainerStatuses", "ephemeralContainerStatuses");

  /**
   * A pod with a running container, and so with a directory, a cgroup and a process.
   *
   * @param id as on the node, which for a static pod is not its mirror's uid
   */
  public record RunningPod(String id, String name) {}

  /** {@code id} is the runtime's, which also names the container's cgroup. */
  public record Container(String id, String name, String image, String digest) {}

  private record Review(String apiVersion, String kind, Map<String, Map<String, String>> spec) {}

  private final ApiClient client;
  private final String nodeName;
  private final boolean nodeCondition;

  public NodeProbe(ApiClient client, String nodeName, boolean nodeCondition) {
    this.client = client;
    this.nodeName = nodeName;
    this.nodeCondition = nodeCondition;
  }

  /** Any authenticated user may ask this about itself, so it takes no rule of its own. */
  public List<Permission> denied() throws IOException {
    var denied = new ArrayList<Permission>();
    for (Permission permission : Permission.ofAgent(nodeCondition)) {
      Map<String, String> attributes =
          Map.of(
              "verb", permission.verb(),
              "group", permission.group(),
              "resource", permission.resource(),
              "subresource", permission.subresource());
      var review =
          new Review(
              "authorization.k8s.io/v1",
              "SelfSubjectAccessReview",
              Map.of("resourceAttributes", attributes));
      JsonNode answer = client.post(REVIEWS, review, Fields.of("status.allowed"));
      if (!answer.at("/status/allowed").booleanValue(false)) {
        denied.add(permission);
      }
    }
    return denied;
  }

  public List<RunningPod> runningPods() throws IOException {
    ApiList pods =
        ApiList.of("api/v1", "pods", PodFacts.FIELDS).withFields("spec.nodeName=" + nodeName);
    return pods.read(client, Running::new).pods;
  }

  private static final class Running implements Fields.Receiver {
    private final List<RunningPod> pods = new ArrayList<>();

    @Override
    public void accept(JsonNode object) throws IOException {
      PodFacts pod = PodFacts.of(object);
      PodFacts.Mirror mirror = pod.mirror();
      if (pod.containerRuns() && pod.deletion() == null && pods.size() < ListedPods.MAX_PODS) {
        pods.add(new RunningPod(mirror == null ? pod.uid() : mirror.staticId(), pod.name()));
      }
    }
  }

  public @Nullable String modeLabel() throws IOException {
    return NodeFacts.of(client.get(NodeFacts.path(nodeName), NodeFacts.FIELDS)).modeLabel();
  }

  public Software software() throws IOException {
    Fields fields =
        Fields.of(
            "status.nodeInfo.kubeletVersion",
            "status.nodeInfo.containerRuntimeVersion",
            "status.nodeInfo.osImage");
    JsonNode info = client.get(NodeFacts.path(nodeName), fields).at("/status/nodeInfo");
    return new Software(
        text(info, "/kubeletVersion"),
        text(info, "/containerRuntimeVersion"),
        text(info, "/osImage"));
  }

  /**
   * The containers of {@code namespace/name}. Only its status is read: its spec holds commands and
   * environment variables.
   */
  public List<Container> containersOf(String pod) throws IOException {
    String[] parts = pod.split("/", 2);
    if (parts.length < 2) {
      return List.of();
    }
    String[] lists = STATUSES.stream().map(list -> "status." + list).toArray(String[]::new);
    var paths = new ArrayList<String>();
    for (String list : lists) {
      List.of("containerID", "name", "image", "imageID").forEach(it -> paths.add(list + "." + it));
    }
    Fields fields = Fields.of(paths.toArray(String[]::new)).sampling(MAX_CONTAINERS, lists);
    return ApiList.of("api/v1/namespaces/" + JsonApi.segment(parts[0]), "pods", fields)
        .withFields("spec.nodeName=" + nodeName + ",metadata.name=" + parts[1])
        .read(client, Containers::new)
        .all;
  }

  private static final class Containers implements Fields.Receiver {
    private final List<Container> all = new ArrayList<>();

    @Override
    public void accept(JsonNode pod) {
      for (String list : STATUSES) {
        for (JsonNode status : Fields.each(pod, "/status/" + list)) {
          all.add(
              new Container(
                  text(status, "/containerID").replaceFirst("^.*://", ""),
                  text(status, "/name"),
                  text(status, "/image"),
                  text(status, "/imageID")));
        }
      }
    }
  }

  private static String text(JsonNode json, String pointer) {
    return Fields.text(json, pointer, TEXT_CHARS);
  }
}
