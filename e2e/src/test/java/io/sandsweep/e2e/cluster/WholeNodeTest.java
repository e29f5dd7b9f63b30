package io.sandsweep.e2e.cluster;

import static io.sandsweep.e2e.cluster.Patience.await;
import static io.sandsweep.e2e.cluster.Patience.pause;
import static io.sandsweep.e2e.cluster.Patience.throughout;
import static io.sandsweep.e2e.node.CsiDriver.UNSTAGE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sandsweep.e2e.api.Event;
import io.sandsweep.e2e.api.Json;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.parallel.Isolated;

/**
 * Scenarios that would disturb every other one. They run one by one, after the others, and the two
 * that change the chart's values come last.
 */
@OnCluster
@Isolated
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class WholeNodeTest {
  /** The last commit that waited for {@code --grace} before every step. */
  private static final String EARLIER_RELEASE = "d17b3fb";

  private Cluster cluster;
  private LocalNode node;
  private Agent agent;
  private Tenant tenant;

  @BeforeEach
  void aTenant(Cluster cluster, Tenant tenant) {
    this.cluster = cluster;
    this.tenant = tenant;
    node = (LocalNode) cluster.node();
    agent = cluster.agent();
  }

  @AfterEach
  void uncordon() {
    cluster.api().patch("/api/v1/nodes/" + cluster.nodeName(), "spec: {unschedulable: false}");
  }

  /**
   * The kubelet of 1.25 forgets a volume that is not mounted when it starts, and so leaves that
   * volume's record in the pod's directory.
   */
  @Test
  void teardownSurvivesARestartOfTheKubelet() {
    var pod = tearDownAcross(node::restartKubelet);
    if (!cluster.isOlderThan("1.27")) {
      pod.awaitFreed();
    }
  }

  @Test
  void teardownSurvivesARestartOfTheApiServer() {
    tearDownAcross(() -> node.restartApiServer(() -> pause(Duration.ofSeconds(5)))).awaitFreed();
  }

  @Test
  void teardownSurvivesARestartOfTheAgent() {
    tearDownAcross(() -> agent.pod().restartContainer("KILL")).awaitFreed();
  }

  @Test
  void recordThatTheAgentNeverSawIsWrittenFromThePersistentVolume() {
    var spec = tenant.pod().disk(tenant.disk());
    agent.whileFrozen(() -> spec.start().volData().delete());
    var pod = tenant.awaitReady(spec);

    pod.delete();

    pod.awaitFreed();
    assertThat(pod.steps()).contains("restore_record");
  }

  @Test
  void agentThatComesTooLateSaysThatFilesWereLost() {
    tenant.expectLoss();
    var pod = tenant.pod().emptyDir().start();
    var share = tenant.mountShare(pod.emptyDir().resolve("share"));
    pause(Agent.TIME_TO_NOTICE);

    agent.whileFrozen(
        () -> {
          pod.delete();
          await(() -> assertThat(share.lost()).isEqualTo(Canaries.COUNT));
        });

    pod.awaitFreed();
    assertThat(tenant.awaitEvent("DataLost").type()).isEqualTo("Warning");
    throughout(
        Duration.ofSeconds(5),
        () -> assertThat(tenant.events()).extracting(Event::reason).doesNotContain("Resolved"));
  }

  @Test
  void drainFinishesAndLosesNothing() {
    var withDisk = tenant.pod().disk(tenant.disk()).start();
    var withEmptyDir = tenant.pod().emptyDir().start();
    tenant.mountShare(withDisk.diskMount().resolve("archive"));
    tenant.mountShare(withEmptyDir.emptyDir().resolve("share"));
    tenant.hold(withEmptyDir.token());
    pause(Agent.TIME_TO_NOTICE);

    node.sh(
        "kubectl drain \"$1\" --pod-selector=\"$2\" --force --delete-emptydir-data --timeout=100s",
        cluster.nodeName(),
        "tenant=" + tenant.namespace());

    List.of(withDisk, withEmptyDir).forEach(Pod::awaitFreed);
  }

  /** kubernetes#121937. */
  @Test
  void releaseUnstagesADiskThatARestartedKubeletHasForgotten() {
    var disk = tenant.disk();
    var pod = tenant.pod().disk(disk).start();
    disk.driverAnswers(UNSTAGE, "INTERNAL the session is busy");
    pod.delete();
    await(() -> assertThat(pod.directory().exists()).as("the pod's directory exists").isFalse());
    node.restartKubelet();
    pod.awaitFreed();
    disk.driverAnswers(UNSTAGE, "OK");
    String release = "kubectl sandsweep release --yes -n %s pvc/%s --node %s";
    release = release.formatted(tenant.namespace(), disk.name(), cluster.nodeName());

    assertThat(node.run("sh", "-c", release).toString()).contains("not cordoned");
    assertThat(disk.stagingMount().isMounted()).as("still staged, though detached").isTrue();

    node.exec("kubectl", "cordon", cluster.nodeName());
    node.sh(release);
    assertThat(disk.stagingMount().isMounted()).isFalse();
  }

  @Test
  @Order(Order.DEFAULT + 1)
  void upgradeFinishesWhatTheEarlierReleaseLeftAndHonoursItsKeep() {
    var earlier = Release.of(EARLIER_RELEASE);
    node.importImage(earlier);
    String freshState = "stateDir=/var/lib/sandsweep-upgraded";
    agent.upgradeTo(earlier, freshState);
    var stuck = tenant.pod().memoryEmptyDir().start();
    var kept = tenant.pod().memoryEmptyDir().start();
    var keptShare = kept.emptyDir().resolve("share");
    tenant.mountShare(stuck.emptyDir().resolve("share"));
    tenant.mountShare(keptShare);
    agent.pod().exec("sandsweep keep " + kept.id());
    List.of(stuck, kept).forEach(Pod::delete);

    agent.upgradeTo(Release.CURRENT, freshState);

    stuck.awaitFreed();
    assertThat(keptShare.isMounted()).isTrue();
    var history = agent.cli("history -o json");
    assertThat(history.column("entries", "step")).containsSubsequence("keep", "unmount");
  }

  @Test
  @Order(Order.DEFAULT + 2)
  void admissionPolicyLetsTheAgentSetItsConditionAndNothingElse() {
    if (cluster.isOlderThan("1.30")) {
      assertThat(agent.tryUpgradeTo(Release.CURRENT, "nodeCondition=true").err())
          .contains("needs Kubernetes 1.30");
      return;
    }
    agent.upgradeTo(Release.CURRENT, "nodeCondition=true", "stuckAfter=1s", "resync=2s");
    var pod = tenant.pod().disk(tenant.disk()).gracePeriod(1).start();
    tenant.hold(pod.diskMount().resolve(Canaries.FIRST));

    pod.delete();

    await(() -> assertThat(condition()).isEqualTo("True"));
    assertThatThrownBy(() -> setConditionAsTheAgent(cluster.nodeName(), "Ready"))
        .hasMessageContaining("may change no condition but");
    cluster.api().create("/api/v1/nodes", Api.yaml("metadata: {name: another}"));
    try {
      assertThatThrownBy(() -> setConditionAsTheAgent("another", "SandboxTeardownStuck"))
          .hasMessageContaining("only the Node that its pod runs on");
    } finally {
      // A later test's DaemonSet would get a pod for it, which no kubelet starts.
      cluster.api().delete("/api/v1/nodes/another");
    }
    assertThatThrownBy(() -> setStatusAsTheAgent(cluster.nodeName(), "volumesInUse: null"))
        .hasMessageContaining("may not change a Node's volumesInUse");
    assertThatThrownBy(
            () ->
                setStatusAsTheAgent(
                    cluster.nodeName(), "volumesAttached: [{name: a, devicePath: b}]"))
        .hasMessageContaining("may not change a Node's volumesAttached");
  }

  /**
   * The restart comes once the pod's files are protected. A holder keeps the teardown from ending
   * until the restart is over. Returns the pod once it has left the API with its files intact.
   */
  private Pod tearDownAcross(Runnable restart) {
    var pod = tenant.pod().emptyDir().disk(tenant.disk(Disk.Removal.RECURSIVE)).start();
    var share = pod.emptyDir().resolve("share");
    var shared = tenant.mountShare(share);
    var holder = tenant.hold(share.resolve(Canaries.FIRST));
    var stranded = Canaries.plantIn(pod.diskMount().unmount());
    pause(Agent.TIME_TO_NOTICE);
    pod.delete();
    await(() -> assertThat(pod.steps()).contains("protect"));

    restart.run();

    throughout(Duration.ofSeconds(3), shared::assertIntact);
    holder.exit();
    await(() -> assertThat(pod).matches(Pod::isFreed, "freed"));
    await(stranded::assertQuarantined);
    return pod;
  }

  private String condition() {
    return cluster
        .nodeObject()
        .at("/status/conditions")
        .valueStream()
        .filter(it -> Json.text(it, "/type").equals("SandboxTeardownStuck"))
        .map(it -> Json.text(it, "/status"))
        .findFirst()
        .orElse("");
  }

  private void setConditionAsTheAgent(String nodeName, String type) {
    setStatusAsTheAgent(nodeName, "conditions: [{type: " + type + ", status: 'False'}]");
  }

  private void setStatusAsTheAgent(String nodeName, String fields) {
    cluster
        .api()
        .as(agent.pod().token().read())
        .patch("/api/v1/nodes/" + nodeName + "/status", "status: {" + fields + "}");
  }
}
