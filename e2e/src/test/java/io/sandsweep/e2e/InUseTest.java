package io.sandsweep.e2e;

import static io.sandsweep.e2e.node.NodeAssertions.assertThat;
import static io.sandsweep.e2e.node.Wait.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.sandsweep.e2e.node.TestNode;
import io.sandsweep.e2e.node.Volume;
import io.sandsweep.model.FirstHolder;
import io.sandsweep.model.Platform;
import io.sandsweep.model.Status;
import io.sandsweep.model.text.StatusText;
import java.time.Instant;
import org.junit.jupiter.api.Test;

/** A sandbox that something still uses is left alone, whatever the API says. */
class InUseTest {
  /** kubernetes#135698. */
  @Test
  void forceDeletedPodIsUntouchedUntilItsContainerEnds(TestNode node) {
    var pod = node.runningPod().csi("data", node.volumeWithCanaries()).secret("token");
    var container = node.process("postgres").in(pod);
    pod.forceDelete();
    var before = node.snapshot();

    assertThat(node.clean(pod.id(), "--now")).isStuck().hasStanding(pod, "gone").names(container);
    assertThat(node.snapshot()).isEqualTo(before);

    container.exit();
    assertThat(node.clean()).isDone();
    assertThat(pod).isRemoved();
  }

  @Test
  void containerThatTheApiCallsRunningProtectsADeletedPod(TestNode node) {
    var pod = node.runningPod().deletedAt(Instant.now().minusSeconds(600));
    pod.csi("data", node.volumeWithCanaries());

    assertThat(node.clean("--timeout=1s")).isStuck().changedNothing();

    assertThat(pod.mount("data")).isMounted();
  }

  @Test
  void etcHostsBoundInAnotherNamespaceIsUse(TestNode node) {
    var pod = node.gonePod().csi("data", node.volumeWithCanaries());
    var hosts = node.path("container/etc/hosts").write("");
    var container = node.process("postgres").inSlaveNamespace().bind(pod.etcHosts(), hosts);
    var before = node.snapshot();

    assertThat(node.clean()).isStuck().changedNothing();
    assertThat(node.snapshot()).isEqualTo(before);

    container.exit();
    assertThat(node.clean()).isDone();
    assertThat(pod).isRemoved();
  }

  @Test
  void workingDirectoryInThePodBlocksOnlyTheDirectorysRemoval(TestNode node) {
    var pod = node.gonePod().emptyDir("cache").csi("data", node.volumeWithCanaries());
    var shell = node.process("bash").cd(pod.mount("cache"));

    var result = node.clean();
    assertThat(result).isStuck();
    assertThat(result.status(pod)).contains("bash");
    assertThat(pod).hasNoMounts();
    assertThat(pod.mount("cache").resolve("scratch")).exists();

    shell.exit();
    assertThat(node.clean()).isDone();
    assertThat(pod).isRemoved();
  }

  /** A pod's own tasks always have its cgroup, so this one holds only what it stands in. */
  @Test
  void strangerInAPodsTmpfsIsAHolderAndNoTask(TestNode node) {
    var pod = node.gonePod().secret("token").csi("data", node.volumeWithCanaries());
    var shell = node.process("bash").cd(pod.mount("token"));

    assertThat(node.clean()).isStuck().names(shell, "cwd");

    assertThat(pod.mount("token")).isMounted();
    assertThat(pod.mount("data")).isNotMounted();
  }

  /** Removing the mount point would detach the copy from under its holder. */
  @Test
  void privateCopyOfAMountBlocksTheDirectorysRemoval(TestNode node) {
    var pod = node.gonePod().csi("data", node.volumeWithCanaries());
    var monitor = node.process("node-exporter").inPrivateNamespace();

    assertThat(node.clean()).isStuck();
    assertThat(pod).hasNoMounts();
    monitor.run("test -f " + pod.mount("data").resolve(Volume.LOG));

    monitor.exit();
    assertThat(node.clean()).isDone();
    assertThat(pod).isRemoved();
  }

  @Test
  void namespaceWithNoProcessKeepsTheDirectoryAndNoMount(TestNode node) {
    var pod = node.gonePod().csi("data", node.volumeWithCanaries());
    var container =
        node.process("app").inSlaveNamespace().bind(pod.etcHosts(), node.path("hosts").write(""));
    var keeper =
        node.process("keeper").open(node.host().path("/proc/" + container.pid() + "/ns/mnt"));
    container.exit();

    // A controller, since clean always looks as far as its forecast of the removal needs.
    var controller = node.run();
    String inUse =
        new StatusText(Platform.KUBERNETES, Instant.now())
            .of(
                new Status.FilesInUse(),
                new FirstHolder(keeper.pid(), keeper.command(), false),
                null);
    eventually(() -> assertThat(controller.log()).contains(inUse));
    assertThat(pod).hasNoMounts();
    assertThat(pod.etcHosts()).exists();

    keeper.closeFile();
    eventually(() -> assertThat(pod).isRemoved());
  }

  @Test
  void taskInOnePodDoesNotSpareAnotherItsSearch(TestNode node) {
    var running = node.gonePod().withCgroups().secret("token");
    node.process("app").in(running);
    var bound = node.gonePod().secret("token");
    node.process("app").inSlaveNamespace().bind(bound.etcHosts(), node.path("hosts").write(""));

    assertThat(node.clean("--retention=1h")).isStuck().changedNothing();
  }
}
