package io.sandsweep.e2e;

import static io.sandsweep.e2e.node.NodeAssertions.assertThat;
import static io.sandsweep.e2e.node.Wait.eventually;
import static io.sandsweep.e2e.node.Wait.throughout;

import io.sandsweep.e2e.api.Fault;
import io.sandsweep.e2e.node.Holder;
import io.sandsweep.e2e.node.NodePath;
import io.sandsweep.e2e.node.Python;
import io.sandsweep.e2e.node.TestNode;
import io.sandsweep.e2e.node.Wait;
import java.time.Duration;
import org.junit.jupiter.api.Test;

/** The state directory is slow or is removed, or an entry in it no longer fits. */
class StateDirectoryTest {
  @Test
  void aBrokenWatchStopsAStepThatWaitsForAWorker(TestNode node) {
    var pod = node.runningPod().secret("token");
    var controller = node.run();
    var slowWorker = stallReadersOf(node, "work.lock");
    pod.forceDelete();
    controller.awaitMetric(1, "sandsweep_hung_calls");
    // So that no later pass can stop the step instead.
    stallReadersOf(node, "detached.jsonl");

    node.api().fail(Fault.BROKEN_WATCHES);
    eventually(
        () ->
            assertThat(node.api().requests())
                .filteredOn(request -> request.verb().equals("watch"))
                .hasSizeGreaterThan(3));
    slowWorker.exit();

    throughout(Duration.ofSeconds(1), () -> assertThat(pod.mount("token")).isMounted());
  }

  /** Whoever opens a file waits for the holder of its lease. */
  private static Holder stallReadersOf(TestNode node, String name) {
    return Python.run(
        node.process("disk"),
        node.stateDir().resolve(name).write("{\"version\":1}\n"),
        """
        import fcntl, signal
        signal.signal(signal.SIGIO, signal.SIG_IGN)
        fcntl.fcntl(os.open(path, os.O_RDWR), fcntl.F_SETLEASE, fcntl.F_WRLCK)
        """);
  }

  @Test
  void aRetryThatWouldDeleteMoreHasAnEntryOfItsOwn(TestNode node) {
    var pod = node.gonePod().emptyDir("cache").unmountedCsi("data");
    node.editNode(
        object ->
            object
                .withObject("/status")
                .putArray("volumesInUse")
                .add("kubernetes.io/csi/" + TestNode.DRIVER + "^" + pod.handle("data")));
    var pods = node.kubeletRoot().resolve("pods").makeReadOnly();
    var controller = node.run();
    eventually(() -> assertThat(controller.log()).contains("EROFS"));

    node.editNode(object -> object.withObject("/status").remove("volumesInUse"));
    node.clean();
    node.host().exec("mount", "-o", "remount,bind,rw", pods);

    assertThat(node.clean()).isDone();
    assertThat(pod).isRemoved();
    assertThat(node.json("history")).prints("volumeHandle", pod.handle("data"));
  }

  @Test
  void whenItIsRemovedTheControllerSavesWhatItKnowsAndExits(TestNode node) {
    var pod = node.runningPod();
    var controller = node.run();

    removeStateDirectory(node);

    assertThat(controller.command().await(Wait.PATIENCE)).exitedWith(3).logs("was removed");
    assertThat(node.stateDir().resolve("state.jsonl").read()).contains(pod.name());
  }

  @Test
  void whenItCannotBeMadeAnewTheControllerSaysThatTheStateIsLost(TestNode node) {
    node.runningPod();
    NodePath state = node.path("lib/state").mkdirs();
    var controller = node.run("--state-dir=" + state);

    // One call, so that the controller never finds the path free.
    node.host().exec("mount", "-t", "tmpfs", "-o", "ro", "tmpfs", state.parent());

    assertThat(controller.command().await(Wait.PATIENCE)).exitedWith(3).logs("is lost");
  }

  /** Moved aside first: a save can add a file to the directory that rm has just emptied. */
  private static void removeStateDirectory(TestNode node) {
    node.host()
        .sh(
            """
            mv "$1" "$2"
            for try in 1 2 3 4 5; do rm -r "$2" && exit; done
            exit 1
            """,
            node.stateDir(),
            node.path("removed"));
  }
}
