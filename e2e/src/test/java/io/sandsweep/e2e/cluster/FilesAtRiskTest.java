package io.sandsweep.e2e.cluster;

import static io.sandsweep.e2e.cluster.Patience.await;
import static io.sandsweep.e2e.cluster.Patience.pause;
import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Files that the kubelet or the driver would delete within a second or two of the pod's end. After
 * each test, no disk or share has lost a file.
 */
@OnCluster
class FilesAtRiskTest {
  @Test
  void shareInAnEmptyDirSurvivesTheDeletion(Tenant tenant) {
    var pod = tenant.pod().emptyDir().start();
    var share = tenant.mountShare(pod.emptyDir().resolve("share"));
    tenant.awaitEvent("DataAtRisk");

    pod.delete();

    pod.awaitFreed();
    share.assertIntact();
    assertThat(pod.steps()).containsSubsequence("protect", "unmount");
  }

  @Test
  void containerWritesToItsShareWhileItShutsDown(Cluster cluster, Tenant tenant) {
    var pod = tenant.pod().emptyDir().script(writeOnTerm("sleep 15")).start();
    var share = tenant.mountShare(pod.emptyDir().resolve("share"));
    cluster.agent().awaitPass();

    pod.delete();

    pod.awaitFreed();
    assertThat(share.directory().resolve("result").read()).isEqualTo("done");
  }

  @Test
  void jobsShareSurvivesItsEndWithTheLastWrite(Tenant tenant) {
    var pod = tenant.pod().emptyDir().restartPolicy("Never").script(writeOnTerm("true")).start();
    var share = tenant.mountShare(pod.emptyDir().resolve("share"));
    tenant.awaitEvent("DataAtRisk");

    pod.signal("TERM");

    await(() -> assertThat(pod.emptyDir().exists()).as("the emptyDir exists").isFalse());
    assertThat(pod.phase()).isEqualTo("Succeeded");
    share.assertIntact();
    assertThat(share.directory().resolve("result").read()).isEqualTo("done");
  }

  /** Any exit may be the last, so the volume is protected while the new container starts. */
  @ParameterizedTest
  @ValueSource(strings = {"Always", "OnFailure"})
  void restartedContainerStillWritesToItsShare(String policy, Cluster cluster, Tenant tenant) {
    var pod = tenant.pod().emptyDir().subPath("work", "cache").restartPolicy(policy).start();
    var share = tenant.mountShare(pod.emptyDir().resolve("share"));
    cluster.agent().awaitPass();

    // The second restart comes after a backoff of 10 s, during which the pod has no process.
    pod.restartContainer("KILL");
    pod.restartContainer("KILL");

    pod.exec("echo back >/cache/result; cat /cache/result >/work/share/result");
    assertThat(share.directory().resolve("result").read()).isEqualTo("back");
    await(() -> assertThat(pod.steps()).endsWith("unprotect"));
    assertThat(pod.steps()).containsOnly("protect", "unprotect");
  }

  @Test
  void podThatWritesToTheNodesDiskIsWarnedOfAndKeepsItsFiles(Tenant tenant) {
    var disk = tenant.disk(Disk.Removal.RECURSIVE);
    var pod = tenant.pod().disk(disk).start();
    pod.diskMount().unmount();
    pod.restartContainer("TERM");
    pod.exec("echo lost >/data/written");
    assertThat(pod.diskMount().resolve("written").read()).isEqualTo("lost");
    var stranded = Canaries.plantIn(pod.diskMount());

    assertThat(tenant.awaitEvent("VolumeNotMounted").note()).contains(disk.name());
    pod.delete();

    pod.awaitFreed();
    stranded.assertQuarantined();
  }

  /** A restarted kubelet publishes every volume again. The driver deletes what lies beneath. */
  @Test
  void strandedFilesSurviveBeneathADiskThatIsMountedAgain(Tenant tenant) {
    var disk = tenant.disk(Disk.Removal.RECURSIVE);
    var pod = tenant.pod().disk(disk).start();
    var stranded = Canaries.plantIn(pod.diskMount().unmount());
    pause(Agent.TIME_TO_NOTICE);
    pod.diskMount().bind(disk.stagingMount());
    pause(Agent.TIME_TO_NOTICE);

    pod.delete();

    pod.awaitFreed();
    stranded.assertQuarantined();
  }

  @Test
  void forceDeletedPodLosesNothingAndReleasesItsDisk(Cluster cluster, Tenant tenant) {
    var pod = tenant.pod().emptyDir().disk(tenant.disk(Disk.Removal.RECURSIVE)).start();
    var share = tenant.mountShare(pod.emptyDir().resolve("share"));
    var stranded = Canaries.plantIn(pod.diskMount().unmount());
    cluster.agent().awaitPass();

    pod.forceDelete();

    pod.awaitFreed();
    share.assertIntact();
    stranded.assertQuarantined();
  }

  private static String writeOnTerm(String first) {
    return PodSpec.UNTIL_TERM + "; " + first + "; echo done >/work/share/result";
  }
}
