package io.sandsweep.e2e;

import static io.sandsweep.e2e.node.NodeAssertions.assertThat;
import static io.sandsweep.e2e.node.Wait.eventually;

import io.sandsweep.e2e.api.Fault;
import io.sandsweep.e2e.api.Resource;
import io.sandsweep.e2e.node.TestNode;
import io.sandsweep.model.text.UnknownText;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** When the desired state cannot be known, nothing on the node changes. */
class CannotKnowTest {
  /** Each way for the API to be of no use, with a word that the reason must hold. */
  enum Doubt {
    DOWN("http://127.0.0.1:"),
    FORBIDDEN("answered 403"),
    SERVER_ERROR("answered 500"),
    SECOND_PAGE("answered 500"),
    NOT_A_LIST("not a list"),
    NO_SUCH_NODE(TestNode.NAME),
    ANOTHER_BOOT("an-earlier-boot"),
    NO_RUNNING_POD_IS_HERE(UnknownText.noPodIsHere());

    private final String word;

    Doubt(String word) {
      this.word = word;
    }

    /** Returns what ends the doubt. The two live pods make two pages. */
    Runnable raise(TestNode node) {
      var live = List.of(node.runningPod(), node.runningPod());
      Runnable restoreNode =
          () -> node.api().put(Resource.NODES, TestNode.nodeObject(TestNode.NAME));
      return switch (this) {
        case DOWN, FORBIDDEN, SERVER_ERROR, SECOND_PAGE, NOT_A_LIST -> {
          node.api().fail(Fault.valueOf(name()));
          yield node.api()::recover;
        }
        case NO_SUCH_NODE -> {
          node.api().delete(Resource.NODES, "", TestNode.NAME);
          yield restoreNode;
        }
        case ANOTHER_BOOT -> {
          node.editNode(object -> object.withObject("/status/nodeInfo").put("bootID", word));
          yield restoreNode;
        }
        case NO_RUNNING_POD_IS_HERE -> {
          live.forEach(pod -> node.host().exec("rm", "-r", pod.directory()));
          yield () -> live.get(0).directory().mkdirs();
        }
      };
    }
  }

  @ParameterizedTest
  @EnumSource
  void nothingChangesAndTheControllerRecoversByItself(Doubt doubt, TestNode node) {
    var orphan = node.gonePod().csi("data", node.volumeWithCanaries()).withCgroups();
    var settle = doubt.raise(node);
    var before = node.snapshot();

    assertThat(node.clean(orphan.id(), "--now"))
        .cannotKnow(doubt.word)
        .hasStanding(orphan, "unknown");
    var controller = node.startController("--resync=200ms");
    controller.awaitPass().awaitMetric(0, "sandsweep_desired_state_known");
    assertThat(controller.get("/healthz").statusCode()).isEqualTo(200);
    assertThat(controller.get("/readyz").statusCode()).isEqualTo(503);
    assertThat(node.snapshot()).isEqualTo(before);

    settle.run();
    eventually(() -> assertThat(orphan).isRemoved());
    controller.awaitReady().awaitMetric(1, "sandsweep_desired_state_known");
  }

  /** The list of pods for a wrong name is empty and successful, which would make every pod gone. */
  @Test
  void wrongNodeNameDoesNotMakeLivePodsGone(TestNode node) {
    var live = node.runningPod().secret("token");

    assertThat(node.scan("--node-name=node-l")).cannotKnow("node-l").hasStanding(live, "unknown");
    assertThat(node.clean("--node-name=node-l")).cannotKnow("node-l").changedNothing();

    assertThat(live.mount("token")).isMounted();
  }

  @ParameterizedTest
  @EnumSource(names = {"STALE_CACHE", "BROKEN_WATCHES"})
  void podThatTheWatchMissedIsNotTakenForGone(Fault fault, TestNode node) {
    node.runningPod();
    var controller = node.run("--resync=200ms");
    eventually(() -> assertThat(node.api().openWatches()).isEqualTo(2));
    node.api().fail(fault);

    var unseen = node.startingPod().secret("token");
    var orphan = node.gonePod();
    controller.awaitPass().awaitPass();
    assertThat(unseen.mount("token")).isMounted();

    node.api().recover();
    eventually(() -> assertThat(orphan).isRemoved());
    assertThat(unseen.mount("token")).isMounted();
  }

  @Test
  void staleCacheAtStartUpIsNotTrusted(TestNode node) {
    node.api().fail(Fault.STALE_CACHE);
    var live = node.runningPod().secret("token");
    var orphan = node.gonePod();

    var controller = node.run("--resync=200ms");
    eventually(() -> assertThat(orphan).isRemoved());
    controller.awaitPass();

    assertThat(live.mount("token")).isMounted();
  }

  @Test
  void holderThatExitsDuringAnOutageChangesNothingUntilTheApiIsBack(TestNode node) {
    var pod = node.gonePod().csi("data", node.volumeWithCanaries());
    var holder = node.openFileIn(pod.mount("data"));
    var controller = node.run("--stuck-after=0s", "--resync=200ms");
    node.awaitEvent("UnmountStuck");
    var before = node.snapshot();

    node.api().fail(Fault.DOWN);
    controller.awaitMetric(0, "sandsweep_desired_state_known");
    holder.exit();
    controller.awaitPass();
    assertThat(node.snapshot()).isEqualTo(before);

    node.api().recover();
    eventually(() -> assertThat(pod).isRemoved());
  }
}
