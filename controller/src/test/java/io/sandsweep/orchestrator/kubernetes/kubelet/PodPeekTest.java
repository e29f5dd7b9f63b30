package io.sandsweep.orchestrator.kubernetes.kubelet;

import static org.assertj.core.api.Assertions.assertThat;

import io.sandsweep.linux.OnKernel;
import io.sandsweep.linux.Scratch;
import io.sandsweep.linux.sys.Directory;
import io.sandsweep.util.HostPath;
import org.junit.jupiter.api.Test;

/** A pod that shuts down can still write to the directory of a volume that is not mounted. */
@OnKernel
class PodPeekTest {
  private static final String TARGET = "pods/a/volumes/kubernetes.io~csi/data/mount";

  @Test
  void anEmptyTargetIsAtRiskWhileItIsNotMountedAndThePodHasAProcess(Scratch scratch)
      throws Exception {
    scratch.sh("mkdir -p disk " + TARGET);
    try (Directory pods = scratch.open("pods")) {
      assertThat(PodPeek.mayBeAtRisk(pods, HostPath.of("a"), () -> true)).isTrue();
      assertThat(PodPeek.mayBeAtRisk(pods, HostPath.of("a"), () -> false)).isFalse();

      scratch.sh("mount --bind disk " + TARGET);
      assertThat(PodPeek.mayBeAtRisk(pods, HostPath.of("a"), () -> true)).isFalse();
    }
  }
}
