package io.sandsweep.e2e;

import static io.sandsweep.e2e.node.NodeAssertions.assertThat;
import static io.sandsweep.e2e.node.Wait.eventually;

import io.sandsweep.e2e.node.Python;
import io.sandsweep.e2e.node.TestNode;
import java.time.Duration;
import java.time.Instant;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * What an operator has done to hold sandsweep back lasts until a command overrides it in so many
 * words.
 */
class BrakesTest {
  @Test
  void aKeepOutlivesTheStateDirectory(TestNode node) {
    var pod = node.gonePod().secret("token");
    assertThat(node.cli("keep", pod.id())).isDone();

    node.host().exec("rm", "-r", node.stateDir());

    assertThat(node.scan()).hasStanding(pod, "wanted");
    assertThat(node.clean()).changedNothing();
    assertThat(node.cli("keep", "--undo", pod.id())).isDone();
    assertThat(node.clean()).isDone();
    assertThat(pod).isRemoved();
  }

  @Test
  void aKeepNeedsOnlyOneOfItsCopiesAndFailsWithNeither(TestNode node) {
    var pod = node.gonePod();
    var other = node.gonePod();
    node.stateDir().mkdirs().makeReadOnly();
    assertThat(node.cli("keep", pod.id())).isDone().logs("only one");
    assertThat(node.scan()).hasStanding(pod, "wanted");

    node.kubeletRoot().makeReadOnly();

    assertThat(node.cli("keep", other.id())).exitedWith(3).logs("is not kept");
  }

  @ParameterizedTest
  @ValueSource(strings = {"kept", "unkept", "detached", "frozen"})
  void aDamagedListStopsEveryStepUntilItIsRemoved(String name, TestNode node) {
    var pod = node.gonePod().secret("token");
    node.host().exec("mkdir", "-m", "700", node.stateDir());
    var list = node.stateDir().resolve(name + ".jsonl").write("{\"version\":1}\n{\"id\":\"6f1");

    var controller = node.startController();
    eventually(() -> assertThat(controller.log()).contains(list + " is damaged"));
    assertThat(node.clean()).cannotKnow(list + " is damaged");
    assertThat(pod.mount("token")).isMounted();

    node.host().exec("rm", list);
    eventually(() -> assertThat(pod).isRemoved());
  }

  @Test
  void anUndoRestartsTheTimersThoughNothingSawTheKeep(TestNode node) {
    var pod = node.gonePod();
    var other = node.gonePod();
    node.option("retention", "1h").clean();
    assertThat(node.cli("keep", pod.id())).isDone();
    letTwoHoursPass(node);

    assertThat(node.cli("keep", "--undo", pod.id())).isDone();
    assertThat(node.clean()).isDone();

    assertThat(pod.directory()).exists();
    assertThat(other).isRemoved();
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void onlyTheModeOptionOverridesTheNodesLabel(boolean withController, TestNode node) {
    var pod = node.gonePod().secret("token");
    node.editNode(it -> it.withObject("/metadata/labels").put("sandsweep/mode", "observe"));
    node.option("mode", "clean");
    if (withController) {
      node.run();
    }

    assertThat(node.clean(pod.id())).isStuck().changedNothing().logs("label", "add --mode clean");
    assertThat(pod.mount("token")).isMounted();

    assertThat(node.clean("--mode=clean")).isDone();
    assertThat(pod).isRemoved();
  }

  @Test
  void onlyTheRetentionOptionShortensThatOfAControllerThatIsDown(TestNode node) {
    var pod = node.gonePod();
    node.option("retention", null).run("--retention=7d").stop();
    letTwoHoursPass(node);

    assertThat(node.clean("--dry-run")).isDone();
    assertThat(node.clean()).isDone().changedNothing();
    assertThat(node.option("retention", "1h").clean()).isDone().changedNothing();

    assertThat(node.clean("--retention=1h")).isDone();
    assertThat(pod).isRemoved();
  }

  @Test
  void aCleanWithOtherOptionsWaitsForItsTurn(TestNode node) {
    var pod = node.gonePod().secret("token");
    node.option("grace", "1h").run("--mode=observe");
    var plain = node.start("clean", "--timeout=5m");
    eventually(
        () ->
            assertThat(node.clean("--timeout=0s", "--grace=2h"))
                .exitedWith(3)
                .logs("an earlier clean"));
    var hurried = node.start("clean", "--now", pod.id());

    plain.process().destroy();

    assertThat(hurried.await()).isDone();
    assertThat(pod).isRemoved();
  }

  @Test
  void waitingRequestsKeepNoQuestionOut(TestNode node) {
    var pod = node.runningPod();
    node.run();
    Python.run(
        node.process("cleans"),
        node.stateDir(),
        """
        import socket
        os.chdir(path)
        waiting = [socket.socket(socket.AF_UNIX) for _ in range(20)]
        for each in waiting: each.connect("control.sock")
        """);

    assertThat(node.cli("holders")).isDone();
    assertThat(node.cli("keep", pod.name())).isDone();
  }

  @Test
  void aStoppedControllerHoldsUpNoCommandAndLaterIgnoresTheOrder(TestNode node) {
    var pod = node.gonePod().secret("token");
    var kept = node.gonePod();
    var cgroup = node.cgroups().hierarchies().get(0).resolve("sandsweep.service").mkdirs();
    var controller = node.run("--mode=observe", "--resync=200ms");
    node.host()
        .sh(
            "echo $1 >$2/cgroup.procs; echo 1 >$2/cgroup.freeze",
            controller.command().pid(),
            cgroup);

    var keep = node.start("keep", kept.name());
    assertThat(node.clean("--timeout=1s", "--now", pod.id()))
        .exitedWith(3)
        .logs("within the timeout");
    assertThat(keep.await()).isDone();

    long reads = freshReads(node);
    node.host().sh("echo 0 >$1/cgroup.freeze", cgroup);
    controller.awaitPass().awaitPass();
    assertThat(freshReads(node)).as("an order begins with a fresh read").isEqualTo(reads);
    assertThat(pod.mount("token")).isMounted();
  }

  private static long freshReads(TestNode node) {
    return node.api().requests().stream().filter(it -> it.verb().equals("list")).count();
  }

  private static void letTwoHoursPass(TestNode node) {
    var state = node.stateDir().resolve("state.jsonl");
    String earlier = Instant.now().minus(Duration.ofHours(2)).toString();
    state.write(state.read().replaceAll("\\d{4}-\\d\\d-\\d\\dT[\\d:.]+Z", earlier));
  }
}
