package io.sandsweep.e2e.cluster;

import static io.sandsweep.e2e.cluster.Patience.await;
import static org.assertj.core.api.Assertions.assertThat;

import io.sandsweep.e2e.api.Json;
import io.sandsweep.e2e.node.Result;
import java.time.Duration;
import java.util.List;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.MissingNode;

/** One pod that a real kubelet runs. A successor with the same name is another pod. */
public final class Pod {
  private final Cluster cluster;
  private final JsonNode metadata;
  private final List<Disk> disks;

  Pod(Cluster cluster, JsonNode object, List<Disk> disks) {
    this.cluster = cluster;
    this.metadata = object.get("metadata");
    this.disks = disks;
  }

  String name() {
    return Json.text(metadata, "/name");
  }

  /** The name of its directory: its UID, or for a static pod the hash of its manifest. */
  String id() {
    String hash = Json.text(metadata, "/annotations/kubernetes.io~1config.mirror");
    return hash.isEmpty() ? Json.text(metadata, "/uid") : hash;
  }

  public NodeFile directory() {
    return cluster.node().file("/var/lib/kubelet/pods/" + id());
  }

  public NodeFile emptyDir() {
    return directory().resolve("volumes/kubernetes.io~empty-dir/work");
  }

  /** Where the driver mounts its disk. */
  public NodeFile diskMount() {
    return directory().resolve("volumes/kubernetes.io~csi/" + disks.get(0).name() + "/mount");
  }

  /** The kubelet's record of its disk. */
  public NodeFile volData() {
    return diskMount().parent().resolve("vol_data.json");
  }

  /** Its service account's token, which is on a tmpfs of the kubelet's. */
  public NodeFile token() {
    NodeFile projected = directory().resolve("volumes/kubernetes.io~projected");
    return projected.resolve(cluster.node().exec("ls", projected) + "/token");
  }

  public void delete() {
    cluster.api().delete(path());
  }

  public void forceDelete() {
    deleteWithin(0);
  }

  void deleteWithin(int seconds) {
    cluster.api().delete(path() + "?gracePeriodSeconds=" + seconds);
  }

  String containerId() {
    String id = Json.text(container(), "/containerID").replaceFirst(".*//", "");
    assertThat(id).as("the container of %s", this).isNotEmpty();
    return id;
  }

  /** Sends a signal, such as {@code TERM}, to each process of its container. */
  public void signal(String signal) {
    cluster
        .node()
        .sh(
            "pids=$(grep -ls \"$2\" /proc/[0-9]*/cgroup | cut -d/ -f3); [ \"$pids\" ];"
                + " kill -s \"$1\" $pids || true",
            signal,
            containerId());
  }

  /** Ends its container with this signal, and waits until the kubelet has started another. */
  void restartContainer(String signal) {
    int before = restarts();
    signal(signal);
    await(() -> assertThat(restarts() > before && isReady()).as("%s is back", this).isTrue());
  }

  /** Runs a shell script in its container. */
  Result run(String script) {
    String namespace = Json.text(metadata, "/namespace");
    return cluster
        .node()
        .run("kubectl", "exec", "-n", namespace, name(), "--", "sh", "-ec", script);
  }

  /** The same, for a script that must succeed. Returns what it printed. */
  String exec(String script) {
    Result result = run(script);
    assertThat(result.exitCode()).as("the exit code of %s", result).isZero();
    return result.out().strip();
  }

  boolean isListed() {
    return !object().isMissingNode();
  }

  boolean isReady() {
    return container().path("ready").asBoolean(false) && !metadata.has("deletionTimestamp");
  }

  String phase() {
    return Json.text(object(), "/status/phase");
  }

  int restarts() {
    return container().path("restartCount").asInt(0);
  }

  /** Whether it has left the API, and its disk is detached. */
  public boolean isFreed() {
    return !isListed() && disks.stream().noneMatch(Disk::isAttached);
  }

  /** Waits until it is freed and its directory is gone, which must be soon. */
  void awaitFreed() {
    awaitFreed(Patience.SOON);
  }

  void awaitFreed(Duration limit) {
    await(
        limit,
        () -> {
          assertThat(isListed()).as("%s is in the API", this).isFalse();
          assertThat(disks).as("the disks of %s", this).noneMatch(Disk::isAttached);
          assertThat(directory().exists()).as("%s exists", directory()).isFalse();
        });
  }

  /** What the journal says that sandsweep has done to it. */
  List<String> steps() {
    return cluster.agent().journal(id()).stream()
        .filter(entry -> Json.text(entry, "/id").equals(id()))
        .map(entry -> Json.text(entry, "/step"))
        .toList();
  }

  @Override
  public String toString() {
    return Json.text(metadata, "/namespace") + "/" + name();
  }

  private JsonNode container() {
    return object().at("/status/containerStatuses/0");
  }

  private JsonNode object() {
    JsonNode object = cluster.api().get(path());
    return object.at("/metadata/uid").equals(metadata.get("uid"))
        ? object
        : MissingNode.getInstance();
  }

  private String path() {
    return "/api/v1/namespaces/" + Json.text(metadata, "/namespace") + "/pods/" + name();
  }
}
