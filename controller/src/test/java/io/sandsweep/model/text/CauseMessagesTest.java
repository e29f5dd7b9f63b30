package io.sandsweep.model.text;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.sandsweep.model.Cause;
import io.sandsweep.model.CauseExamples;
import io.sandsweep.model.DataCause;
import io.sandsweep.model.Place;
import io.sandsweep.model.Platform;
import io.sandsweep.model.PodCause;
import io.sandsweep.model.TeardownCause;
import io.sandsweep.model.Volume;
import io.sandsweep.sandbox.Reports;
import io.sandsweep.util.HostPath;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.FieldSource;

/** The tests of the findings' words. Every other test asserts causes, remedies and names. */
class CauseMessagesTest {
  static final List<Cause> CAUSES = CauseExamples.ALL;

  private static final Place DISK =
      Place.of(new Volume("pvc-3f9a", "disk.example.com", "vol-7"), HostPath.of("/pods/0/mount"));
  private static final Reader LAPTOP = Reader.withKubectl("node-1");

  @ParameterizedTest
  @FieldSource("CAUSES")
  void everyCauseHasAMessageInKubernetesWordsWhoseAdviceFitsAnEvent(Cause cause) {
    var text = new FindingText(Reports.finding(cause, Reports.pod(0), DISK), LAPTOP);

    assertThat(text.summary()).matches("([A-Z0-9]|sandsweep).*[.\"]").doesNotContain("null", "%");
    assertThat(text.advice().getBytes(UTF_8).length).isLessThan(512);
    if (!(cause instanceof DataCause.MesosCollector)) {
      assertThat(text.message()).doesNotContain("sandbox", "orchestrator", "standing", "Sandsweep");
    }
  }

  @Test
  void heldVolumeNamesItsClaimItsHolderAndTheCommandsInTheirOrder() {
    var finding =
        Reports.finding(
            new TeardownCause.HeldMount(),
            Reports.pod(0),
            DISK,
            Reports.holder(41, "logs/shipper", "wal/1.log"));

    assertThat(new FindingText(finding, LAPTOP.knowing(Map.of("pvc-3f9a", "shop/data"))).message())
        .startsWith(
            "Volume \"pvc-3f9a\" (claim shop/data) cannot be unmounted, because it is in use."
                + " Held by filebeat (pid 41, pod logs/shipper): open file wal/1.log.")
        .contains("`kubectl sandsweep clean --node node-1");
    assertThat(new FindingText(finding, Reader.onNode(Platform.KUBERNETES)).advice())
        .contains("`sandsweep clean --mode clean");
  }

  @Test
  void readerWhoMayNotSeeAPodGetsNoCommandThatNamesIt() {
    var finding =
        Reports.finding(
            new TeardownCause.HeldMount(),
            Reports.pod(0),
            DISK,
            Reports.holder(41, "bank/vault", "keys"));

    assertThat(
            new FindingText(finding, LAPTOP.seeingOnly(name -> name.startsWith("shop/"))).message())
        .doesNotContain("bank", "vault", "keys");
  }

  @Test
  void adviceForALostRecordMovesTheStrangersFirst() {
    var cause = new PodCause.RecordLost(List.of(HostPath.of("/pods/0/driver.state")), false);

    assertThat(new FindingText(Reports.finding(cause, Reports.pod(0), DISK), LAPTOP).message())
        .containsSubsequence(
            "driver.state", "move those files away first", "write", "vol_data.json");
  }
}
