package io.sandsweep.e2e;

import static io.sandsweep.e2e.node.NodeAssertions.assertThat;

import io.sandsweep.e2e.node.Controller;
import io.sandsweep.e2e.node.StandIn;
import io.sandsweep.e2e.node.TestNode;
import io.sandsweep.e2e.node.Wait;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class ControllerOptionsTest {
  @AutoClose private final StandIn agent = new StandIn();

  @Test
  void commandTakesTheLastControllersOrchestratorUnlessOthersCouldHaveWrittenIt(TestNode node) {
    Controller onMesos =
        node.startController(
            "--orchestrator=mesos",
            "--mesos-work-dir=" + node.path("mesos/slaves").mkdirs().parent(),
            "--mesos-agent=" + agent.url());
    Wait.eventually(() -> assertThat(onMesos.log()).contains("is watching mesos"));

    // This agent serves nothing, so the error shows whom the command has asked.
    assertThat(node.cli("volumes").err()).contains(agent.url());

    node.host().exec("chmod", "777", node.stateDir());
    assertThat(node.cli("volumes")).isRefused("--orchestrator");

    node.host().exec("chmod", "700", node.stateDir());
    onMesos.stop();
    node.run();
    assertThat(node.cli("volumes")).isRefused("--orchestrator");
  }
}
