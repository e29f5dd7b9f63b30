package io.sandsweep.e2e.cluster;

import static io.sandsweep.e2e.cluster.Patience.await;
import static io.sandsweep.e2e.node.NodeAssertions.assertThat;

import io.sandsweep.e2e.node.Result;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Isolated;

/** The plugin, as an engineer on call and as an application's owner would use it. */
@OnCluster
@Isolated
class OnCallTest {
  /** It opens each volume's file as soon as it starts, so a restart alone frees nothing. */
  private static final String SHIPPER =
      "for file in /pods/%s/volumes/*csi/*/mount/%s; do [ -e \"$file\" ] && exec 3<\"$file\"; done; "
          + PodSpec.UNTIL_TERM;

  @BeforeEach
  void onlyObserve(Cluster cluster) {
    cluster.agent().upgradeTo(Release.CURRENT, "mode=observe", "stuckAfter=8s", "resync=2s");
  }

  @AfterEach
  void cleanAgain(Cluster cluster) {
    cluster.agent().upgradeTo(Release.CURRENT);
  }

  @Test
  void whyAndItsOneCommandFreeAPodThatALogShipperHolds(Cluster cluster, Tenant tenant) {
    ClusterNode node = cluster.node();
    String namespace = tenant.namespace();
    var pod = tenant.pod().disk(tenant.disk()).gracePeriod(1).start();
    var shipper =
        tenant
            .pod()
            .hostPath("pods", "/var/lib/kubelet/pods")
            .script(SHIPPER.formatted(pod.id(), Canaries.FIRST));
    tenant.create("apps", "daemonsets", shipper, "{}");
    Pod first = tenant.awaitReady(shipper);
    node.exec(
        "kubectl",
        "create",
        "rolebinding",
        "owner",
        "-n",
        namespace,
        "--clusterrole=edit",
        "--user=owner");
    pod.delete();
    tenant.awaitCause("HeldMount");

    Result ownersWhy =
        node.run(
            "kubectl", "sandsweep", "why", "-n", namespace, pod.name(), "--as=owner", "-o", "json");
    assertThat(ownersWhy).isStuck();
    assertThat(ownersWhy.column("events", "cause")).containsExactly("HeldMount");
    assertThat(node.run("kubectl", "sandsweep", "status", "-n", namespace, "--as=owner"))
        .isStuck()
        .prints(first.name());

    Result why = node.run("kubectl", "sandsweep", "why", "-n", namespace, pod.name());
    List<String> commands =
        why.out().lines().map(String::strip).filter(line -> line.startsWith("$ ")).toList();
    assertThat(commands).hasSize(1);

    Result clean = node.run("sh", "-c", "printf 'y\\ny\\n' | " + commands.get(0).substring(2));

    System.out.println(why + "\n" + clean);
    assertThat(clean).isDone().prints("evicted pod " + first);
    assertThat(pod.isListed()).isFalse();
    // The command waits for the stuck pod, and the evicted one may leave a moment after it.
    await(() -> assertThat(first.isListed()).as("%s is in the API", first).isFalse());
    pod.awaitFreed();
    tenant.awaitReady(shipper);
  }
}
