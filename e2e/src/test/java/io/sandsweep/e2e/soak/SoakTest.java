package io.sandsweep.e2e.soak;

import io.sandsweep.e2e.node.TestNode;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class SoakTest {
  @Test
  void shortRunLosesNothingAndLeavesNothing(TestNode node) throws Exception {
    new Soak(node, new Soak.Size(8, 20, 3, 20, Duration.ofMinutes(3)), 1, progress -> {}).run();
  }
}
