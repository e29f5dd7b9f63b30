package io.sandsweep.e2e;

import static io.sandsweep.e2e.node.NodeAssertions.assertThat;
import static io.sandsweep.e2e.node.Wait.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.sandsweep.e2e.node.Cgroups;
import io.sandsweep.e2e.node.Controller;
import io.sandsweep.e2e.node.Holder;
import io.sandsweep.e2e.node.TestNode;
import io.sandsweep.model.text.LogText;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** What the kernel is asked to announce, and what wakes a sandbox. */
class WakeTest {
  private static final String RETRIES = "sandsweep_retries_total";

  @ParameterizedTest
  @EnumSource(names = {"V2", "V1"})
  void onlyTheLastHolderOrTaskWakesItsPod(Cgroups.Layout layout, TestNode node) {
    node.useCgroups(layout, Cgroups.Driver.CGROUPFS);
    var running = node.gonePod().withCgroups().secret("token");
    var tasks = Stream.generate(() -> node.process("app").in(running)).limit(3).toList();
    var held = node.gonePod().csi("data", node.volumeWithCanaries());
    Holder first = node.openFileIn(held.mount("data"));
    Holder closes = node.openFileIn(held.mount("data"));
    Holder leaves = node.process("sh").cd(held.mount("data"));
    Controller controller = node.run("--stuck-after=0s", "--resync=1h");
    eventually(() -> assertThat(controller.log()).contains(LogText.heldBy() + first.inWords()));
    eventually(() -> assertThat(inotifyWatches(node)).isOne());
    double before = controller.metrics().value(RETRIES);

    tasks.get(0).exit();
    tasks.get(1).exit();
    first.exit();
    eventually(() -> assertThat(controller.log()).contains(LogText.heldBy() + closes.inWords()));
    closes.closeFile();
    eventually(() -> assertThat(controller.log()).contains(LogText.heldBy() + leaves.inWords()));
    eventually(() -> assertThat(inotifyWatches(node)).isZero());
    // Each pod has a recheck once a minute, and one retry may have been under way.
    assertThat(controller.metrics().value(RETRIES) - before).isLessThanOrEqualTo(3);

    leaves.cd(node.host().tree());
    tasks.get(2).exit();
    eventually(() -> assertThat(held).isRemoved());
    eventually(() -> assertThat(running).isRemoved());
  }

  /** Only the controller has any. */
  private static long inotifyWatches(TestNode node) {
    return node.host().sh("grep -hs '^inotify ' /proc/[0-9]*/fdinfo/* || true").lines().count();
  }
}
