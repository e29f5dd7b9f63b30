package io.sandsweep.e2e;

import static io.sandsweep.e2e.api.Json.text;
import static io.sandsweep.e2e.node.NodeAssertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.sandsweep.e2e.api.Fault;
import io.sandsweep.e2e.node.TestNode;
import io.sandsweep.e2e.node.Volume;
import org.junit.jupiter.api.Test;

class WhyTest {
  @Test
  void namesEveryKindOfHolderAndNeedsNoApi(TestNode node) {
    var volume = node.volumeWithCanaries();
    var mount = node.gonePod().csi("data", volume).mount("data");
    var file = node.openFileIn(mount);
    var cwd = node.process("bash").cd(mount.resolve("wal"));
    var root = node.process("jailed").chroot(mount);
    var program = node.process("server").runProgramIn(mount);
    var map = node.process("loader").mapFileIn(mount);
    var sameFileElsewhere = node.openFileIn(volume.directory());
    node.api().fail(Fault.DOWN);

    var why = node.json("why", mount);

    assertThat(why)
        .isStuck()
        .names(file, "file")
        .names(cwd, "cwd")
        .names(root, "root")
        .names(program, "program")
        .names(map, "map");
    assertThat(text(why.json(), "/kind")).isEqualTo("mount");
    assertThat(why.column("holders", "path")).contains(Volume.LOG, "wal", "libplugin.so");
    assertThat(why.column("holders", "pid")).doesNotContain("" + sameFileElsewhere.pid());
    assertThat(node.cli("why", mount)).isStuck().prints("filebeat", file.pid(), Volume.LOG);
  }

  /** Neither descriptor's link begins with the mount point. */
  @Test
  void namesTheHolderOfAFileThatWasMovedOutOfItsBindOrDeleted(TestNode node) {
    var source = node.path("disk/source/moved").write("x").parent();
    var directory = node.path("deep/directory").bind(source);
    var file = node.path("deep/file").bind(node.path("disk/deleted").write("x"));
    var ofMoved = node.process("one").open(directory.resolve("moved"));
    var ofDeleted = node.process("other").open(file);
    node.host().sh("mv $1/moved $1/.. && rm $1/../deleted", source);

    assertThat(node.json("why", directory)).isStuck().names(ofMoved, "file");
    assertThat(node.json("why", file)).isStuck().names(ofDeleted, "file");
  }

  @Test
  void childMountHoldsItsParent(TestNode node) {
    var parent = node.path("parent").mountTmpfs("1m");
    var child = parent.resolve("child").mountTmpfs("1m");

    var why = node.json("why", parent);
    assertThat(why).isStuck();
    assertThat(why.items("holders"))
        .extracting(holder -> text(holder, "/how"), holder -> text(holder, "/path"))
        .containsExactly(tuple("mount", child.toString()));

    assertThat(node.cli("why", child)).isDone();
  }

  @Test
  void namesWhoIsInAPlainDirectory(TestNode node) {
    var directory = node.path("plain/inner").mkdirs().parent();
    var inside = node.process("bash").cd(directory.resolve("inner"));
    node.process("bash").cd(node.path("plain-sibling").mkdirs());

    var why = node.json("why", directory);

    assertThat(why).isStuck().names(inside, "cwd");
    assertThat(text(why.json(), "/kind")).isEqualTo("directory");
    assertThat(why.items("holders")).hasSize(1);
  }

  @Test
  void namesTheTasksOfACgroupAndOfItsChildren(TestNode node) {
    var pod = node.gonePod();
    var task = node.process("postgres").in(pod);

    var why = node.json("why", pod.cgroups().get(0));

    assertThat(why).isStuck().names(task);
    assertThat(text(why.json(), "/kind")).isEqualTo("cgroup");
  }

  @Test
  void missingPathIsWrongUsage(TestNode node) {
    assertThat(node.cli("why", node.path("missing"))).isRefused(node.path("missing"));
  }
}
