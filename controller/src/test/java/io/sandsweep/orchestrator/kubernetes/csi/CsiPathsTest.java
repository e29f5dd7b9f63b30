package io.sandsweep.orchestrator.kubernetes.csi;

import static org.assertj.core.api.Assertions.assertThat;

import io.sandsweep.linux.mount.Tables;
import io.sandsweep.util.HostPath;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CsiPathsTest {
  private static final String UID = "6f1c2a9e-8b1d-4c55-9d0e-3a7b5c1e2f40";

  @ParameterizedTest
  @CsvSource({
    "publish/pv/%s, true",
    "pv/dev/%s, true",
    "staging/%s, false",
    "staging/pv/%s, false",
    "staging/dev/%s, false",
    "publish/%s, false",
    "publish/pv/%s/below, false"
  })
  void onlyAPodsBindsAreClaimedAndNeverADriversStaging(String path, boolean claimed) {
    var table =
        Tables.of(
            "2 1 udev:/sdb /k/plugins/kubernetes.io/csi/volumeDevices/" + path.formatted(UID));

    assertThat(CsiPaths.blockBinds(HostPath.of("/k"), table).containsKey(UID)).isEqualTo(claimed);
  }
}
