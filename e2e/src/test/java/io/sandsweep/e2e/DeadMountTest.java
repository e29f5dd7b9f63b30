package io.sandsweep.e2e;

import static io.sandsweep.e2e.node.NodeAssertions.assertThat;
import static org.assertj.core.api.Assertions.assertThat;

import io.sandsweep.e2e.node.Fuse;
import io.sandsweep.e2e.node.Needs;
import io.sandsweep.e2e.node.TestNode;
import io.sandsweep.e2e.node.Wait;
import io.sandsweep.model.Status;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Mounts whose server is dead, or never answers. */
class DeadMountTest {

  /** kubernetes#71584, kubernetes#139535. */
  @Test
  void aMountThatCannotBeStattedIsUnmountedAllTheSame(TestNode node) {
    var pod = node.gonePod();
    for (String errno : List.of("ESTALE", "EIO", "ENOENT")) {
      Fuse.mountAt(pod.unmountedCsi(errno).mount(errno)).failWith(errno);
    }
    Fuse.mountAt(pod.unmountedCsi("dead").mount("dead")).die();
    Fuse.mountAt(pod.unmountedCsi("stopped").mount("stopped")).stop();
    var healthy = Fuse.mountAt(pod.unmountedCsi("healthy").mount("healthy"));
    healthy.point().resolve("dir").bind(node.volumeWithCanaries().directory());

    assertThat(node.clean()).isDone();

    assertThat(pod).isRemoved();
  }

  /** rook#6327. */
  @Test
  void aHungMountStallsNeitherScanNorCleanNorTheRestOfItsPod(TestNode node) {
    var pod = node.gonePod().secret("token");
    Fuse.hang(pod, "data", true);
    Fuse.hang(node.gonePod(), "data", false);

    assertThat(node.scan()).isStuck();
    var result = node.clean("--timeout=6s");

    assertThat(result).isStuck();
    assertThat(result).hasStatus(pod, Status.StepHangs.class);
    assertThat(pod.mount("token")).isNotMounted();
  }

  @Test
  void twentyHungMountsStallNothingElse(TestNode node) throws IOException {
    var pods = Stream.generate(node::gonePod).limit(20).toList();
    var servers = new ArrayList<Fuse>();
    pods.forEach(pod -> servers.add(Fuse.hang(pod, "data", servers.size() % 2 == 1)));
    var controller = node.run("--stuck-after=0s", "--resync=0s");
    var other = node.startingPod().csi("data", node.volumeWithCanaries()).forceDelete();

    controller
        .awaitMetric(20, "sandsweep_hung_calls")
        .awaitMetric(2 * 20, "sandsweep_stuck_unmounts");
    Wait.eventually(() -> assertThat(other).isRemoved());
    assertThat(node.awaitCause("UnmountHangs").note())
        .contains(Fuse.TYPE)
        .doesNotContain(Fuse.SERVER);
    controller.awaitPass();
    assertThat(servers).as("one call in flight for each").allMatch(fuse -> fuse.waiting() == 1);
    try (var threads =
        Files.list(Path.of("/proc/" + controller.command().process().pid() + "/task"))) {
      assertThat(threads.count()).isLessThan(20 + 60);
    }

    servers.get(0).resume();
    Wait.eventually(() -> assertThat(pods.get(0)).isRemoved());

    String address = controller.address();
    assertThat(controller.stop()).isDone();
    assertThat(node.run("--listen=" + address).log()).doesNotContain("waiting for");
  }

  @Test
  void serverThatHangsEveryThreadOfItsPoolHoldsUpNoLocalMount(TestNode node) {
    var first = node.gonePod().unmountedCsi("data");
    var server = Fuse.mountAt(first.mount("data"));
    server.point().resolve("dir").mountTmpfs("1m");
    node.host().exec("mount", "--make-rprivate", server.point());
    node.host()
        .sh(
            """
            for n in $(seq 10 79); do
              point="$1/pods/00000000-0000-4000-8000-0000000000$n/volumes/kubernetes.io~csi/data/mount"
              mkdir -p "$point"
              mount --rbind "$2" "$point"
            done""",
            node.kubeletRoot(),
            server.point());
    server.stop();
    node.run().awaitMetric(68, "sandsweep_hung_calls");

    var other = node.startingPod().csi("data", node.volumeWithCanaries()).forceDelete();

    Wait.eventually(() -> assertThat(other).isRemoved());
  }

  /**
   * kubernetes#114583 had 15 doublings, which -Dsandsweep.doublings=15 runs. The kernel alone then
   * takes about a minute to print the table once.
   */
  @Test
  @Timeout(value = 15, unit = TimeUnit.MINUTES)
  void aStackGoesWithOneCallForEachLayerAndFewReadsOfTheTable(TestNode node) throws IOException {
    Needs.program("python3");
    int doublings = Integer.getInteger("sandsweep.doublings", 11);
    var pod = node.gonePod().unmountedCsi("doubled").unmountedCsi("piled");
    // mount(8) would read the table each time.
    String stack =
        """
        import ctypes, sys
        mount, doubled, piled = ctypes.CDLL(None).mount, sys.argv[1].encode(), sys.argv[2].encode()
        for _ in range(1000): assert mount(b"layer", piled, b"tmpfs", 0, None) == 0
        for _ in range(int(sys.argv[3])): assert mount(doubled, doubled, None, 4096, None) == 0
        """;
    node.host().exec("python3", "-c", stack, pod.mount("doubled"), pod.mount("piled"), doublings);

    var controller = node.startController();

    Awaitility.await()
        .atMost(Duration.ofMinutes(doublings > 11 ? 10 : 1))
        .until(() -> !pod.directory().exists());
    assertThat(pod).isRemoved();
    // The doubled layers are peers, so the first unmount takes the others along.
    assertThat(controller.metrics().value("sandsweep_attempts_total", "step=unmount"))
        .isEqualTo(1000 + 1);
    String read =
        Files.readAllLines(Path.of("/proc/" + controller.command().process().pid() + "/io")).get(0);
    long table = 250L * (1000 + (1 << doublings));
    assertThat(Long.parseLong(read.substring("rchar: ".length())))
        .isLessThan(50 * table + (30 << 20));
  }
}
