package io.sandsweep.e2e;

import static io.sandsweep.e2e.node.NodeAssertions.assertThat;

import io.sandsweep.e2e.node.TestNode;
import org.junit.jupiter.api.Test;

/** {@code namespace/name} in place of an id, on a node. */
class PodNamesTest {
  @Test
  void nameStandsForTheOneSandboxThatHasIt(TestNode node) {
    var pod = node.pod("shop/db-0").csi("data", node.volumeWithCanaries());
    var old = node.pod("shop/web-0").secret("token");
    var successor = node.pod("shop/web-0").running();

    assertThat(node.cli("clean", "shop/web-0"))
        .isRefused(old.id() + " (gone)", successor.id() + " (wanted)");
    assertThat(node.cli("why", "shop/typo")).isRefused("no pod on this node has that name");
    assertThat(node.cli("keep", "shop/db-0")).isDone().prints("keep --undo " + pod.id());
    assertThat(old.mount("token")).isMounted();
  }

  @Test
  void whyAsksTheControllerAndLooksOnlyIfThatHasNotSearchedForHolders(TestNode node) {
    var busy = node.pod("shop/db-0").terminating().csi("data", node.volumeWithCanaries());
    var holder = node.openFileIn(busy.mount("data"));
    var live = node.runningPod();
    node.run("--mode=observe", "--stuck-after=1h");

    assertThat(node.json("why", "shop/db-0")).isStuck().names(holder);

    // Without a kubeconfig that it can use, a command can only have the controller's answer.
    node.useKubeconfig().option("kubeconfig", node.path("missing"));
    var answer = node.scan("--from-controller", "--sandbox", live.id());
    assertThat(answer).isDone().hasStanding(live, "wanted");
    assertThat(answer.items("sandboxes")).hasSize(1);
  }

  @Test
  void aPodDoesNotGetItsPredecessorsFindings(TestNode node) {
    var old = node.pod("shop/db").unmountedCsi("data");
    old.mount("data").resolve("stranded").write("x");
    var successor = node.pod("shop/db").running();

    assertThat(node.scan("--sandbox", old.id()).column("findings", "sandboxId"))
        .containsExactly(old.id());
    assertThat(node.scan("--sandbox", "shop/db").items("findings")).hasSize(1);
    assertThat(node.scan("--sandbox", successor.id()).items("findings")).isEmpty();
    assertThat(node.json("bundle", successor.id()).json().at("/sandboxes/0/findings").toString())
        .isEqualTo("[]");
  }
}
