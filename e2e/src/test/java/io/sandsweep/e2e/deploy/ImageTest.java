package io.sandsweep.e2e.deploy;

import static io.sandsweep.e2e.node.NodeAssertions.assertThat;
import static io.sandsweep.e2e.node.Wait.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.sandsweep.e2e.node.Controller;
import io.sandsweep.e2e.node.CsiDriver;
import io.sandsweep.e2e.node.Staging;
import io.sandsweep.e2e.node.TestNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The image's tree as the chart starts it, beside a host that has no JDK and no sandsweep. */
class ImageTest {
  private static Image image;

  @BeforeAll
  static void assemble(@TempDir Path directory) throws IOException {
    image = Image.assemble(directory.toRealPath());
  }

  /** MESOS-7366 and kubernetes#129550, from a pod. */
  @Test
  void cleansTheHostFromAReadOnlyRootAndNeverHoldsAPodsMount(TestNode node) throws Exception {
    var live = node.runningPod().csi("data", node.volumeWithCanaries());
    node.process("app").in(live.withCgroups());
    var busy = node.gonePod().csi("data", node.volumeWithCanaries());
    var holder = node.openFileIn(busy.mount("data"));

    var driver = CsiDriver.start(node);
    var staging = Staging.mount(node, "vol-7");
    String values = "mode=clean,grace=0s,retention=0s,stuckAfter=1s,allow={unpublish}";

    try (var pod = new ChartPod(node, image, values)) {
      assertThat(pod.exec("sh", "-c", ": >/tmp/probe").err()).contains("Read-only file system");
      var helmTest = pod.startHelmTest();
      var controller = pod.start();
      String podsMounts = pod.mountTable();
      assertThat(helmTest.await()).isDone().prints("No check failed on node-1");

      assertThat(node.awaitEvent("UnmountStuck").note()).contains(holder.command());
      controller.awaitMetric(1, "sandsweep_stuck_unmounts");
      assertThat(busy.mount("data")).isMounted();
      holder.exit();
      eventually(() -> assertThat(busy).isRemoved());
      assertThat(driver.calls(CsiDriver.UNPUBLISH))
          .containsExactly(busy.handle("data") + " " + busy.mount("data"));

      node.editNode(object -> object.withObject("/spec").put("unschedulable", true));
      assertThat(pod.exec("sandsweep", "release", "vol-7")).isDone();
      assertThat(staging).isNotMounted();

      var terminating = node.startingPod().running().csi("data", node.volumeWithCanaries());
      assertThat(pod.mountTable()).isEqualTo(podsMounts).doesNotContain("kubelet");
      terminating.terminating();
      eventually(() -> assertThat(terminating).hasNoMounts());

      assertThat(terminating.volData("data")).exists();
      assertThat(live.mount("data")).isMounted();
      assertThat(Files.readString(proc(controller, "mountinfo"))).doesNotContain("kubelet");
      assertThat(node.stateDir().list()).as("the state, on the host").isNotEmpty();
      assertMapsOnlyTheImage(controller);
      assertThat(controller.stop().err()).doesNotContain("Exception", "NoClassDefFound");
    }
  }

  @Test
  void commandsUnderExecSeeWhatTheObservingControllerSees(TestNode node) throws Exception {
    var gone = node.gonePod().csi("data", node.volumeWithCanaries());
    var holder = node.openFileIn(gone.mount("data"));

    try (var pod = new ChartPod(node, image, "stuckAfter=1s")) {
      pod.start().awaitMetric(1, "sandsweep_mode", "mode=observe");

      assertThat(pod.exec("sandsweep", "scan", "-o", "json"))
          .isStuck()
          .hasStanding(gone, "gone")
          .names(holder);
      assertThat(pod.exec("sandsweep", "why", gone.mount("data"), "-o", "json"))
          .isStuck()
          .names(holder, "file");
      holder.exit();

      assertThat(pod.exec("sandsweep", "clean", gone.id(), "--now", "--timeout=1s"))
          .isStuck()
          .logs("the mode is observe");
      assertThat(gone.mount("data")).as("the pod's mode is observe").isMounted();

      assertThat(pod.exec("sandsweep", "clean", gone.id(), "--now", "--mode", "clean")).isDone();
      assertThat(gone).isRemoved();
      assertThat(pod.exec("sandsweep", "history")).isDone().prints("unmount");
    }
  }

  @Test
  void kubeletWithMountsOfItsOwnMeansUnknownUntilItsNamespaceIsPinned(TestNode node)
      throws Exception {
    var gone = node.gonePod().unmountedCsi("data");
    var volume = node.volumeWithCanaries();
    var kubelet =
        node.process("kubelet").inPrivateNamespace().bind(volume.directory(), gone.mount("data"));

    try (var pod = new ChartPod(node, image, "mode=clean,grace=0s,retention=0s")) {
      assertThat(pod.exec("sandsweep", "clean", "-o", "json"))
          .cannotKnow("kubelet")
          .changedNothing();
      assertThat(gone.volData("data")).exists();

      // OpenShift binds the namespace there, and a link opens as the same file.
      node.host().sh("mkdir /run/kubens; ln -s /proc/$1/ns/mnt /run/kubens/mnt", kubelet.pid());

      assertThat(pod.exec("sandsweep", "clean", "-o", "json")).isDone().prints("unmount");
      assertThat(gone).isRemoved();
    }
  }

  /** A library loaded from the host would have the same path, but not the image's inode. */
  private static void assertMapsOnlyTheImage(Controller controller) throws IOException {
    List<String[]> files =
        Files.readAllLines(proc(controller, "maps")).stream()
            .map(row -> row.split(" +", 6))
            .filter(fields -> fields.length == 6 && fields[5].startsWith("/"))
            .toList();

    assertThat(files)
        .anyMatch(fields -> fields[5].contains("libjffi"))
        .anyMatch(fields -> fields[5].endsWith("/opt/sandsweep/lib/classes.jsa"));
    for (String[] fields : files) {
      assertThat(Files.getAttribute(Path.of(image.root() + fields[5]), "unix:ino"))
          .as(fields[5])
          .hasToString(fields[4]);
    }
  }

  private static Path proc(Controller controller, String file) {
    return Path.of("/proc/" + controller.command().process().pid(), file);
  }
}
