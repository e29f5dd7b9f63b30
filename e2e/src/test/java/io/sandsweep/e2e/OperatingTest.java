package io.sandsweep.e2e;

import static io.sandsweep.e2e.api.Json.text;
import static io.sandsweep.e2e.node.NodeAssertions.assertThat;
import static io.sandsweep.e2e.node.Wait.eventually;

import io.sandsweep.e2e.node.Holder;
import io.sandsweep.e2e.node.Laptop;
import io.sandsweep.e2e.node.Needs;
import io.sandsweep.e2e.node.Result;
import io.sandsweep.e2e.node.TestCluster;
import io.sandsweep.e2e.node.TestNode;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/**
 * {@code doctor}, {@code bundle} and {@code status} through the real kubectl. On node-1 one process
 * holds two pods' volumes. node-2 cleans, and has files in quarantine. node-3 has a wrong cgroup
 * root and a misspelt mode label. node-4 is down.
 */
class OperatingTest {
  private static TestCluster cluster;
  private static Holder holder;

  @BeforeAll
  static void start() {
    Needs.that(Laptop.hasKubectl(), "kubectl, which `make tools` installs");
    cluster = new TestCluster();
    for (int number = 1; number <= 3; number++) {
      TestNode node = cluster.node(number).option("mode", "observe");
      var app = node.pod("apps/web-" + number).running().withCgroups();
      node.process("web").in(app);
      if (number == 3) {
        node.option("cgroup-root", app.containerCgroups().get(0));
      }
    }
    TestNode first = cluster.node(1);
    var db = first.pod("shop/db").terminating().csi("data", first.volumeWithCanaries());
    var queue = first.pod("mail/queue").terminating().csi("data", first.volumeWithCanaries());
    holder =
        first
            .openFileIn(db.mount("data"))
            .cd(queue.mount("data"))
            .in(first.pod("logging/filebeat").running().withCgroups());
    cluster.node(2).pod("shop/cache").unmountedCsi("data").mount("data").resolve("lost").write("x");
    label(2, "clean");
    label(3, "claen");
    var controllers = cluster.run("--stuck-after=1s");
    cluster.addDownNode("node-4");
    controllers.get(1).awaitMetric(1, "sandsweep_quarantine_entries");
    eventually(
        () ->
            assertThat(cluster.api().events("UnmountStuck"))
                .filteredOn(it -> it.note().contains("filebeat"))
                .hasSize(2));
  }

  @AfterAll
  static void stop() {
    if (cluster != null) {
      cluster.close();
    }
  }

  @Test
  void doctorNamesTheNodesThatFailAndThoseThatDoNotAnswer() {
    Result all = sandsweep("doctor");
    assertThat(all)
        .exitedWith(3)
        .prints(
            "On node-3.",
            "Set cgroupRoot",
            "claen",
            "2 of 4 nodes passed, 1 failed, and 1 did not answer")
        .logs("no answer from node-4");

    Result one = sandsweep("doctor", "--node=node-3", "-o", "json");
    assertThat(one).exitedWith(1);
    assertThat(one.column("nodes", "node")).containsExactly("node-3");

    assertThat(sandsweep("doctor", "--context=viewer"))
        .exitedWith(3)
        .prints("0 of 4 nodes passed")
        .logs("node-1, node-2, node-3", "may not exec");
  }

  @Test
  void bundleIsWrittenOnTheLaptop() {
    var archive = cluster.laptop().path("db.tar.gz");

    assertThat(sandsweep("bundle", "db", "--context=viewer", "--file", archive))
        .exitedWith(3)
        .logs("node-1", "may not exec");
    assertThat(archive).doesNotExist();

    assertThat(sandsweep("bundle", "-n", "shop", "db", "--file", archive)).isDone();
    assertThat(cluster.laptop().host().exec("tar", "-xzOf", archive))
        .contains("shop/db on node node-1", "Holder, pid " + holder.pid(), "image: app:1")
        .doesNotContain("mail/queue");

    assertThat(sandsweep("bundle", "shop/elsewhere")).exitedWith(3).logs("no answer from node-4");

    Result gone = sandsweep("bundle", "shop/cache", "--node=node-2", "-o", "json");
    assertThat(gone).isDone();
    assertThat(text(gone.json(), "/node")).isEqualTo("node-2");
    assertThat(gone.column("journal", "step")).contains("quarantine");
  }

  @Test
  void statusGroupsByHolderFiltersAndShowsEachNode() {
    Result all = sandsweep("status");
    assertThat(all)
        .isStuck()
        .prints(
            "These 2 share one holder: filebeat (" + holder.pidInWords(),
            "\"claen\", which is neither")
        .logs("no answer from node-4");
    assertThat(all.out())
        .containsPattern("node-1 +observe +empty")
        .containsPattern("node-2 +clean +1 entry")
        .containsPattern("node-3 +observe +empty")
        .containsPattern("node-4 +unknown +unknown");

    Result viewer = sandsweep("status", "--context=viewer", "-n", "mail", "-o", "json");
    assertThat(viewer).isStuck().logs("may not exec");
    assertThat(viewer.column("findings", "sandbox")).containsExactly("mail/queue");
    assertThat(viewer.column("findings", "command"))
        .containsExactly("kubectl sandsweep why -n mail queue --context viewer");
    assertThat(viewer.column("unanswered", "node")).containsExactly("node-1");

    assertThat(sandsweep("status", "--node=node-2", "--api-only"))
        .isDone()
        .prints("clean", "unknown", "Nothing is stuck on 1 node");
  }

  /** Three nodes share this machine, which may be busy with other tests. */
  private static Result sandsweep(Object... arguments) {
    return cluster.sandsweep(
        Stream.concat(Stream.of(arguments), Stream.of("--request-timeout=2m")).toArray());
  }

  private static void label(int node, String mode) {
    cluster
        .node(node)
        .editNode(it -> it.withObject("/metadata/labels").put("sandsweep/mode", mode));
  }
}
