package io.sandsweep.orchestrator.kubernetes.kubelet;

import static org.assertj.core.api.Assertions.assertThat;

import io.sandsweep.linux.OnKernel;
import io.sandsweep.linux.Scratch;
import io.sandsweep.linux.mount.MountTable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;

@OnKernel
class PodLayoutTest {
  private static final String POD = "0a1b2c3d-4e5f-4a6b-8c7d-0a1b2c3d4e5f";

  @Test
  void aPodRemainsWhileItHasADirectoryOrARawBlockBind(Scratch scratch) throws Exception {
    String bind = "kubelet/plugins/kubernetes.io/csi/volumeDevices/pv/dev/" + POD;
    scratch.write("device", "");
    scratch.write(bind, "");
    scratch.sh("mkdir -p cgroups kubelet/pods/" + POD);
    PodLayout layout = layoutOf(scratch);
    assertThat(layout.mayRemain(POD)).isTrue();

    scratch.sh("mount --bind device " + bind + "; rmdir kubelet/pods/" + POD);
    layout.find(MountTable.read());
    assertThat(layout.mayRemain(POD)).isTrue();

    scratch.sh("umount " + bind);
    layout.find(MountTable.read());
    assertThat(layout.mayRemain(POD)).isFalse();
  }

  @Test
  @EnabledIfSystemProperty(
      named = "user.name",
      matches = "root",
      disabledReason = "needs root, to mount a cgroup v1 hierarchy")
  void aPodRemainsWhileItHasACgroup(Scratch scratch) throws Exception {
    // The end-to-end tests may be using the same hierarchy.
    String own = "named/" + scratch.root().getFileName();
    String cgroup = own + "/kubepods/burstable/pod" + POD;
    scratch.sh("mkdir -p kubelet/pods named; ln -s %s cgroups".formatted(own));
    scratch.sh("mount -t cgroup -o none,name=sandsweep-test cgroup named; mkdir -p " + cgroup);
    try {
      PodLayout layout = layoutOf(scratch);
      layout.find(MountTable.read());
      assertThat(layout.mayRemain(POD)).isTrue();

      scratch.sh("rmdir " + cgroup);
      assertThat(layout.mayRemain(POD)).isFalse();
    } finally {
      scratch.sh("find %s -depth -type d -delete".formatted(own));
    }
  }

  private static PodLayout layoutOf(Scratch scratch) {
    return new PodLayout(
        scratch.hostPath("kubelet"), scratch.hostPath("logs"), scratch.hostPath("cgroups"));
  }
}
