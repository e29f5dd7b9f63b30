package io.sandsweep.e2e;

import static io.sandsweep.e2e.node.NodeAssertions.assertThat;
import static io.sandsweep.e2e.node.Wait.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.sandsweep.e2e.node.Controller;
import io.sandsweep.e2e.node.Holder;
import io.sandsweep.e2e.node.NodePath;
import io.sandsweep.e2e.node.TestNode;
import io.sandsweep.e2e.node.TestPod;
import io.sandsweep.e2e.node.Wait;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The retry of an unmount reuses its read and its journal entry, and must still see a new use. */
class RetryTest {
  @Test
  void bindThatIsMadeWhileAMountIsHeldStopsItsUnmount(TestNode node) {
    var free = HeldPod.on(node);
    var onHost = HeldPod.on(node);
    var elsewhere = HeldPod.on(node);
    // Private, so that nothing but what it does itself changes its table.
    var binder = node.process("binder").inPrivateNamespace();
    Controller controller = runUntilReported(node, free, onHost, elsewhere);

    // This retry sees both tables before they use anything.
    free.holder.exit();
    eventually(() -> assertThat(free.pod).hasNoMounts());

    binder.bind(elsewhere.pod.etcHosts(), node.path("hosts").write(""));
    elsewhere.assertKeptUntil(binder::exit, binder.inWords(), controller);

    letLooksEnd(onHost);
    NodePath user = node.path("user").bind(onHost.pod.etcHosts());
    onHost.assertKeptUntil(user::unmount, user.toString(), controller);
  }

  /** The kernel announces no change to any table for this. */
  @Test
  void sourceOfABindThatIsMovedIntoAHeldPodStopsItsUnmount(TestNode node) {
    var onHost = HeldPod.on(node);
    var elsewhere = HeldPod.on(node);
    var first = node.path("first").write("");
    var second = node.path("second").write("");
    var bystander =
        node.process("bystander").inPrivateNamespace().bind(second, node.path("bound").write(""));
    NodePath user = node.path("user").bind(first);
    Controller controller = runUntilReported(node, onHost, elsewhere);

    node.host().exec("mv", second, elsewhere.pod.etcHosts());
    elsewhere.assertKeptUntil(bystander::exit, bystander.inWords(), controller);

    letLooksEnd(onHost);
    node.host().exec("mv", first, onHost.pod.etcHosts());
    onHost.assertKeptUntil(user::unmount, user.toString(), controller);
  }

  @Test
  void taskThatStartsWhileAMountIsHeldStopsItsUnmount(TestNode node) {
    var held = HeldPod.on(node);
    held.pod.withCgroups();
    Controller controller = runUntilReported(node, held);

    var task = node.process("app").in(held.pod);

    held.assertKeptUntil(task::exit, task.inWords(), controller);
  }

  private static Controller runUntilReported(TestNode node, HeldPod... pods) {
    Controller controller = node.run("--stuck-after=0s", "--resync=1h", "--retention=1h");
    for (HeldPod each : List.of(pods)) {
      eventually(() -> assertThat(controller.log()).contains(each.holder.inWords()));
    }
    letLooksEnd(pods);
    return controller;
  }

  /**
   * A use that begins after a look's survey is the next look's to find, so none may be under way.
   */
  private static void letLooksEnd(HeldPod... held) {
    Wait.throughout(
        Duration.ofSeconds(1),
        () -> assertThat(held).allMatch(it -> it.pod.mount("data").isMounted()));
  }

  private record HeldPod(TestPod pod, Holder holder) {
    static HeldPod on(TestNode node) {
      var pod = node.gonePod().csi("data", node.volumeWithCanaries());
      return new HeldPod(pod, node.openFileIn(pod.mount("data")));
    }

    /** Lets the holder go, so that only the new user stands in the way. */
    void assertKeptUntil(Runnable endOfUse, String user, Controller controller) {
      holder.exit();
      eventually(
          () ->
              assertThat(controller.log().contains(" " + user) || !pod.mount("data").isMounted())
                  .as("the retry has ended")
                  .isTrue());
      assertThat(pod.mount("data")).isMounted();
      endOfUse.run();
      eventually(() -> assertThat(pod).hasNoMounts());
    }
  }
}
