package io.sandsweep.e2e.node;

import static io.sandsweep.e2e.node.NodeAssertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sandsweep.e2e.node.Cgroups.Driver;
import io.sandsweep.e2e.node.Cgroups.Layout;
import java.nio.file.Files;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.opentest4j.TestAbortedException;

/** The other tests are only as good as their node. */
class TestNodeTest {
  @Test
  void mountsAreRealAndStayInTheNamespace(TestNode node) {
    var volume = node.volumeWithCanaries();
    var mount = node.gonePod().csi("data", volume).mount("data");
    var holder = node.openFileIn(mount);

    assertThat(volume).isIntactIn(mount);
    assertThat(mount.path()).isEmptyDirectory();
    assertThatThrownBy(mount::unmount).hasMessageContaining("busy");
    holder.exit();
    mount.unmount();
    assertThat(mount).isNotMounted();
  }

  @Test
  void onlyTheTreeIsWritable(TestNode node) {
    var beside = node.host().tree() + "-beside";

    assertThat(node.host().start(Map.of(), "mkdir", beside).await()).logs("Read-only file system");
  }

  @Test
  void aLostCanaryFailsTheTest() {
    try (var node = new TestNode()) {
      node.volumeWithCanaries().directory().resolve(Volume.LOG).write("overwritten");

      assertThatThrownBy(node::verify).hasMessageContaining(Volume.LOG);
    }
  }

  @ParameterizedTest
  @EnumSource
  void closingEndsProcessesAndRemovesTheTreeAndItsCgroups(Layout layout) {
    Holder task;
    NodePath tree;
    try (var node = new TestNode()) {
      tree = node.host().tree();
      node.useCgroups(layout, Driver.CGROUPFS);
      var pod = node.gonePod().secret("token");
      task = node.process("app").in(pod).inSlaveNamespace();
      for (var cgroup : pod.containerCgroups()) {
        assertThat(cgroup.resolve("cgroup.procs").read()).isNotBlank();
      }
    }

    // Closing throws if a cgroup is left.
    Wait.eventually(() -> assertThat(task.isAlive()).isFalse());
    assertThat(Files.exists(tree.path())).isFalse();
  }

  @Test
  void aMissingPrivilegeSkipsATestButFailsItUnderCi() {
    assertThatThrownBy(() -> Needs.check(false, "root", false))
        .isInstanceOf(TestAbortedException.class)
        .hasMessage("needs root");
    assertThatThrownBy(() -> Needs.check(false, "root", true)).isInstanceOf(AssertionError.class);
  }
}
