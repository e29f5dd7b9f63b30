package io.sandsweep.reconcile.findings;

import static io.sandsweep.sandbox.Reports.START;
import static io.sandsweep.sandbox.Reports.finding;
import static io.sandsweep.sandbox.Reports.pod;
import static org.assertj.core.api.Assertions.assertThat;

import io.sandsweep.model.Action;
import io.sandsweep.model.Cause;
import io.sandsweep.model.DataCause;
import io.sandsweep.model.Mode;
import io.sandsweep.model.Place;
import io.sandsweep.model.PodCause;
import io.sandsweep.model.TeardownCause;
import io.sandsweep.sandbox.status.Forecast;
import io.sandsweep.util.HostPath;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class CuresTest {
  private static final Cause HELD = new TeardownCause.HeldMount();

  @Test
  void aMountThatNobodyHoldsIsFreedByItsUnmount() {
    Cause left = new TeardownCause.MountLeft(Mode.OBSERVE);

    assertThat(remaining(left, step(Action.UNMOUNT, "/data", null))).isEmpty();
    assertThat(remaining(left)).contains(left);
  }

  @Test
  void aHeldMountStaysUnlessItselfIsDetached() {
    var data = step(Action.UNMOUNT, "/data", "tar");
    var token = step(Action.DETACH_TMPFS, "/token", "tar");

    assertThat(remaining(HELD, data, token)).contains(HELD);
    assertThat(remaining(HELD, data, token, step(Action.LAZY, "/data", "tar"))).isEmpty();
  }

  @Test
  void savingFilesDoesNotFreeAPodWhoseOtherVolumeIsHeld() {
    Cause stranded = new DataCause.StrandedFiles(true);
    var move = step(Action.QUARANTINE, "/files", null);

    assertThat(remaining(stranded, move)).isEmpty();
    assertThat(remaining(stranded, move, step(Action.UNMOUNT, "/data", "tar"))).contains(HELD);
  }

  @Test
  void noStepBringsADriverBack() {
    Cause driver = new PodCause.DriverDown(null);

    assertThat(remaining(driver, step(Action.UNMOUNT, "/data", null))).contains(driver);
  }

  private static Optional<Cause> remaining(Cause cause, Forecast.Previewed... steps) {
    return Cures.remaining(finding(cause, pod(0), Place.at(HostPath.ROOT)), List.of(steps));
  }

  private static Forecast.Previewed step(Action action, String path, String heldBy) {
    HostPath at = HostPath.of(path);
    return new Forecast.Previewed(
        pod(0), action, at, "gone", START, Duration.ZERO, null, heldBy, at, List.of());
  }
}
