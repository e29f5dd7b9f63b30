package io.sandsweep.e2e.cluster;

import static io.sandsweep.e2e.cluster.Patience.await;
import static io.sandsweep.e2e.cluster.Patience.throughout;
import static io.sandsweep.e2e.node.CsiDriver.UNPUBLISH;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import org.junit.jupiter.api.Test;

/**
 * Pods that the kubelet alone never finishes. After each test, no disk or share has lost a file.
 */
@OnCluster
class StuckPodsTest {
  @Test
  void strandedFilesGoToTheQuarantine(Tenant tenant) {
    var pod = tenant.pod().disk(tenant.disk()).start();
    var stranded = Canaries.plantIn(pod.diskMount().unmount());

    pod.delete();

    pod.awaitFreed();
    stranded.assertQuarantined();
    tenant.awaitEvent("DataQuarantined");
  }

  @Test
  void shareInAMemoryEmptyDirIsUnmounted(Tenant tenant) {
    var pod = tenant.pod().memoryEmptyDir().start();
    tenant.mountShare(pod.emptyDir().resolve("share"));

    pod.delete();

    pod.awaitFreed();
    assertThat(pod.steps()).contains("unmount");
  }

  @Test
  void shareInADiskIsUnmountedAlsoBelowTheStagingMount(Tenant tenant) {
    var disk = tenant.disk();
    var pod = tenant.pod().disk(disk).start();
    tenant.mountShare(pod.diskMount().resolve("archive"));
    assertThat(disk.stagingMount().resolve("archive").isMounted()).isTrue();

    pod.delete();

    pod.awaitFreed();
    assertThat(disk.stagingMount().isMounted()).isFalse();
  }

  @Test
  void lostRecordIsWrittenBack(Cluster cluster, Tenant tenant) {
    var pod = tenant.pod().disk(tenant.disk()).start();
    cluster.agent().awaitPass();
    pod.volData().delete();

    pod.delete();

    pod.awaitFreed();
    assertThat(pod.steps()).contains("restore_record");
  }

  /** The kubelet deletes the record, fails to remove its directory, and then misses the record. */
  @Test
  void filesBesideTheRecordGoToTheQuarantine(Cluster cluster, Tenant tenant) {
    var pod = tenant.pod().disk(tenant.disk()).start();
    var strangers = Canaries.plantIn(pod.volData().parent());
    cluster.agent().awaitPass();

    pod.delete();

    pod.awaitFreed();
    strangers.assertQuarantined();
  }

  @Test
  void heldTokenIsDetachedAndItsHolderLives(Cluster cluster, Tenant tenant) {
    var pod = tenant.pod().start();
    var holder = tenant.hold(pod.token());

    pod.delete();

    pod.awaitFreed();
    assertThat(pod.steps()).contains("detach_tmpfs");
    // The agent saves its record of holders at most every 10 s.
    await(
        () ->
            assertThat(cluster.agent().cli("history -o json " + pod.id()).items("holds"))
                .singleElement()
                .asString()
                .contains("sleep"));
    assertThat(holder.isAlive()).isTrue();
  }

  @Test
  void statefulSetsSuccessorGetsTheDiskAndIsLeftAlone(Tenant tenant) {
    var spec = tenant.pod().disk(tenant.disk());
    tenant.create("apps", "statefulsets", spec, "{replicas: 1, serviceName: db}");
    var first = tenant.awaitReady(spec);
    tenant.mountShare(first.diskMount().resolve("archive"));

    first.delete();

    await(() -> assertThat(first.isListed()).as("%s is in the API", first).isFalse());
    var second = tenant.awaitReady(spec);
    var share = tenant.mountShare(second.diskMount().resolve("archive"));
    assertThat(second.name()).isEqualTo(first.name());
    throughout(Duration.ofSeconds(30), () -> assertThat(second.steps()).isEmpty());
    assertThat(second.exec("date >/data/written; cat /data/archive/" + Canaries.FIRST))
        .isEqualTo(share.content());
    assertThat(second.restarts()).isZero();
  }

  /** A static pod can run with no mirror, so the API cannot say that it is over. */
  @Test
  void staticPodOutlivesItsMirrorAndIsCleanedOnceItIsNamed(Cluster cluster, Tenant tenant) {
    var spec = tenant.pod().memoryEmptyDir();
    var manifest =
        cluster
            .node()
            .file(cluster.node().staticPodDirectory())
            .resolve(tenant.namespace() + ".json");
    manifest.write(spec.manifest().toString());
    var mirror = tenant.awaitReady(spec);
    var share = mirror.emptyDir().resolve("share");
    tenant.mountShare(share);

    mirror.delete();

    throughout(Duration.ofSeconds(20), () -> assertThat(mirror.steps()).isEmpty());
    var pod = tenant.awaitReady(spec);
    pod.exec("date >/work/share/written");

    manifest.delete();
    await(
        () -> {
          var clean = cluster.agent().cli("clean --now --timeout=10s " + pod.id());
          assertThat(share.isMounted()).as("still mounted after %s", clean).isFalse();
        });
    pod.awaitFreed(Patience.TWO_TIMERS);
  }

  @Test
  void unpublishReachesTheDriverAndTheKubeletStillDetachesTheDisk(Cluster cluster, Tenant tenant) {
    var disk = tenant.disk();
    var pod = tenant.pod().disk(disk).start();
    disk.driverAnswers(UNPUBLISH, "INTERNAL the storage array is down");
    pod.forceDelete();
    // After its seventh failure the kubelet waits for 32 s, in which the only call is sandsweep's.
    await(Patience.TWO_TIMERS, () -> assertThat(disk.driverCalls(UNPUBLISH)).isGreaterThan(6));
    disk.driverAnswers(UNPUBLISH, "OK");

    var clean = cluster.agent().cli("clean --now --timeout=10s --allow=unpublish " + pod.id());

    assertThat(pod.steps()).as("the steps of %s", clean).contains("unpublish");
    assertThat(pod.diskMount().exists()).isFalse();
    pod.awaitFreed();
  }
}
