package io.sandsweep.e2e;

import static io.sandsweep.e2e.node.NodeAssertions.assertThat;

import io.sandsweep.e2e.node.TestNode;
import io.sandsweep.model.text.UnknownText;
import io.sandsweep.model.text.VerdictText;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RmTest {
  @Test
  void removesAllItCanAndNamesEachMountThatItLeft(TestNode node) {
    var volume = node.volumeWithCanaries();
    var tree = node.path("tree");
    var junk = tree.resolve("a/junk").write("");
    var bind = tree.resolve("a/b/data").bind(volume.directory());
    var fileBind = tree.resolve("conf").bind(volume.directory().resolve("table.db"));
    var link = tree.resolve("link").symlinkTo(volume.directory());

    var rm = node.json("rm", tree);

    assertThat(rm).isStuck();
    assertThat(rm.column("left", "path")).containsExactlyInAnyOrder("" + bind, "" + fileBind);
    assertThat(rm.json().get("removed").asInt()).isEqualTo(2);
    assertThat(junk).doesNotExist();
    assertThat(link).doesNotExist();
    assertThat(volume).isIntactIn(bind);

    bind.unmount();
    fileBind.unmount();
    assertThat(node.cli("rm", tree)).isDone();
    assertThat(tree).doesNotExist();
  }

  @Test
  void takesSeveralPathsAndRemovesASymlinkItself(TestNode node) {
    var link = node.path("link").symlinkTo(node.volumeWithCanaries().directory());
    var file = node.path("a file").write("");

    assertThat(
            node.host()
                .start(
                    node.variables(),
                    "sh",
                    "-c",
                    "cd \"$1\" && exec \"$2\" rm link './a file'",
                    "sh",
                    node.host().tree(),
                    TestNode.builtLauncher())
                .await())
        .isDone();

    assertThat(link).doesNotExist();
    assertThat(file).doesNotExist();
  }

  @Test
  void refusesAMountPointAndThenRemovesNothingElse(TestNode node) {
    var mount = node.path("data").bind(node.volumeWithCanaries().directory());
    var innocent = node.path("innocent").write("");

    assertThat(node.cli("rm", innocent, mount)).isRefused(mount, "mount point");

    assertThat(innocent).exists();
  }

  @Test
  void refusesTheMountPointOfAnotherNamespaceUnlessForced(TestNode node) {
    var point = node.path("old/m").mkdirs();
    var owner =
        node.process("app")
            .inPrivateNamespace()
            .run("mount -t tmpfs own " + point + "; touch " + point + "/only-copy");

    assertThat(node.cli("rm", point.parent())).isRefused(point, "pid " + owner.pid(), "--force");
    owner.run("test -e " + point + "/only-copy");

    assertThat(node.cli("rm", "--force", point.parent())).isDone();
    assertThat(point.parent()).doesNotExist();
  }

  @Test
  void aCopyOfOneOfTheHostsMountsIsNoReasonToRefuse(TestNode node) {
    var junk = node.path("tree/junk").write("");
    node.path("tree/data").bind(node.volumeWithCanaries().directory());
    node.process("app").inPrivateNamespace();

    assertThat(node.cli("rm", junk.parent())).isStuck();
    assertThat(junk).doesNotExist();
  }

  @Test
  void refusesFilesThatAreMountedElsewhere(TestNode node) {
    var bound = node.volumeWithCanaries(node.path("a/volume"));
    node.path("elsewhere").bind(bound.directory());
    var layer = node.volumeWithCanaries(node.path("b/layer"));
    node.host()
        .exec(
            "mount",
            "-t",
            "overlay",
            "-o",
            "lowerdir=" + layer.directory() + ":" + node.path("empty").mkdirs(),
            "overlay",
            node.path("merged").mkdirs());

    assertThat(node.cli("rm", node.path("a"))).isRefused("mounted at " + node.path("elsewhere"));
    assertThat(node.cli("rm", node.path("b"))).isRefused(node.path("merged"));
  }

  @Test
  void refusesARunningPodsDirectoryWhateverTheOptionsSay(TestNode node) {
    var pod = node.runningPod().emptyDir("cache");
    var app = node.process("app").in(pod);
    node.option("kubelet-root", node.path("wrong"));

    for (var path : List.of(pod.directory(), pod.mount("cache"), pod.directory().parent())) {
      assertThat(node.cli("rm", path)).isRefused(pod.id() + " is running", "pid " + app.pid());
    }
    assertThat(pod.mount("cache").resolve("scratch")).exists();
  }

  @Test
  void removesAPodsDirectoryOnlyIfThePodIsKnownToBeOver(TestNode node) {
    var starting = node.startingPod();
    var kept = node.gonePod();
    var gone = node.gonePod();
    assertThat(node.cli("keep", kept.id())).isDone();

    assertThat(node.cli("rm", starting.directory())).isRefused(starting.name(), "Pending");
    assertThat(node.cli("rm", kept.directory())).isRefused(kept.name(), VerdictText.notInTheApi());
    assertThat(node.cli("rm", "--node-name=other", gone.directory()))
        .isRefused("cannot tell", UnknownText.noSuchNode("other"));
    assertThat(node.cli("rm", gone.directory())).isDone();
    assertThat(gone).isRemoved();
  }

  @ParameterizedTest
  @ValueSource(strings = {"/", "/usr/.."})
  void refusesTheRoot(String root, TestNode node) {
    // Should the guard ever break, there must be nothing of the machine's to lose.
    var writable =
        "cut -d' ' -f5 /proc/self/mountinfo | grep -v ^/proc | xargs -I{} find {} -maxdepth 0 -type d -writable";
    assertThat(node.host().sh(writable).lines()).containsExactly(node.host().tree().toString());
    node.volumeWithCanaries();

    assertThat(node.cli("rm", root)).isRefused("refusing to remove");
  }
}
