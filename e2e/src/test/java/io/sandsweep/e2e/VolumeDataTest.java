package io.sandsweep.e2e;

import static io.sandsweep.e2e.api.Json.text;
import static io.sandsweep.e2e.node.NodeAssertions.assertThat;
import static io.sandsweep.e2e.node.Wait.eventually;

import io.sandsweep.e2e.node.Needs;
import io.sandsweep.e2e.node.NodePath;
import io.sandsweep.e2e.node.TestNode;
import io.sandsweep.e2e.node.Volume;
import io.sandsweep.model.Status;
import java.util.List;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** What the kubelet and a CSI driver leave in a volume's directory once it is unmounted. */
class VolumeDataTest {
  /** kubernetes#105536. */
  @Test
  void loneVolDataGoesAfterTheRetentionAndItsContentIsInTheJournal(TestNode node) {
    var pod = node.gonePod().volDataOnly("data");
    var content = pod.volData("data").read();

    assertThat(node.clean("--retention=1h")).isDone().changedNothing();
    assertThat(pod.volData("data")).exists();
    assertThat(node.clean()).isDone();

    assertThat(pod).isRemoved();
    assertThat(node.json("history").json().findValues("files"))
        .flatMap(files -> files.valueStream().map(JsonNode::asString).toList())
        .contains(content);
  }

  /** kubernetes#116847. */
  @Test
  void volDataStaysWhileTheNodeHasItsVolumeInUse(TestNode node) {
    var pod = node.gonePod().volDataOnly("data");
    var volume = "kubernetes.io/csi/" + TestNode.DRIVER + "^" + pod.handle("data");
    node.editNode(
        object -> object.withObjectProperty("status").putArray("volumesInUse").add(volume));

    var kept = node.clean();
    assertThat(kept).isStuck();
    assertThat(kept).hasStatus(pod, Status.RecordKept.class);
    assertThat(kept.status(pod)).contains(pod.handle("data"));
    assertThat(pod.volData("data")).exists();

    node.editNode(object -> object.withObjectProperty("status").remove("volumesInUse"));
    assertThat(node.clean()).isDone();
    assertThat(pod).isRemoved();
  }

  @Test
  void volDataThatTheDriverMayNeedOutlivesTheRetentionUnlessItPredatesTheBoot(TestNode node) {
    var recent = node.gonePod().emptyDir("cache").unmountedCsi("data");
    var old = node.gonePod().unmountedCsi("data");
    // The file's own time proves nothing: the clock may have been set forward.
    node.host().exec("touch", "-d", "2001-01-01", recent.volData("data"));
    assertThat(node.clean("--retention=1h")).isDone();
    NodePath state = node.stateDir().resolve("state.jsonl");
    state.write(state.read().replaceAll("(" + old.id() + ".*\"boot\":\")", "$1an earlier one "));
    node.run("--retention=100ms", "--stuck-after=100ms", "--resync=250ms");

    assertThat(node.awaitCause("RecordKept").note())
        .contains(TestNode.DRIVER, recent.handle("data"));
    eventually(() -> assertThat(old).isRemoved());
    // With this timeout, a clean that waited for the driver would fail the test.
    assertThat(node.clean("--retention=100ms", "--timeout=1h")).isStuck();
    assertThat(recent.directory().list()).containsExactly("volumes");
    assertThat(recent.mount("cache")).doesNotExist();
    assertThat(recent.mount("data").parent().list()).containsExactly("mount", "vol_data.json");

    assertThat(node.clean(recent.id(), "--retention=100ms")).isDone();
    assertThat(recent).isRemoved();
  }

  @Test
  void aTargetThatWasQuarantinedAndNotMadeAgainDoesNotPassForTheDriversWork(TestNode node) {
    var pod = node.gonePod().volDataOnly("data");
    // What a crash leaves between the two renames.
    pod.mount("data").parent().resolve(".sandsweep-replacement").mkdirs();

    node.run("--retention=100ms", "--stuck-after=100ms", "--resync=250ms");

    node.awaitCause("RecordKept");
    assertThat(pod.volData("data")).exists();
  }

  /** democratic-csi#344. */
  @Test
  void filesInAnUnmountedVolumeAreQuarantinedAndCanBeRestored(TestNode node) {
    var pod = node.gonePod().unmountedCsi("data");
    var stranded = Volume.plantIn(pod.mount("data"));

    assertThat(node.clean()).isDone();
    assertThat(pod).isRemoved();

    var entry = onlyEntry(node);
    assertThat(List.of("/id", "/name", "/volume", "/driver", "/handle"))
        .map(field -> text(entry, field))
        .containsExactly(pod.id(), pod.name(), "data", TestNode.DRIVER, pod.handle("data"));
    assertThat(entry.get("bytes").asLong()).isPositive();
    assertThat(node.host().exec("stat", "-c", "%a", quarantine(node))).isEqualTo("700\n");
    assertThat(stranded).isIntactIn(restore(node, entry));
  }

  /** democratic-csi#344. */
  @Test
  void filesThatAppearUnderAMountAreQuarantined(TestNode node) {
    var pod = node.gonePod().unmountedCsi("data");
    var hidden = Volume.plantIn(pod.mount("data"));
    pod.mount("data").bind(node.volumeWithCanaries().directory());

    assertThat(node.clean()).isDone();

    assertThat(pod).isRemoved();
    assertThat(hidden).isIntactIn(restore(node, onlyEntry(node)));
  }

  @Test
  void filesOfAnUnknownPluginAreQuarantinedAndDisposableOnesAreNot(TestNode node) {
    var pod = node.gonePod().emptyDir("cache");
    for (String plugin : List.of("configmap", "secret", "projected", "downward-api", "git-repo")) {
      pod.volumeDirectory(plugin, "settings").resolve("key").write("value");
    }
    pod.directory().resolve("userns").write("{}");
    var stranded = Volume.plantIn(pod.volumeDirectory("nfs", "share"));

    assertThat(node.clean()).isDone();

    assertThat(pod).isRemoved();
    assertThat(stranded).isIntactIn(restore(node, onlyEntry(node)));
  }

  @Test
  void strandedFilesStayWhereARenameIsImpossible(TestNode node) {
    node.kubeletRoot().resolve("pods").mountTmpfs("8m");
    var pod = node.gonePod().unmountedCsi("data");
    node.volumeWithCanaries(pod.mount("data"));

    var result = node.clean("--timeout=2s");

    assertThat(result).isStuck();
    assertThat(result).hasStatus(pod, Status.StepFailed.class);
    assertThat(result.status(pod)).contains("quarantine");
  }

  @Test
  void exportStreamsATarAndRestoreNeverOverwrites(TestNode node) {
    var stranded = Volume.plantIn(node.gonePod().unmountedCsi("data").mount("data"));
    assertThat(node.clean()).isDone();
    var entry = text(onlyEntry(node), "/entry");

    var occupied = node.path("occupied/table.db").write("newer");
    assertThat(node.cli("quarantine", "restore", entry, "--to", occupied.parent())).exitedWith(1);
    assertThat(occupied.parent().resolve(Volume.LOG)).exists();
    assertThat(occupied).hasContent("newer");

    var export = node.start("quarantine", "export", entry);
    assertThat(export.await()).isDone();
    var unpacked = node.path("unpacked").mkdirs();
    node.host().exec("tar", "-xf", export.outFile(), "-C", unpacked);
    var table = node.host().exec("find", unpacked, "-name", "table.db").strip();
    assertThat(stranded).isIntactIn(node.host().path(table).parent());
  }

  @Test
  void purgeRemovesOnlyWhatItIsAskedTo(TestNode node) {
    for (int i = 0; i < 3; i++) {
      Volume.plantIn(node.gonePod().unmountedCsi("data").mount("data"));
    }
    assertThat(node.clean()).isDone();
    var all = entries(node);
    assertThat(all).hasSize(3);

    assertThat(node.cli("quarantine", "purge")).exitedWith(2);
    assertThat(node.cli("quarantine", "purge", "../pods")).isRefused("../pods");
    assertThat(node.cli("quarantine", "purge", "--older-than=1h")).isDone();
    assertThat(node.cli("quarantine", "purge", all.get(0))).isDone();
    assertThat(entries(node)).containsExactlyElementsOf(all.subList(1, 3));

    assertThat(node.cli("quarantine", "purge", "--all")).isDone();
    assertThat(node.host().exec("find", node.kubeletRoot(), "-name", "table.db")).isEmpty();
  }

  /** A seccomp filter answers as OpenZFS before 2.2 does: EINVAL for a rename with any flag. */
  @Test
  void quarantineWorksWhereRenameTakesNoFlags(TestNode node) {
    Needs.program("python3");
    var stranded = Volume.plantIn(node.gonePod().unmountedCsi("data").mount("data"));
    String script =
        """
    import ctypes, os, struct, sys
    renameat2 = {"x86_64": 316, "aarch64": 276}[os.uname().machine]
    load, jump_if_equal, answer, allow, einval = 0x20, 0x15, 0x06, 0x7FFF0000, 0x50016
    rules = [(load, 0, 0, 0), (jump_if_equal, 0, 3, renameat2), (load, 0, 0, 48),
             (jump_if_equal, 1, 0, 0), (answer, 0, 0, einval), (answer, 0, 0, allow)]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *rule) for rule in rules))
    assert ctypes.CDLL(None).prctl(22, 2, struct.pack("HP", len(rules), ctypes.addressof(code))) == 0
    os.execv(sys.argv[1], sys.argv[1:])
    """;

    var clean =
        node.host()
            .start(node.variables(), "python3", "-c", script, TestNode.builtLauncher(), "clean");

    assertThat(clean.await()).isDone();
    assertThat(stranded).isIntactIn(restore(node, onlyEntry(node)));
  }

  private static List<String> entries(TestNode node) {
    return node.json("quarantine", "list").column("entries", "entry");
  }

  private static JsonNode onlyEntry(TestNode node) {
    var entries = node.json("quarantine", "list").items("entries");
    assertThat(entries).hasSize(1);
    return entries.get(0);
  }

  private static NodePath restore(TestNode node, JsonNode entry) {
    var target = node.path("restored");
    assertThat(node.cli("quarantine", "restore", text(entry, "/entry"), "--to", target)).isDone();
    return target;
  }

  private static NodePath quarantine(TestNode node) {
    return node.kubeletRoot().resolve("sandsweep-quarantine");
  }
}
