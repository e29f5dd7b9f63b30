package io.sandsweep.orchestrator.kubernetes.kubelet;

import static org.assertj.core.api.Assertions.assertThat;

import io.sandsweep.linux.OnKernel;
import io.sandsweep.linux.Scratch;
import io.sandsweep.linux.mount.MountTable;
import org.junit.jupiter.api.Test;

@OnKernel
class PodLayoutTest {
  private static final String POD = "0a1b2c3d-4e5f-4a6b-8c7d-0a1b2c3d4e5f";

  @Test
  void aPodRemainsWhileItHasADirectoryOrARawBlockBind(Scratch scratch) throws Exception {
    String bind = "kubelet/plugins/kubernetes.io/csi/volumeDevices/pv/dev/" + POD;
    scratch.write("device", "");
    scratch.write(bind, "");
    scratch.sh("mkdir -p cgroups kubelet/pods/" + POD);
    var layout =
        new PodLayout(
            scratch.hostPath("kubelet"), scratch.hostPath("logs"), scratch.hostPath("cgroups"));
    assertThat(layout.mayRemain(POD)).isTrue();

    scratch.sh("mount --bind device " + bind + "; rmdir kubelet/pods/" + POD);
    layout.find(MountTable.read());
    assertThat(layout.mayRemain(POD)).isTrue();

    scratch.sh("umount " + bind);
    layout.find(MountTable.read());
    assertThat(layout.mayRemain(POD)).isFalse();
  }
}
