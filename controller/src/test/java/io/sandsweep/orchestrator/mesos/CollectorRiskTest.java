package io.sandsweep.orchestrator.mesos;

import static org.assertj.core.api.Assertions.assertThat;

import io.sandsweep.linux.mount.Tables;
import io.sandsweep.model.DataCause;
import io.sandsweep.sandbox.Sandbox;
import io.sandsweep.sandbox.Survey;
import io.sandsweep.sandbox.Symptom;
import io.sandsweep.util.HostPath;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CollectorRiskTest {
  private static final String RUN = "/mesos/slaves/S2/runs/c";
  private static final String VOLUME = "2 1 sda:/volume " + RUN + "/data";

  private static AgentState agent(String version, String list) throws IOException {
    return RunVerdictsTest.state(
        "'version':'%s','frameworks':[{'%s':[{'id':'db','container':'c'}]}]"
            .formatted(version, list));
  }

  private static Survey survey(String directory, String mounts) {
    List<HostPath> roots =
        List.of(HostPath.of(directory), HostPath.of("/mesos/provisioner/containers/c"));
    var run = new Sandbox("c", "db", roots, List.of(), List.of(), Map.of());
    return Survey.of("", Tables.of("1 0 sda:/ /\n" + mounts), List.of(run), 0);
  }

  @ParameterizedTest
  @CsvSource({
    "0.28.2, 1",
    "1.3.3, 1",
    "1.4.1, 1",
    "1.4.2, 0",
    "1.5.0, 1",
    "1.5.1, 1",
    "1.5.2, 0",
    "1.6.0, 1",
    "1.6.1, 0",
    "1.7.0, 0",
    "1.11.0, 0",
    "'', 1",
    "nightly, 1"
  })
  void anEndedRunsVolumeIsAtRiskUnlessTheVersionIsKnownToBeFixed(String version, int findings)
      throws IOException {
    assertThat(
            new RunVerdicts(agent(version, "completed_executors"), survey(RUN, VOLUME)).symptoms())
        .hasSize(findings);
  }

  @ParameterizedTest
  @CsvSource({"executors", "hidden"})
  void aRunThatIsNotKnownToHaveEndedRaisesNothing(String list) throws IOException {
    assertThat(new RunVerdicts(agent("1.1.0", list), survey(RUN, VOLUME)).symptoms()).isEmpty();
  }

  @Test
  void aFixedAgentStillOverlooksMountsBehindASymlink() throws IOException {
    Survey survey = survey("/real/runs/c", "2 1 sda:/volume /real/runs/c/data");

    assertThat(new RunVerdicts(agent("1.11.0", "completed_executors"), survey).symptoms())
        .map(Symptom::cause)
        .containsExactly(
            new DataCause.MesosCollector(
                DataCause.MesosCollector.Flaw.SYMLINKED_WORK_DIR, "1.11.0"));
  }

  @Test
  void onlyAVolumeAndTheMountsAboveItAreEndangered() throws IOException {
    Survey survey =
        survey(
            RUN,
            """
            2 1 sda:RUN/a RUN/own
            3 1 sda:RUN/b RUN/above
            4 3 sda:/volume RUN/above/data
            5 1 overlay:/ /mesos/provisioner/containers/c/rootfs
            """
                .replace("RUN", RUN));

    assertThat(
            new CollectorRisk(agent("1.1.0", "completed_executors"), survey)
                .endangered(survey.sandboxes().get(0))
                .points())
        .containsExactlyInAnyOrder(HostPath.of(RUN + "/above"), HostPath.of(RUN + "/above/data"));
  }

  @Test
  void theAgentIsPolledOnlyWhileALiveRunsVolumeWouldBeAtRisk() throws IOException {
    AgentState running = agent("1.1.0", "executors");
    AgentState ended = agent("1.1.0", "completed_executors");
    // A request too many finds no answer, and fails the test.
    var answers = new ArrayDeque<>(List.of(running, ended));
    var watch = new RunWatch(answers::remove);
    Survey mounted = survey(RUN, VOLUME);

    watch.update(agent("1.11.0", "executors"), mounted);
    assertThat(watch.hasNews()).isFalse();
    watch.update(running, mounted);
    assertThat(List.of(watch.hasNews(), watch.hasNews())).containsExactly(false, true);
    watch.update(ended, mounted);
    assertThat(List.of(watch.hasNews(), watch.hasNews())).containsExactly(true, false);
    watch.update(ended, survey(RUN, ""));
    assertThat(List.of(watch.hasNews(), watch.hasNews())).containsExactly(true, false);
  }
}
