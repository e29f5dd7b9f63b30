package io.sandsweep.e2e.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Isolated;

/** As {@link RemediesTest}, where the node only observes, or the whole node is disturbed. */
@OnCluster
@Isolated
class ObservedRemediesTest {
  private static final String CLEAN = "kubectl sandsweep clean";

  private static Agent agent;

  @BeforeEach
  void onlyObserve(Cluster cluster) {
    agent = cluster.agent();
    agent.upgradeTo(Release.CURRENT, "mode=observe", "stuckAfter=8s", "resync=2s");
  }

  @AfterAll
  static void cleanAgain() {
    if (agent != null) {
      agent.upgradeTo(Release.CURRENT);
    }
  }

  @Test
  void cleanAsPrintedFreesWhatTheKubeletNeverFinishes(Cluster cluster, Tenant tenant) {
    var stranding = tenant.pod().disk(tenant.disk()).gracePeriod(1).start();
    var sharing = tenant.pod().disk(tenant.disk()).gracePeriod(1).start();
    var littered = tenant.pod().disk(tenant.disk()).gracePeriod(1).start();
    tenant.mountShare(sharing.diskMount().resolve("archive"));
    var strangers = Canaries.plantIn(littered.volData().parent());
    cluster.agent().awaitPass();
    var stranded = Canaries.plantIn(stranding.diskMount().unmount());

    List<Pod> pods = List.of(stranding, sharing, littered);
    pods.forEach(Pod::delete);

    for (String cause : List.of("StrandedFiles", "MountInVolume", "RecordLost")) {
      tenant.follow(tenant.awaitCause(cause), CLEAN);
    }
    pods.forEach(it -> it.awaitFreed(Patience.TWO_TIMERS));
    stranded.assertQuarantined();
    strangers.assertQuarantined();
    assertThat(tenant.warnings()).filteredOn(it -> !it.cause().isEmpty()).hasSize(3);
  }

  @Test
  void deadDriverIsNamedAndThePodLeavesOnceItRunsAgain(Cluster cluster, Tenant tenant) {
    var pod = tenant.pod().disk(tenant.disk()).gracePeriod(1).start();

    ((LocalNode) cluster.node())
        .restartDriver(
            () -> {
              pod.delete();
              assertThat(tenant.awaitCause("DriverDown").note()).contains(Disk.DRIVER);
            });

    pod.awaitFreed();
    assertThat(tenant.warnings()).hasSize(1);
  }
}
