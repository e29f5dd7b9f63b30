package io.sandsweep.e2e.cluster;

import org.junit.jupiter.api.Nested;

/** The scenarios that run side by side, on k3s and with the Dockerfile's image. It needs Docker. */
@OnCluster(K3sNode.class)
class K3sTest {
  @Nested
  class HealthyPods extends HealthyPodsTest {}

  @Nested
  class StuckPods extends StuckPodsTest {}

  @Nested
  class FilesAtRisk extends FilesAtRiskTest {}
}
