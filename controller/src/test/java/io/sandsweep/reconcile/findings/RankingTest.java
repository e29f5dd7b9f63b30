package io.sandsweep.reconcile.findings;

import static org.assertj.core.api.Assertions.assertThat;

import io.sandsweep.model.Cause;
import io.sandsweep.model.ContainerCause;
import io.sandsweep.model.DataCause;
import io.sandsweep.model.Diagnosis;
import io.sandsweep.model.Place;
import io.sandsweep.model.PodCause;
import io.sandsweep.model.TeardownCause;
import io.sandsweep.util.HostPath;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class RankingTest {
  private static final Cause AT_RISK = new DataCause.StrandedFiles(true);
  private static final Cause RUNS = new ContainerCause.ProcessesStillRun();
  private static final Cause STOP_FAILS = new ContainerCause.ContainerStopFails("timed out");
  private static final Cause ROOT_HELD = new ContainerCause.RuntimeMountHeld();
  private static final Cause HELD = new TeardownCause.HeldMount();
  private static final Cause DRIVER_GONE = new PodCause.DriverDown(null);
  private static final Cause UNPUBLISH_PENDING = new PodCause.UnpublishPending();
  private static final Cause FINALIZERS = new PodCause.Finalizers(List.of("backup"));

  @Test
  void theFirstBlockedStageHasTheCauseHoweverLittleIsKnownOfIt() {
    assertThat(reported(FINALIZERS, HELD, RUNS)).containsExactly(RUNS);
  }

  @Test
  void whatWasSeenExplainsWhatTheKubeletReports() {
    assertThat(reported(RUNS, STOP_FAILS, ROOT_HELD)).containsExactly(ROOT_HELD);
  }

  @Test
  void obstaclesOfOneStageAreToldTogether() {
    assertThat(reported(UNPUBLISH_PENDING, DRIVER_GONE, HELD, FINALIZERS))
        .containsExactly(DRIVER_GONE, HELD);
  }

  @Test
  void twoSignsOfOneFaultAreOneCause() {
    assertThat(reported(DRIVER_GONE, new PodCause.DriverDown(HostPath.of("/socket"))))
        .containsExactly(DRIVER_GONE);
  }

  @Test
  void filesAtRiskComeFirstAndHideNoObstacle() {
    assertThat(reported(HELD, STOP_FAILS, AT_RISK)).containsExactly(AT_RISK, STOP_FAILS);
    assertThat(reported(UNPUBLISH_PENDING, AT_RISK)).containsExactly(AT_RISK);
  }

  private static List<Cause> reported(Cause... evidence) {
    Ranking ranking =
        Ranking.of(
            Stream.of(evidence)
                .map(it -> new Diagnosis(it, Place.at(HostPath.ROOT), List.of(), List.of()))
                .toList());
    return Stream.concat(Stream.of(ranking.best()), ranking.alsoBlocking().stream())
        .map(Diagnosis::cause)
        .toList();
  }
}
