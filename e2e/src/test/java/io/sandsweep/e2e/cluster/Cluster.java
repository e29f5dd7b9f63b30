package io.sandsweep.e2e.cluster;

import static io.sandsweep.e2e.cluster.Patience.await;
import static org.assertj.core.api.Assertions.assertThat;

import io.sandsweep.e2e.api.Json;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import tools.jackson.databind.JsonNode;

/** A real cluster of one node, which many {@link Tenant}s share. */
public final class Cluster implements AutoCloseable {
  private final ClusterNode node;
  private final Api api;
  private final Attacher attacher;
  private final Agent agent = new Agent(this);
  private final AtomicInteger tenants = new AtomicInteger();

  public Cluster(ClusterNode node) {
    this.node = node;
    api = new Api(node.apiSocket());
    attacher = new Attacher(api);
  }

  /** Waits until the node takes pods, and knows the CSI driver. */
  public Cluster awaitReady() {
    await(
        () -> {
          JsonNode object = nodeObject();
          assertThat(object.at("/metadata/annotations").toString()).contains(Disk.DRIVER);
          assertThat(object.at("/spec/taints")).as("the node's taints").isEmpty();
        });
    return this;
  }

  public ClusterNode node() {
    return node;
  }

  public Agent agent() {
    return agent;
  }

  /** A new namespace, whose name begins with a number that no other has. */
  public Tenant tenant(String purpose) {
    return new Tenant(this, "t%02d-%s".formatted(tenants.incrementAndGet(), purpose));
  }

  /** Such as {@code v1.34.3}. */
  public String version() {
    return Json.text(nodeObject(), "/status/nodeInfo/kubeletVersion");
  }

  /** For a minor version of two digits, such as {@code 1.30}. */
  boolean isOlderThan(String minor) {
    return version().compareTo("v" + minor) < 0;
  }

  Api api() {
    return api;
  }

  JsonNode nodeObject() {
    List<JsonNode> nodes = api.list("/api/v1/nodes?labelSelector=kubernetes.io/os");
    assertThat(nodes).as("the nodes that have a kubelet").hasSize(1);
    return nodes.get(0);
  }

  String nodeName() {
    return Json.text(nodeObject(), "/metadata/name");
  }

  @Override
  public void close() {
    try (node) {
      attacher.close();
    }
  }
}
