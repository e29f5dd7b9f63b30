package io.sandsweep.e2e;

import static io.sandsweep.e2e.node.NodeAssertions.assertThat;

import io.sandsweep.e2e.api.Json;
import io.sandsweep.e2e.api.Resource;
import io.sandsweep.e2e.node.Needs;
import io.sandsweep.e2e.node.Python;
import io.sandsweep.e2e.node.TestNode;
import io.sandsweep.e2e.node.Wait;
import io.sandsweep.e2e.node.Workshop;
import java.time.Duration;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.node.ObjectNode;

/** Past a limit there is a refusal, within the launcher's heap. */
class LimitsTest {
  @Test
  void oversizedSandboxIsRefusedAloneAndAWideTreeIsNoLimit(TestNode node) {
    Workshop workshop = inMemory(node);
    var listing = node.gonePod();
    workshop.files(listing.directory().resolve("f"), 50_001);
    var parts = node.gonePod();
    workshop.files(parts.directory().resolve("f"), 5_001);
    var deep = node.gonePod().emptyDir("cache");
    workshop.nest(deep.mount("cache"), "d", 31_000);
    var wide = node.gonePod().emptyDir("cache");
    workshop.directories(
        wide.mount("cache").resolve("d/".repeat(40)).mkdirs().resolve("d"), 31_000);
    var metadata = node.gonePod().unmountedCsi("data");
    metadata.volData("data").write(metadata.volData("data").read() + " ".repeat(16 << 10));

    var controller = node.run();
    controller.awaitMetric(2, "sandsweep_removed_sandboxes_total");
    node.awaitEvent("TeardownFailed");
    var clean = node.clean("--timeout=1s");

    assertThat(clean).isStuck();
    assertThat(clean.status(listing)).contains("more than 50000 entries");
    assertThat(clean.status(parts)).contains("more than 5000 volumes");
    assertThat(controller.log()).contains("more levels]", "ENAMETOOLONG");
    assertThat(wide).isRemoved();
    assertThat(metadata).isRemoved();
    controller.awaitMetric(1, "sandsweep_quarantine_entries");
  }

  @Test
  void tooManySandboxesMakeEverythingUnknown(TestNode node) {
    Workshop workshop = inMemory(node);
    var pod = node.gonePod();

    workshop.directories(node.kubeletRoot().resolve("pods/p"), 10_000);
    assertThat(node.clean()).cannotKnow("more than 10000 sandboxes");
    assertThat(pod.directory()).exists();
  }

  /** 12 mounts that are doubled 13 times make 98,304, of the 100,000 that the kernel allows. */
  @Test
  void nodeWithAsManyMountsAsTheKernelAllowsIsServed(TestNode node) {
    String most = node.host().exec("cat", "/proc/sys/fs/mount-max").strip();
    Needs.that(Integer.parseInt(most) >= 100_000, "the kernel's default fs.mount-max");
    var pod = node.gonePod().csi("data", node.volumeWithCanaries());
    var leak = node.runningPod().emptyDir("cache").mount("cache").resolve("leak").mountTmpfs("1m");
    node.host().exec("mount", "--make-private", leak);
    Python.run(
        node.process("leaker"),
        leak,
        """
        RECURSIVE_BIND = 0x5000
        for n in range(11 + 13):
            target = f'{path}/volume-{n}'.encode()
            os.mkdir(target)
            assert libc.mount(path.encode(), target, b'tmpfs', RECURSIVE_BIND * (n >= 11), None) == 0""");

    var result = node.start("clean", "--timeout=2m").await(Duration.ofMinutes(3));

    assertThat(result).isDone();
    assertThat(pod.directory()).doesNotExist();
    assertThat(node.host().mountTable()).hasSizeGreaterThan(98_304);
  }

  @Test
  void podsOfAnySizeAreRead(TestNode node) {
    var pod = node.gonePod();
    String annotation = "x".repeat(250_000);
    for (int i = 0; i < 80; i++) {
      list(node, "large-" + i, meta -> meta.putObject("annotations").put("a", annotation));
    }
    assertThat(node.scan()).hasStanding(pod, "gone");

    list(node, "huge", meta -> meta.putObject("annotations").put("a", annotation.repeat(70)));
    assertThat(node.scan()).hasStanding(pod, "gone");

    list(
        node,
        "huge",
        meta -> {
          var finalizers = meta.putArray("finalizers");
          for (int i = 0; i < 600_000; i++) {
            finalizers.add("a");
          }
        });
    assertThat(node.scan()).hasStanding(pod, "gone");
  }

  @Test
  void watchListsFromTheServersCacheAndInPagesOnlyWhenItMust(TestNode node) {
    node.run().stop();
    assertThat(node.api().requests())
        .filteredOn(request -> request.verb().equals("list") && request.resource().equals("pods"))
        .extracting(request -> request.query().get("resourceVersion"))
        .containsExactly("0", null);

    var pod = node.startingPod();
    String annotation = "x".repeat(250_000);
    for (int i = 0; i < 80; i++) {
      list(node, "large-" + i, meta -> meta.putObject("annotations").put("a", annotation));
    }
    node.run("--resync=1h");
    Wait.eventually(() -> assertThat(node.api().openWatches()).isEqualTo(2));
    pod.forceDelete();
    Wait.eventually(() -> assertThat(pod).isRemoved());
  }

  private static void list(TestNode node, String name, Consumer<ObjectNode> metadata) {
    ObjectNode pod = Json.object();
    metadata.accept(
        pod.putObject("metadata").put("namespace", "a").put("name", name).put("uid", name));
    pod.putObject("spec").put("nodeName", TestNode.NAME);
    node.api().put(Resource.PODS, pod);
  }

  private static Workshop inMemory(TestNode node) {
    // The limits follow the heap, and smaller ones are quicker to reach.
    node.variable("SANDSWEEP_JAVA_OPTS", node.variables().get("SANDSWEEP_JAVA_OPTS") + " -Xmx128m");
    node.kubeletRoot().mountTmpfs("64m").resolve("pods").mkdirs();
    return new Workshop(node.host());
  }
}
