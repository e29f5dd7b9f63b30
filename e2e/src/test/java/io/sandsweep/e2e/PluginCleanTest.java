package io.sandsweep.e2e;

import static io.sandsweep.e2e.node.NodeAssertions.assertThat;
import static io.sandsweep.e2e.node.Wait.eventually;

import io.sandsweep.e2e.api.Json;
import io.sandsweep.e2e.api.Resource;
import io.sandsweep.e2e.node.Command;
import io.sandsweep.e2e.node.Laptop;
import io.sandsweep.e2e.node.Result;
import io.sandsweep.e2e.node.TestCluster;
import io.sandsweep.e2e.node.TestNode;
import io.sandsweep.e2e.node.TestPod;
import io.sandsweep.e2e.node.Volume;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** {@code kubectl sandsweep clean}, against a controller that observes and has an hour of grace. */
class PluginCleanTest {
  private TestNode node;
  private Laptop laptop;

  @BeforeEach
  void aNodeAndALaptop(TestNode node) {
    this.node = node.option("mode", "observe").option("grace", "1h").option("retention", "1h");
    TestCluster.listAgent(node);
    laptop = new Laptop(node.api());
  }

  @AfterEach
  void close() {
    laptop.close();
  }

  @Test
  void yesAloneNeverEvicts() {
    var pod = node.terminatingPod().csi("data", node.volumeWithCanaries());
    var holder = node.openFileIn(pod.mount("data")).in(ownedBy("DaemonSet", "logging/filebeat"));

    Result unasked =
        laptop.startPlugin("y\ny\n", "clean", pod.name(), "--yes", "--timeout=5s").await();

    assertThat(evictions()).isZero();
    assertThat(unasked).isStuck().prints("still blocked", holder.pidInWords()).logs("--evict");
  }

  @Test
  void evictsAHolderOnceItsBudgetAllowsAndReturnsOnceThePodHasGone() {
    var pod = node.terminatingPod().csi("data", node.volumeWithCanaries());
    var holder = node.openFileIn(pod.mount("data")).in(ownedBy("DaemonSet", "logging/filebeat"));
    node.run("--stuck-after=0s");
    node.awaitEvent("UnmountStuck");

    node.api().protectByABudget("logging", "filebeat", true);
    String next = laptop.plugin("why", pod.name(), "-o", "json").column("next", "command").get(0);
    Command clean = laptop.startPlugin("y\ny\n", Stream.of(next.split(" ", -1)).skip(2).toArray());
    eventually(() -> assertThat(clean.err()).contains("disruption budget"));
    node.api().protectByABudget("logging", "filebeat", false);
    eventually(
        () ->
            assertThat(
                    node.api()
                        .get(Resource.PODS, "logging", "filebeat")
                        .get("metadata")
                        .has("deletionTimestamp"))
                .isTrue());
    holder.exit();
    eventually(() -> assertThat(clean.err()).contains("waiting for the kubelet"));
    assertThat(pod).hasNoMounts();
    assertThat(clean.isAlive()).isTrue();
    pod.forceDelete();

    assertThat(clean.await()).isDone().prints("evicted pod logging/filebeat", "has gone");
  }

  @Test
  void offersToEvictOnlyAPodThatIsReplacedAndThatNoOtherNeeds() {
    var pod = node.terminatingPod().csi("data", node.volumeWithCanaries());

    for (TestPod home :
        List.of(
            ownedBy("ReplicaSet", "apps/scanner"),
            ownedBy("Job", "apps/backup"),
            node.pod("apps/bare").running())) {
      node.openFileIn(pod.mount("data")).in(home);
    }
    node.process("conmon")
        .open(pod.mount("data").resolve(Volume.LOG))
        .in(ownedBy("DaemonSet", "system/runtime"));

    Result plan = laptop.plugin("clean", pod.name(), "--dry-run", "--evict", "-o", "json");

    assertThat(plan.json().get("evictable").toString()).isEqualTo("[\"apps/scanner\"]");
    assertThat(evictions()).isZero();
  }

  @Test
  void doesNotWaitForTheGraceAndSaysWhatStillKeepsThePod() {
    var pod =
        node.terminatingPod()
            .csi("data", node.volumeWithCanaries())
            .edit(
                it -> it.withObject("/metadata").putArray("finalizers").add("example.com/backup"));
    node.run("--stuck-after=0s", "--resync=1s");

    Command clean = laptop.startPlugin("", "clean", pod.name(), "--yes", "-o", "json");
    eventually(() -> assertThat(pod).hasNoMounts());
    // As the kubelet would.
    node.host().exec("rm", "-r", pod.directory());
    pod.finished("Succeeded");

    Result result = clean.await();
    assertThat(result).isStuck();
    assertThat(Json.text(result.json(), "/departure/blocking/0/cause")).isEqualTo("Finalizers");
  }

  @Test
  void aGuardStaysUnlessItsOwnOptionLiftsIt() {
    var inTree = node.pod("shop/db-0").secret("token");
    var bind = inTree.volumeDirectory("iscsi", "pv").bind(node.volumeWithCanaries().directory());
    var mayRun = node.staticPod().secret("token");
    var unsettled = node.pod("shop/db-1").unmountedCsi("data");
    node.run();

    Map.of(inTree, "InTreeBind", mayRun, "MayStillRun", unsettled, "RecordKept")
        .forEach(
            (pod, guard) -> {
              Result guarded = laptop.plugin("clean", pod.name(), "--now", "--yes", "-o", "json");
              assertThat(guarded).isStuck();
              assertThat(guarded.json().get("guards").toString()).isEqualTo("[\"" + guard + "\"]");
            });
    assertThat(bind).isMounted();
    assertThat(mayRun.mount("token")).isMounted();
    assertThat(unsettled.volData("data")).exists();

    for (TestPod pod : List.of(inTree, mayRun, unsettled)) {
      assertThat(laptop.plugin("clean", pod.name(), "--now", "--yes", "--lift-guards"))
          .isDone()
          .prints("lifts these guards");
      assertThat(pod).isRemoved();
    }
  }

  private TestPod ownedBy(String kind, String name) {
    return node.pod(name)
        .running()
        .edit(
            pod ->
                pod.withObject("/metadata")
                    .putArray("ownerReferences")
                    .addObject()
                    .put("apiVersion", "apps/v1")
                    .put("kind", kind)
                    .put("name", "owner")
                    .put("controller", true));
  }

  private long evictions() {
    return node.api().requests().stream()
        .filter(it -> it.resource().equals("pods/eviction"))
        .count();
  }
}
