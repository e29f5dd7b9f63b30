package io.sandsweep.e2e;

import static io.sandsweep.e2e.node.CsiDriver.GET_INFO;
import static io.sandsweep.e2e.node.CsiDriver.UNPUBLISH;
import static io.sandsweep.e2e.node.NodeAssertions.assertThat;
import static io.sandsweep.e2e.node.Wait.eventually;

import io.sandsweep.e2e.node.CsiDriver;
import io.sandsweep.e2e.node.TestNode;
import io.sandsweep.e2e.node.Volume;
import io.sandsweep.model.text.VerdictText;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** {@code --allow unpublish}, against a driver on another implementation of gRPC. */
class UnpublishTest {
  @Test
  void driverIsAskedAfterTheQuarantineAndAgainWhileItIsBusy(TestNode node) {
    var driver =
        CsiDriver.startAs(node, "any-name.sock")
            .answers(UNPUBLISH, "ABORTED an operation is pending", "OK");
    var link = node.path("root-dir").symlinkTo(node.kubeletRoot());
    var pod = node.gonePod().unmountedCsi("data");
    var stranded = Volume.plantIn(pod.mount("data"));
    pod.mount("data").bind(node.volumeWithCanaries().directory());
    var listed = node.terminatingPod().unmountedCsi("data");
    node.option("kubelet-root", link).option("allow", "unpublish");

    assertThat(node.clean("--dry-run")).prints("\"unpublish\"");
    assertThat(driver.calls(GET_INFO)).isEmpty();
    assertThat(node.clean()).isDone();

    assertThat(pod).isRemoved();
    assertThat(listed.volData("data")).exists();
    String asTheKubeletSpellsIt =
        pod.handle("data")
            + " "
            + link.resolve("pods/" + pod.id() + "/volumes/kubernetes.io~csi/data/mount");
    assertThat(driver.calls(UNPUBLISH)).containsExactly(asTheKubeletSpellsIt, asTheKubeletSpellsIt);
    assertThat(node.json("history").column("entries", "step"))
        .containsSubsequence("unmount", "quarantine", "unpublish", "remove_directory");
    var table = node.host().exec("find", node.kubeletRoot(), "-name", "table.db").strip();
    assertThat(stranded).isIntactIn(node.host().path(table).parent());
  }

  @Test
  void driverThatHangsOrFailsKeepsOnlyItsRecordAndIsQuotedInTheWarning(TestNode node) {
    var driver = CsiDriver.start(node).answers(UNPUBLISH, "HANG");
    var pod = node.gonePod().emptyDir("cache").unmountedCsi("data");
    var controller = node.run("--allow=unpublish", "--resync=250ms");
    eventually(() -> assertThat(driver.calls(UNPUBLISH)).hasSize(1));

    var other = node.startingPod().secret("token").forceDelete();
    eventually(() -> assertThat(other).isRemoved());
    assertThat(pod.mount("cache")).doesNotExist();

    driver.answers(UNPUBLISH, "NOT_FOUND no such \u001b[2Jvolume" + "!".repeat(20_000));
    assertThat(node.awaitEvent("TeardownFailed").note())
        .contains(TestNode.DRIVER, "NOT_FOUND: no such \\x1b[2Jvolume", "!...");
    controller.awaitPass();
    assertThat(driver.calls(UNPUBLISH)).as("it backs off").hasSize(1);
    assertThat(pod.volData("data")).exists();
    assertThat(node.api().events("Resolved")).isEmpty();

    driver.answers(UNPUBLISH, "OK");
    assertThat(node.clean("--allow=unpublish")).isDone();
    assertThat(pod).isRemoved();
    node.awaitEvent("Escalated");
  }

  @Test
  void driverThatHangsTakesOnlyItsShareOfTheThreads(TestNode node) {
    var driver = CsiDriver.start(node).answers(UNPUBLISH, "HANG");
    var pods = Stream.generate(() -> node.gonePod().unmountedCsi("data")).limit(9).toList();

    var controller = node.run("--allow=unpublish");
    eventually(() -> assertThat(controller.log()).contains("has yet to answer 8 calls"));
    eventually(() -> assertThat(driver.calls(UNPUBLISH)).hasSize(8));

    driver.answers(UNPUBLISH, "OK");
    eventually(() -> pods.forEach(pod -> assertThat(pod).isRemoved()));
  }

  @Test
  void silentOrDeadDriverKeepsTheRecordUntilTheOperatorGivesUp(TestNode node) {
    var driver = CsiDriver.start(node).answers(UNPUBLISH, "HANG");
    var pod = node.gonePod().unmountedCsi("data");
    node.option("allow", "unpublish")
        .variable(
            "SANDSWEEP_JAVA_OPTS",
            node.variables().get("SANDSWEEP_JAVA_OPTS") + " -Dsandsweep.csiTimeoutSeconds=1");

    assertThat(node.clean()).isStuck().prints("DEADLINE_EXCEEDED");
    driver.crash();
    assertThat(node.clean()).isStuck().prints("Connection refused", "-reg.sock");
    assertThat(pod.volData("data")).exists();

    assertThat(node.clean(pod.id(), "--now", "--allow=none")).isDone();
    assertThat(pod).isRemoved();
  }

  @Test
  void nothingIsAskedForAPodThatReturnsOrATargetThatFillsAtTheLastMoment(TestNode node) {
    var driver = CsiDriver.start(node).answers(GET_INFO, "HANG");
    var returning = node.gonePod().unmountedCsi("data");
    var filling = node.gonePod().unmountedCsi("data");
    var mounted = node.gonePod().unmountedCsi("data");
    var controller = node.run("--allow=unpublish", "--resync=250ms");
    eventually(() -> assertThat(driver.calls(GET_INFO)).hasSize(3));

    node.volumeWithCanaries(filling.mount("data"));
    node.openFileIn(mounted.mount("data").bind(node.volumeWithCanaries().directory()));
    returning.running();
    eventually(
        () -> assertThat(controller.log()).contains("wanted: " + VerdictText.podPhase("Running")));
    driver.answers(GET_INFO, "OK");

    eventually(() -> assertThat(controller.log()).contains("ENOTEMPTY"));
    controller.awaitPass();
    assertThat(driver.calls(UNPUBLISH)).isEmpty();
  }
}
