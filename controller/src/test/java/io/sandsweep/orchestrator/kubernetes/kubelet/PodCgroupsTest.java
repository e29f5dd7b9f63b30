package io.sandsweep.orchestrator.kubernetes.kubelet;

import static org.assertj.core.api.Assertions.assertThat;

import io.sandsweep.util.HostPath;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PodCgroupsTest {
  @ParameterizedTest
  @CsvSource({
    "kubepods, pod0a1b2c3d-4e5f",
    "kubepods/burstable, pod0a1b2c3d-4e5f",
    "kubepods.slice, kubepods-pod0a1b2c3d_4e5f.slice",
    "kubepods.slice/kubepods-besteffort.slice, kubepods-besteffort-pod0a1b2c3d_4e5f.slice",
    "kubelet.slice/kubelet-kubepods.slice, kubelet-kubepods-pod0a1b2c3d_4e5f.slice"
  })
  void aPodsCgroupIsNamedAsEachDriverNamesIt(String parent, String name) {
    assertThat(PodCgroups.childFor("0a1b2c3d-4e5f", HostPath.of(parent)))
        .isEqualTo(HostPath.of(parent).resolve(name));
    assertThat(PodCgroups.podOf(name)).contains("0a1b2c3d-4e5f");
  }
}
