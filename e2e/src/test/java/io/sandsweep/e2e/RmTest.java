package io.sandsweep.e2e;

import static io.sandsweep.e2e.node.NodeAssertions.assertThat;

import io.sandsweep.e2e.node.TestNode;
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
