package io.sandsweep.e2e;

import static io.sandsweep.e2e.node.NodeAssertions.assertThat;
import static org.assertj.core.api.Assertions.assertThat;

import io.sandsweep.e2e.node.Fuse;
import io.sandsweep.e2e.node.TestNode;
import io.sandsweep.e2e.node.Wait;
import org.junit.jupiter.api.Test;

/** {@code sandsweep keep}. */
class KeepTest {

  @Test
  void aKeptSandboxIsLeftAloneUntilItIsUndone(TestNode node) {
    var early = node.gonePod().csi("data", node.volumeWithCanaries());
    var task = node.process("app").in(early);
    assertThat(node.cli("keep", "no-such-id")).isRefused("no-such-id");
    assertThat(node.cli("keep", early.id())).isDone().prints(early.name(), "is kept");
    var late = node.gonePod().csi("data", node.volumeWithCanaries());
    var holder = node.openFileIn(late.mount("data"));
    var controller = node.run("--resync=0s", "--allow=kill", "--escalate-after=0s");

    assertThat(node.cli("keep", late.id())).isDone();
    holder.exit();

    controller.awaitPass();
    var clean = node.clean("--now", early.id(), late.id());
    assertThat(clean).isStuck().changedNothing();
    assertThat(clean.column("sandboxes", "kept")).containsExactly("true", "true");
    assertThat(late.mount("data")).isMounted();
    assertThat(task.isAlive()).isTrue();

    assertThat(node.cli("keep", "--undo", late.id())).isDone();
    Wait.eventually(() -> assertThat(late).isRemoved());
    assertThat(early.mount("data")).isMounted();
  }

  @Test
  void aCallThatIsUnderWayIsReportedAndThenChangesNothing(TestNode node) {
    var pod = node.gonePod();
    var server = Fuse.hang(pod, "data", false);
    var controller = node.run("--resync=0s");
    Wait.eventually(() -> assertThat(server.waiting()).isOne());

    assertThat(node.cli("keep", pod.id())).isStuck().prints("has not returned");
    server.resume();

    controller.awaitMetric(0, "sandsweep_hung_calls").awaitPass();
    assertThat(server.point().resolve("dir")).isMounted();
  }

  @Test
  void aListFromANewerReleaseStopsAllWorkAndIsLeftAsItIs(TestNode node) {
    var pod = node.gonePod().secret("token");
    String newer = "{\"format\":\"sandsweep-kept\",\"version\":2}\n";
    var list = node.stateDir().resolve("kept.jsonl").write(newer);

    assertThat(node.cli("keep", pod.id())).exitedWith(3).logs("kept.jsonl");
    assertThat(node.clean()).exitedWith(3).logs("kept.jsonl");

    assertThat(list).hasContent(newer);
    assertThat(pod.mount("token")).isMounted();
  }
}
