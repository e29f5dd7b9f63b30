package io.sandsweep.linux.mount;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sandsweep.linux.OnKernel;
import io.sandsweep.linux.Scratch;
import io.sandsweep.linux.sys.LastCheck;
import java.io.IOException;
import org.junit.jupiter.api.Test;

@OnKernel
class UnmounterTest {

  @Test
  void actsOnlyOnTheMountThatTheTableShowed(Scratch scratch) throws Exception {
    scratch.sh("mkdir point; mount -t tmpfs lower point");
    Mount lower = MountTable.read().at(scratch.hostPath("point")).orElseThrow();
    scratch.sh("mount -t tmpfs upper point");

    assertThatThrownBy(() -> unmount(lower)).hasMessageContaining("EAGAIN");
    assertThatThrownBy(() -> Unmounter.isolate(lower, () -> {})).hasMessageContaining("EAGAIN");

    unmount(MountTable.read().at(scratch.hostPath("point")).orElseThrow());
    assertThat(MountTable.read().at(scratch.hostPath("point"))).contains(lower);
  }

  @Test
  void followsNoSymlinkOnTheWay(Scratch scratch) throws Exception {
    scratch.sh("mkdir -p pod/volume; mount -t tmpfs volume pod/volume");
    Mount mount = MountTable.read().at(scratch.hostPath("pod/volume")).orElseThrow();
    scratch.sh("mv pod elsewhere; ln -s elsewhere pod");

    assertThatThrownBy(() -> unmount(mount)).hasMessageContaining("ENOTDIR");

    assertThat(MountTable.read().at(scratch.hostPath("elsewhere/volume"))).isPresent();
  }

  @Test
  void changesNothingIfTheLastCheckFails(Scratch scratch) throws Exception {
    scratch.sh("mkdir point; mount -t tmpfs volume point");
    Mount mount = MountTable.read().at(scratch.hostPath("point")).orElseThrow();
    LastCheck revoked =
        () -> {
          throw new IOException("revoked");
        };

    assertThatThrownBy(() -> Unmounter.unmount(mount, Unmounter.Manner.LAZY, revoked))
        .hasMessage("revoked");

    assertThat(MountTable.read().at(mount.point())).contains(mount);
  }

  private static void unmount(Mount mount) throws IOException {
    Unmounter.unmount(mount, Unmounter.Manner.PLAIN, () -> {});
  }
}
