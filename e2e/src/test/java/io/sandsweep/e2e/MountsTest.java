package io.sandsweep.e2e;

import static io.sandsweep.e2e.node.NodeAssertions.assertThat;

import io.sandsweep.e2e.node.TestNode;
import org.junit.jupiter.api.Test;

/** Mounts left in a dead pod, in the shapes that have cost people their data. */
class MountsTest {
  /** MESOS-7366. */
  @Test
  void busyVolumeKeepsItsDataAndGoesWhenTheHolderExits(TestNode node) {
    var volume = node.volumeWithCanaries();
    var pod = node.gonePod().csi("data", volume);
    var holder = node.openFileIn(pod.mount("data"));

    assertThat(node.clean()).isStuck().names(holder, "file");
    assertThat(volume).isIntactIn(pod.mount("data"));
    holder.exit();
    assertThat(node.clean()).isDone();

    assertThat(pod).isRemoved();
  }

  /** kubernetes#72257. */
  @Test
  void subPathsAreUnmountedThoughTheVolumesDirectoryIsMissing(TestNode node) {
    var source = node.volumeWithCanaries().directory();
    var pod = node.gonePod().subPath("data", source).subPath("conf", source.resolve("table.db"));

    assertThat(node.clean()).isDone();

    assertThat(pod).isRemoved();
  }

  /** kubernetes#136504. */
  @Test
  void foreignMountDeepInAnEmptyDirIsUnmountedAndNeverEntered(TestNode node) {
    var pod = node.gonePod().emptyDir("cache");
    var foreign = pod.mount("cache").resolve("a/b c/d").bind(node.volumeWithCanaries().directory());
    var holder = node.openFileIn(foreign);

    assertThat(node.clean()).isStuck().names(holder);
    holder.exit();
    assertThat(node.clean()).isDone();

    assertThat(pod).isRemoved();
  }

  /** kubernetes#129550. */
  @Test
  void terminatingPodIsUnmountedAndTheRestIsLeftToTheKubelet(TestNode node) {
    var pod = node.terminatingPod().csi("data", node.volumeWithCanaries());

    assertThat(node.clean()).isDone().hasStanding(pod, "ending");

    assertThat(pod).hasNoMounts();
    assertThat(pod.volData("data")).exists();
    assertThat(pod.etcHosts()).exists();
  }

  /** kubernetes/utils#163. */
  @Test
  void holderInAnotherNamespaceUnderAnotherPathIsNamedWithItsPod(TestNode node) {
    var pod = node.gonePod().csi("data", node.volumeWithCanaries());
    var monitor = node.pod("logging/filebeat-x7k2p").running();
    var hostPath = node.path("container/hostfs").mkdirs();
    var inside = node.kubeletRoot().path().relativize(pod.mount("data").path());
    var holder =
        node.process("filebeat")
            .in(monitor)
            .inSlaveNamespace()
            .bind(node.kubeletRoot(), hostPath)
            .cd(hostPath.resolve(inside + "/wal"));

    assertThat(node.clean()).isStuck().names(holder, "cwd").namesInPod(holder, monitor);

    // The copy that came with the bind of an ancestor is not use.
    holder.cd(node.path("container"));
    assertThat(node.clean("--timeout=1m")).isDone();
    assertThat(pod).isRemoved();
  }

  @Test
  void unmountingARecursiveSharedBindLeavesTheHostsSubmounts(TestNode node) {
    var hostTree = node.path("srv");
    var disk = hostTree.resolve("disk").mountTmpfs("1m");
    var nested = disk.resolve("nested").mountTmpfs("1m");
    node.volumeWithCanaries(disk);
    node.volumeWithCanaries(nested);
    var pod = node.gonePod().emptyDir("host");
    pod.mount("host").resolve("srv").bindRecursively(hostTree);

    assertThat(node.clean()).isDone();

    assertThat(pod).isRemoved();
    assertThat(disk).isMounted();
    assertThat(nested).isMounted();
  }

  @Test
  void stackedAndNestedMountsGoAndALivePodKeepsTheSameVolume(TestNode node) {
    var volume = node.volumeWithCanaries();
    var live = node.runningPod().csi("data", volume);
    var dead = node.gonePod().csi("data", volume).secret("token");
    dead.mount("token").mountTmpfs("1m").resolve("child").mountTmpfs("1m");
    node.openFileIn(live.mount("data"));

    assertThat(node.clean("--timeout=1m")).isDone().hasStanding(live, "wanted");

    assertThat(dead).isRemoved();
    assertThat(volume).isIntactIn(live.mount("data"));
  }

  @Test
  void kubeletRootMayBeASymlinkButOneInAPodIsNotFollowed(TestNode node) {
    var root = node.path("var/lib/kubelet").symlinkTo(node.kubeletRoot());
    var volume = node.volumeWithCanaries();
    var pod = node.gonePod().emptyDir("cache").csi("data", volume);
    pod.mount("cache").resolve("link").symlinkTo(volume.directory());

    assertThat(node.clean("--kubelet-root", root)).isDone();

    assertThat(pod).isRemoved();
    assertThat(volume).isIntact();
  }

  @Test
  void kubeletRootSeenUnderTwoPathsIsClearedUnderBoth(TestNode node) {
    var otherView = node.path("mnt/stateful/kubelet").bind(node.kubeletRoot());
    var dead = node.gonePod().csi("data", node.volumeWithCanaries());
    var live = node.runningPod().csi("data", node.volumeWithCanaries());
    assertThat(node.host().mountPoints()).filteredOn(point -> point.contains(dead.id())).hasSize(2);

    assertThat(node.clean()).isDone();

    assertThat(dead).isRemoved();
    assertThat(otherView).isMounted();
    assertThat(node.host().mountPoints()).filteredOn(point -> point.contains(live.id())).hasSize(2);
  }

  @Test
  void recursiveBindSeenUnderTwoPathsIsClearedUnderBothAndSparesTheHost(TestNode node) {
    node.path("mnt/stateful/kubelet").bind(node.kubeletRoot());
    var disk = node.path("srv/disk").mountTmpfs("1m");
    node.volumeWithCanaries(disk);
    var pod = node.gonePod().emptyDir("host");
    pod.mount("host").resolve("srv").bindRecursively(disk.parent());

    assertThat(node.clean()).isDone();

    assertThat(pod).isRemoved();
    assertThat(disk).isMounted();
  }
}
