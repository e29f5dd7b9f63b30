package io.sandsweep.e2e.cluster;

import static io.sandsweep.e2e.cluster.Patience.await;
import static org.assertj.core.api.Assertions.assertThat;

import io.sandsweep.e2e.api.Event;
import io.sandsweep.e2e.node.CsiDriver;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/**
 * Pods that only somebody else can free. Each gets one Warning with the true cause, and leaves once
 * what that Warning says has been done.
 */
@OnCluster
class RemediesTest {
  private ClusterNode node;
  private Cluster cluster;
  private Tenant tenant;

  @BeforeEach
  void aTenant(Cluster cluster, Tenant tenant) {
    this.cluster = cluster;
    this.tenant = tenant;
    node = cluster.node();
  }

  @Test
  void heldDiskStaysAttachedUntilItsHolderIsStopped() {
    var disk = tenant.disk();
    var pod = tenant.pod().disk(disk).gracePeriod(1).start();
    var holder = tenant.hold(pod.diskMount().resolve(Canaries.FIRST));

    pod.delete();

    Event warning = tenant.awaitCause("HeldMount");
    assertThat(warning.annotation("claim")).endsWith(disk.name());
    await(
        () -> assertThat(cluster.agent().metrics().value("sandsweep_stuck_unmounts")).isPositive());
    assertThat(disk.isAttached()).isTrue();
    assertThat(pod.steps()).doesNotContain("lazy", "detach_tmpfs");

    // After its eighth failure the kubelet waits for a minute.
    await(() -> assertThat(disk.driverCalls(CsiDriver.UNPUBLISH)).isGreaterThan(7));
    tenant.follow(warning, "kill " + holder.pid());
    assertThat(tenant.awaitCause("WaitingForKubelet").type()).isEqualTo("Normal");
    assertFreedAfterOneWarning(pod);
  }

  @Test
  void heldStagingMountIsUnstagedOnceItsHolderIsStopped() {
    var disk = tenant.disk();
    var pod = tenant.pod().disk(disk).gracePeriod(1).start();
    var holder = tenant.hold(disk.stagingMount().resolve(Canaries.FIRST));

    pod.delete();

    tenant.follow(tenant.awaitCause("StagedForNoPod"), "kill " + holder.pid());
    assertFreedAfterOneWarning(pod);
  }

  @Test
  void heldContainerRootIsRemovedOnceItsHolderIsStopped() {
    var pod = tenant.pod().gracePeriod(1).start();
    String bundle = "/run/containerd/io.containerd.runtime.v2.task/k8s.io/" + pod.containerId();
    var holder = tenant.hold(node.file(bundle + "/rootfs/bin/busybox"));

    pod.delete();

    tenant.follow(tenant.awaitCause("RuntimeMountHeld"), "kill " + holder.pid());
    assertFreedAfterOneWarning(pod);
  }

  @Test
  void stoppedShimIsContinued() {
    var pod = tenant.pod().disk(tenant.disk()).gracePeriod(1).start();
    String shim =
        node.sh(
            "for file in $(grep -ls \"$1\" /proc/[0-9]*/cgroup); do parent=$(cut -d' ' -f4 \"${file%/*}/stat\");"
                + " if grep -q shim \"/proc/$parent/comm\"; then echo \"$parent\"; fi; done",
            pod.containerId());
    node.sh("kill -STOP \"$1\"", shim);

    pod.delete();

    tenant.follow(tenant.awaitCause("ShimStopped"), "kill -CONT " + shim);
    assertFreedAfterOneWarning(pod);
  }

  /** kubernetes#127339. */
  @Test
  void preStopHookThatOutlastsAShortenedGracePeriodIsEnded() {
    var pod = tenant.pod().preStop("date >/hook-began; sleep 86400").gracePeriod(86400).start();
    pod.delete();
    await(() -> pod.exec("cat /hook-began"));

    pod.deleteWithin(1);

    tenant.follow(tenant.awaitCause("PreStopHookRuns"), "kill -KILL");
    assertFreedAfterOneWarning(pod);
  }

  @Test
  void networkPluginsOwnErrorIsQuoted() {
    var pod = tenant.pod().gracePeriod(1).start();
    var error =
        node.file("/run/cni-errors/" + tenant.namespace()).write("the address pool is locked");

    pod.delete();

    assertThat(tenant.awaitCause("NetworkTeardownFails").note())
        .contains("the address pool is locked");
    error.delete();
    assertFreedAfterOneWarning(pod);
  }

  @Test
  void failingDriverIsNamedWithTheCommandForItsLog() {
    // The tests' driver is a process of the node, so this pod only looks like it.
    var driver =
        tenant
            .pod()
            .hostPath("registry", "/var/lib/kubelet/plugins_registry")
            .hostPath("socket", "/var/lib/kubelet/plugins/" + Disk.DRIVER)
            .script("echo the storage array is down; " + PodSpec.UNTIL_TERM)
            .start();
    var disk = tenant.disk();
    var pod = tenant.pod().disk(disk).gracePeriod(1).start();
    disk.driverAnswers(CsiDriver.UNPUBLISH, "INTERNAL the storage array is down");

    pod.delete();

    String log =
        tenant.follow(
            tenant.awaitCause("MountLeft"),
            "kubectl logs -n " + tenant.namespace() + " " + driver.name());
    assertThat(log).contains("the storage array is down");
    disk.driverAnswers(CsiDriver.UNPUBLISH, "OK");
    assertFreedAfterOneWarning(pod);
  }

  @Test
  void podThatCannotStartQuotesItsDriver() {
    var disk = tenant.disk();
    disk.driverAnswers("NodeStageVolume", "INTERNAL the disk is locked");
    var spec = tenant.pod().disk(disk);
    cluster.api().create(tenant.path("pods"), spec.manifest());

    assertThat(tenant.awaitCause("MountFails").note()).contains("the disk is locked");

    disk.driverAnswers("NodeStageVolume", "OK");
    tenant.awaitReady(spec);
  }

  @Test
  void finalizerIsNamed() {
    var pod = tenant.pod().gracePeriod(1).start();
    String path = tenant.path("pods/" + pod.name());
    cluster.api().patch(path, "metadata: {finalizers: [example.com/backup]}");

    pod.delete();

    assertThat(tenant.awaitCause("Finalizers").note()).contains("example.com/backup");
    cluster.api().patch(path, "metadata: {finalizers: null}");
    assertFreedAfterOneWarning(pod);
  }

  /** By now the kubelet waits up to two minutes between its tries. */
  private void assertFreedAfterOneWarning(Pod pod) {
    pod.awaitFreed(Patience.TWO_TIMERS);
    assertThat(tenant.warnings()).hasSize(1);
  }
}
