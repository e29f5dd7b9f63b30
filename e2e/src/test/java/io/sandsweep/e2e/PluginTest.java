package io.sandsweep.e2e;

import static io.sandsweep.e2e.api.Json.text;
import static io.sandsweep.e2e.node.NodeAssertions.assertThat;
import static io.sandsweep.e2e.node.Wait.eventually;

import io.sandsweep.e2e.api.Json;
import io.sandsweep.e2e.api.Request;
import io.sandsweep.e2e.api.Resource;
import io.sandsweep.e2e.node.CsiDriver;
import io.sandsweep.e2e.node.Laptop;
import io.sandsweep.e2e.node.Needs;
import io.sandsweep.e2e.node.NodePath;
import io.sandsweep.e2e.node.Result;
import io.sandsweep.e2e.node.Staging;
import io.sandsweep.e2e.node.TestCluster;
import io.sandsweep.e2e.node.TestNode;
import io.sandsweep.e2e.node.Volume;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** {@code kubectl sandsweep}, against three controllers that observe and a node that is down. */
class PluginTest {
  private static final String DOWN = "no answer from node-4: the API server could not exec";
  private static final String FORBIDDEN = "you may not exec into its sandsweep pod";

  private static TestCluster cluster;

  @BeforeAll
  static void start() {
    Needs.that(Laptop.hasKubectl(), "kubectl, which `make tools` installs");
    cluster = new TestCluster();
    cluster.addDownNode("node-4");
    for (int number = 1; number <= 3; number++) {
      cluster.node(number).option("mode", "observe");
    }
    cluster.run("--stuck-after=500ms", "--resync=1s");
  }

  @AfterAll
  static void stop() {
    if (cluster != null) {
      cluster.close();
    }
  }

  @Test
  void whyFollowsAWaitingPodToTheHolderAndCleanFinishesTheTeardown() {
    TestNode old = cluster.node(1);
    var stuck = old.pod("shop/db-0").terminating().csi("pvc-3f9a", old.volumeWithCanaries());
    var holder = old.openFileIn(stuck.mount("pvc-3f9a"));
    addClaim("data", "pvc-3f9a", stuck.handle("pvc-3f9a"));
    old.volumesInUse(stuck.handle("pvc-3f9a"));
    waitingPod("shop/db-1", "data");
    eventually(
        () ->
            assertThat(cluster.api().events("UnmountStuck"))
                .anyMatch(
                    it -> it.regarding().equals("Pod/db-0") && it.note().contains("filebeat")));

    assertThat(cluster.laptop().kubectl("events", "-n", "shop", "--for", "pod/db-0"))
        .isDone()
        .prints("Warning", "UnmountStuck", "Pod/db-0", "filebeat");
    int before = cluster.api().requests().size();
    Result why = cluster.sandsweep("why", "-n", "shop", "db-1");
    assertThat(why).isStuck();
    assertThat(why.out())
        .containsSubsequence(
            "shop/db-1 is Pending on node-2",
            "claim shop/data (pvc-3f9a), which is still attached to node-1",
            "UnmountStuck: pod shop/db-0 on node-1",
            "filebeat (" + holder.pidInWords(),
            "claim shop/data",
            "$ kill " + holder.pid())
        .containsOnlyOnce("$ ");
    assertThat(execsSince(before)).containsExactly("sandsweep-node-2", "sandsweep-node-1");

    Result claim = cluster.sandsweep("why", "pvc/data", "-n", "shop", "-o", "json");
    assertThat(claim).isStuck().names(holder);
    assertThat(claim.column("nodes", "node")).containsExactly("node-1");
    assertThat(cluster.sandsweep("why", "node/node-1", "--context", "operator"))
        .isStuck()
        .prints("claim shop/data", "filebeat");
    for (String reader : List.of("viewer", "owner")) {
      Result fromEvents = cluster.sandsweep("why", "db-0", "--context", reader, "-o", "json");
      assertThat(fromEvents).isStuck().logs("no answer from node-1: you may not");
      assertThat(fromEvents.column("events", "cause")).containsExactly("HeldMount");
    }
    assertThat(cluster.sandsweep("status", "-n", "shop", "--pod=db-0", "--context=owner"))
        .isStuck()
        .prints("shop/db-0", "filebeat (" + holder.pidInWords());

    holder.exit();
    assertThat(cluster.sandsweep("clean", "db-0", "--yes", "--context", "viewer"))
        .exitedWith(3)
        .logs(FORBIDDEN);
    assertThat(cluster.laptop().typing("\n", "sandsweep", "clean", "shop/db-0"))
        .isStuck()
        .prints("unmount " + stuck.mount("pvc-3f9a"))
        .logs("Tear down pod shop/db-0 on node-1? [y/N]", "nothing was changed");
    assertThat(stuck.mount("pvc-3f9a")).isMounted();
    assertThat(cluster.laptop().typing("y\n", "sandsweep", "clean", "shop/db-0", "--wait=false"))
        .isDone();
    assertThat(stuck).hasNoMounts();
  }

  @Test
  void whyNamesTheOldNodeWhenThatIsDown() {
    addClaim("logs", "pvc-77aa", "vol-77");
    cluster
        .api()
        .edit(
            Resource.NODES,
            "",
            "node-4",
            node ->
                node.withObject("/status")
                    .putArray("volumesAttached")
                    .addObject()
                    .put("name", "kubernetes.io/csi/" + TestNode.DRIVER + "^vol-77"));
    waitingPod("shop/search-0", "logs");

    assertThat(cluster.sandsweep("why", "shop/search-0"))
        .exitedWith(3)
        .prints("still attached to node-4", "$ kubectl describe node node-4")
        .logs(DOWN);
    assertThat(cluster.sandsweep("clean", "shop/search-0", "--node=node-4", "--yes"))
        .exitedWith(3)
        .logs(DOWN);
  }

  @Test
  void keepFindsTheOldSandboxAndNotItsLiveSuccessor() {
    TestNode node = cluster.node(3);
    var gone = node.pod("shop/web-0").secret("token");
    cluster.node(2).pod("shop/web-0").running();
    eventually(() -> assertThat(node.scan("--from-controller", "--sandbox", gone.id())).isStuck());

    assertThat(cluster.sandsweep("keep", "web-0", "--node=node-3", "--yes", "--context=viewer"))
        .exitedWith(3)
        .logs(FORBIDDEN);

    Result keep = cluster.sandsweep("keep", "-n", "shop", "web-0", "--yes", "-o", "json");

    assertThat(keep).exitedWith(3).logs(DOWN);
    assertThat(keep.column("result", "id")).containsExactly(gone.id());
    assertThat(keep.column("unanswered", "node")).containsExactly("node-4");
    assertThat(node.json("history").column("entries", "step")).contains("keep");
    assertThat(cluster.sandsweep("clean", "shop/web-0", "--node", "node-2", "--yes"))
        .isStuck()
        .prints("no step that sandsweep may take");
    assertThat(cluster.sandsweep("keep", "shop/web-0", "--undo", "--node=node-3", "--yes"))
        .isDone()
        .prints("shop/web-0 is not kept");
  }

  @Test
  void releaseFindsTheNodeThatStillStagesAClaim() {
    TestNode node = cluster.node(3);
    var driver = CsiDriver.start(node);
    var staging = Staging.mount(node, "vol-7");
    addClaim("forgotten", "pvc-0007", "vol-7");
    eventually(() -> assertThat(cluster.api().events("OrphanedStaging")).isNotEmpty());

    assertThat(cluster.sandsweep("why", "-n", "shop", "pvc/forgotten"))
        .exitedWith(3)
        .prints("OrphanedStaging", "$ kubectl sandsweep release --node node-3 vol-7")
        .logs(DOWN);
    assertThat(cluster.sandsweep("release", "pv/pvc-0007", "--node", "node-3", "--yes"))
        .isStuck()
        .prints("is left alone", "not cordoned");
    node.editNode(object -> object.withObject("/spec").put("unschedulable", true));
    assertThat(cluster.sandsweep("release", "--node", "node-3", "vol-7"))
        .isStuck()
        .prints("would be unstaged from " + staging);
    assertThat(
            cluster.sandsweep(
                "release", "pv/pvc-0007", "--node=node-3", "--yes", "--context=viewer"))
        .exitedWith(3)
        .logs(FORBIDDEN);
    assertThat(driver.calls(CsiDriver.UNSTAGE)).isEmpty();

    assertThat(cluster.sandsweep("release", "-n", "shop", "pvc/forgotten", "--yes"))
        .exitedWith(3)
        .prints("On node-3, claim shop/forgotten (vol-7) is unstaged")
        .logs(DOWN);
    assertThat(staging).isNotMounted();
  }

  @Test
  @Timeout(value = 6, unit = TimeUnit.MINUTES) // It starts some thirty JVMs.
  void quarantinedFilesComeBackWithChecksums() {
    TestNode node = cluster.node(2);
    var pod = node.pod("bank/ledger-0").unmountedCsi("data");
    var stranded = Volume.plantIn(pod.mount("data"));
    pod.mount("data").resolve("odd\\\nname").write("x".repeat(100_000));
    assertThat(node.clean(pod.name(), "--mode=clean")).isDone();
    Laptop laptop = cluster.laptop();

    Result list = cluster.sandsweep("quarantine", "list", "-o", "json");
    assertThat(list).exitedWith(3).logs(DOWN);
    assertThat(list.column("entries", "node")).containsExactly("node-2");
    assertThat(cluster.sandsweep("quarantine", "list", "--context=viewer"))
        .exitedWith(3)
        .logs("no answer from node-1, node-2, node-3, node-4: " + FORBIDDEN);
    String entry = text(list.items("entries").get(0), "/entry");

    assertThat(
            cluster.sandsweep("quarantine", "export", entry, "--node=node-2", "--context=viewer"))
        .exitedWith(3)
        .logs(FORBIDDEN);
    assertThat(laptop.path(entry + ".tar")).doesNotExist();
    assertThat(cluster.sandsweep("quarantine", "export", entry, "--node=node-2", "--to=saved.tar"))
        .isDone()
        .prints("Saved 5 files from node-2");
    String checked =
        laptop
            .host()
            .sh(
                "cd \"$1\"; tar -xf ../saved.tar; sha256sum --strict -c ../saved.tar.sha256sums",
                laptop.path("files").mkdirs());
    assertThat(checked.lines().filter(line -> line.endsWith(": OK"))).hasSize(5);
    assertThat(stranded).isIntactIn(laptop.path("files"));
    assertThat(cluster.sandsweep("quarantine", "export", entry, "--to=saved.tar"))
        .isRefused("saved.tar exists");

    NodePath home = node.path("restored");
    assertThat(cluster.sandsweep("quarantine", "restore", entry, "--node=node-2", "--to", home))
        .isStuck();
    assertThat(home).doesNotExist();
    assertThat(
            cluster.sandsweep("quarantine", "restore", entry, "--node=node-2", "--to", home, "-y"))
        .isDone();
    assertThat(stranded).isIntactIn(home);

    assertThat(cluster.sandsweep("quarantine", "purge", "--all", "--node=node-2"))
        .isStuck()
        .prints(entry)
        .logs("for good?");
    assertThat(cluster.sandsweep("quarantine", "purge", "--older-than=1d", "--node=node-2", "-y"))
        .isDone();
    assertThat(node.json("quarantine", "list").items("entries")).hasSize(1);
    assertThat(laptop.typing("y\n", "sandsweep", "quarantine", "purge", entry, "--node=node-2"))
        .isDone();
    assertThat(node.json("quarantine", "list").items("entries")).isEmpty();

    Result history = cluster.sandsweep("history", "-n", "bank", "-o", "json");
    assertThat(history.column("entries", "step")).containsSubsequence("quarantine", "purge");
    assertThat(history.column("entries", "node")).containsOnly("node-2");
    assertThat(history.column("entries", "name")).containsOnly(pod.name());
  }

  private static List<String> execsSince(int skipped) {
    return cluster.api().requests().stream()
        .skip(skipped)
        .filter(request -> request.resource().equals("pods/exec"))
        .map(Request::name)
        .toList();
  }

  private static void waitingPod(String name, String claim) {
    cluster
        .node(2)
        .pod(name)
        .starting()
        .edit(
            pod ->
                pod.withObject("/spec")
                    .putArray("volumes")
                    .addObject()
                    .put("name", "data")
                    .putObject("persistentVolumeClaim")
                    .put("claimName", claim));
  }

  private static void addClaim(String claim, String volume, String handle) {
    String claimJson =
        """
        {"metadata": {"namespace": "shop", "name": "%s"}, "spec": {"volumeName": "%s"}}
        """;
    String volumeJson =
        """
        {"metadata": {"name": "%s"},
         "spec": {"accessModes": ["ReadWriteOnce"], "claimRef": {"namespace": "shop", "name": "%s"},
                  "csi": {"driver": "%s", "volumeHandle": "%s"}}}
        """;
    cluster.api().put(Resource.CLAIMS, Json.object(claimJson.formatted(claim, volume)));
    cluster
        .api()
        .put(
            Resource.VOLUMES,
            Json.object(volumeJson.formatted(volume, claim, TestNode.DRIVER, handle)));
  }
}
