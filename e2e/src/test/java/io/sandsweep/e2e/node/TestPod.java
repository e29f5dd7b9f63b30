package io.sandsweep.e2e.node;

import io.sandsweep.e2e.api.Json;
import io.sandsweep.e2e.api.Resource;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.function.Consumer;
import tools.jackson.databind.node.ObjectNode;

/** A pod's sandbox, laid out as the kubelet does it, and its object in the API while it has one. */
public final class TestPod {
  private final TestNode node;
  private final String namespace;
  private final String name;
  private final String id;
  private final Map<String, NodePath> mounts = new HashMap<>();
  private List<NodePath> cgroups = List.of();
  private boolean listed;

  TestPod(TestNode node, String namespacedName, String id) {
    String[] parts = namespacedName.split("/", 2);
    this.node = node;
    this.namespace = parts[0];
    this.name = parts[1];
    this.id = id;
  }

  /** The directory appears whole, because a running controller may remove it at once. */
  TestPod layOut() {
    NodePath draft = node.path("drafts/" + id);
    draft.resolve("etc-hosts").write("127.0.0.1 localhost\n");
    draft.resolve("containers/app/0a1b2c3d").write("");
    logs().resolve("app/0.log").write("started\n");
    node.host().exec("mv", draft, directory());
    return this;
  }

  /** Its id on disk: the UID, or a static pod's hash. */
  public String id() {
    return id;
  }

  /** With its namespace: {@code shop/db-0}. */
  public String name() {
    return namespace + "/" + name;
  }

  public NodePath directory() {
    return node.kubeletRoot().resolve("pods/" + id);
  }

  public NodePath etcHosts() {
    return directory().resolve("etc-hosts");
  }

  public NodePath logs() {
    return node.podLogs().resolve(namespace + "_" + name + "_" + id);
  }

  /** Where a volume that was added by name is, or would be, mounted. */
  public NodePath mount(String volume) {
    return Objects.requireNonNull(mounts.get(volume), volume);
  }

  public NodePath volData(String volume) {
    return mount(volume).parent().resolve("vol_data.json");
  }

  public String handle(String volume) {
    return "vol-" + volume + "-" + id.substring(0, 8);
  }

  /** A CSI volume that is published: a bind from the same filesystem. */
  public TestPod csi(String volume, Volume source) {
    unmountedCsi(volume).mount(volume).bind(source.directory());
    return this;
  }

  /** A CSI volume's {@code vol_data.json} and its bare {@code mount} directory. */
  public TestPod unmountedCsi(String volume) {
    volDataOnly(volume).mount(volume).mkdirs();
    return this;
  }

  public TestPod volDataOnly(String volume) {
    mounts.put(volume, volumeDirectory("csi", volume).resolve("mount"));
    ObjectNode data =
        Json.object()
            .put("driverName", TestNode.DRIVER)
            .put("nodeName", node.name())
            .put("specVolID", volume)
            .put("volumeHandle", handle(volume))
            .put("volumeLifecycleMode", "Persistent");
    volData(volume).write(data.toString());
    return this;
  }

  /** An emptyDir on disk, which is no mount, with a file in it. */
  public TestPod emptyDir(String volume) {
    mounts.put(volume, volumeDirectory("empty-dir", volume));
    mount(volume).resolve("scratch").write("disposable");
    directory().resolve("plugins/kubernetes.io~empty-dir/" + volume + "/ready").write("");
    return this;
  }

  /** A secret on its own tmpfs. */
  public TestPod secret(String volume) {
    mounts.put(volume, volumeDirectory("secret", volume).mountTmpfs("1m"));
    mount(volume).resolve("token").write("disposable");
    return this;
  }

  /** A subPath bind of a directory or a file. */
  public TestPod subPath(String volume, NodePath source) {
    mounts.put(volume, directory().resolve("volume-subpaths/" + volume + "/app/0").bind(source));
    return this;
  }

  public NodePath volumeDirectory(String plugin, String volume) {
    return directory().resolve("volumes/kubernetes.io~" + plugin + "/" + volume);
  }

  /** Makes its cgroups, each with an empty container below it. */
  public TestPod withCgroups() {
    return withCgroups("burstable");
  }

  public TestPod withCgroups(String qos) {
    cgroups = node.cgroups().makePod(id, qos);
    containerCgroups().forEach(NodePath::mkdirs);
    return this;
  }

  /** The pod's own cgroup, in each hierarchy. */
  public List<NodePath> cgroups() {
    return cgroups;
  }

  public List<NodePath> containerCgroups() {
    if (cgroups.isEmpty()) {
      withCgroups();
    }
    String container = node.cgroups().containerName(id.replace("-", "").repeat(2));
    return cgroups.stream().map(cgroup -> cgroup.resolve(container)).toList();
  }

  /** Lists it in the API as Running. */
  public TestPod running() {
    return phase("Running", "{\"running\": {\"startedAt\": \"%s\"}}".formatted(ago(3600)));
  }

  /** Lists it as Pending, with its container yet to be made. */
  public TestPod starting() {
    return phase("Pending", "{\"waiting\": {\"reason\": \"ContainerCreating\"}}");
  }

  /** Lists it as Succeeded or Failed. */
  public TestPod finished(String phase) {
    return phase(phase, terminated());
  }

  /** Lists it as deleted a while ago, with its container stopped. */
  public TestPod terminating() {
    return phase("Running", terminated()).deletedAt(ago(600));
  }

  /** Sets {@code deletionTimestamp}, the end of its grace period, and nothing else. */
  public TestPod deletedAt(Instant deadline) {
    return edit(
        pod ->
            pod.withObjectProperty("metadata")
                .put("deletionTimestamp", deadline.truncatedTo(ChronoUnit.SECONDS).toString())
                .put("deletionGracePeriodSeconds", 30));
  }

  /** Lists it as a running static pod's mirror, whose UID is not the id on disk. */
  public TestPod mirrored() {
    return running()
        .edit(
            pod ->
                pod.withObjectProperty("metadata")
                    .put("uid", UUID.randomUUID().toString())
                    .putObject("annotations")
                    .put("kubernetes.io/config.source", "file")
                    .put("kubernetes.io/config.hash", id)
                    .put("kubernetes.io/config.mirror", id));
  }

  /** Takes it out of the API and leaves the node as it is. */
  public TestPod forceDelete() {
    node.api().delete(Resource.PODS, namespace, name);
    listed = false;
    return this;
  }

  public boolean isListed() {
    return listed;
  }

  public TestPod edit(Consumer<ObjectNode> change) {
    ObjectNode pod = listed ? node.api().get(Resource.PODS, namespace, name) : manifest();
    change.accept(pod);
    node.api().put(Resource.PODS, pod);
    listed = true;
    return this;
  }

  @Override
  public String toString() {
    return "pod " + name() + " (" + id + ")";
  }

  private TestPod phase(String phase, String containerState) {
    String status =
        """
        {"phase": "%s", "qosClass": "Burstable",
         "containerStatuses": [{"name": "app", "image": "app:1", "restartCount": 0, "state": %s}]}
        """;
    return edit(pod -> pod.set("status", Json.object(status.formatted(phase, containerState))));
  }

  private ObjectNode manifest() {
    return Json.object(
        """
        {"metadata": {"namespace": "%s", "name": "%s", "uid": "%s", "creationTimestamp": "%s"},
         "spec": {"nodeName": "%s", "containers": [{"name": "app", "image": "app:1"}]}}
        """
            .formatted(namespace, name, id, ago(3600), node.name()));
  }

  private static String terminated() {
    return "{\"terminated\": {\"exitCode\": 0, \"finishedAt\": \"%s\"}}".formatted(ago(600));
  }

  private static Instant ago(int seconds) {
    return Instant.now().minusSeconds(seconds).truncatedTo(ChronoUnit.SECONDS);
  }
}
