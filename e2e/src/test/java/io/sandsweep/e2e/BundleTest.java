package io.sandsweep.e2e;

import static io.sandsweep.e2e.node.NodeAssertions.assertThat;

import io.sandsweep.e2e.node.NodePath;
import io.sandsweep.e2e.node.Result;
import io.sandsweep.e2e.node.TestNode;
import org.junit.jupiter.api.Test;

/** {@code sandsweep bundle} on a node. {@link OperatingTest} has it from a laptop. */
class BundleTest {
  /** In every place that a bundle must not quote. */
  private static final String SECRET = "hunter2";

  @Test
  void namesTheHolderAndQuotesNoSecret(TestNode node) {
    var pod =
        node.gonePod()
            .csi("data", node.volumeWithCanaries())
            .secret("token")
            .unmountedCsi("remote");
    pod.mount("token").resolve("token").write(SECRET + " in a file");
    node.host()
        .exec(
            "mount",
            "-t",
            "tmpfs",
            "-o",
            "size=1m",
            "redis://:" + SECRET + "@db",
            pod.mount("remote"));
    // Unlike most filesystems, an overlay shows text of its maker's choice among its options.
    node.host()
        .exec(
            "mount",
            "-t",
            "overlay",
            "-o",
            "lowerdir=%s:%s"
                .formatted(node.path("key=" + SECRET).mkdirs(), node.path("lower").mkdirs()),
            "overlay",
            pod.unmountedCsi("layers").mount("layers"));
    var shipper = node.pod("logging/filebeat").running().withCgroups();
    shipper.edit(
        it -> {
          it.withObject("/metadata/annotations").put("password", SECRET);
          it.withObject("/spec/containers/0").putArray("args").add(SECRET);
          it.withObject("/spec/containers/0").putArray("env").addObject().put("value", SECRET);
          it.withObject("/status/containerStatuses/0")
              .put("image", "filebeat:8.1")
              .put("imageID", "sha256:0123");
        });
    var holder =
        node.process("filebeat")
            .in(shipper)
            .inSlaveNamespace()
            .open(pod.mount("remote").resolve("wal").write(SECRET));
    holder.run(
        "true; exec env PASSWORD=%s sh -c 'echo ok; while read -r line; do eval \"$line\"; done' --password=%1$s"
            .formatted(SECRET));
    holder.run("printf 'db -p%s' >/proc/$$/comm".formatted(SECRET));
    NodePath unit = node.cgroups().hierarchies().get(0).resolve("backup.service").mkdirs();
    node.process("tar").inCgroup(unit).cd(pod.mount("layers"));
    assertThat(node.clean("--timeout=1s")).isStuck().prints("db -p" + SECRET);
    assertThat(node.host().sh("cat /proc/$1/cmdline /proc/$1/environ", holder.pid()))
        .contains("--password=" + SECRET, "PASSWORD=" + SECRET);
    assertThat(node.cli("history").out()).contains("(omitted)").doesNotContain("redis://");

    var archive = node.path("bundle.tar.gz");
    assertThat(node.cli("bundle", pod.name(), "--file", archive)).isDone().prints("2 holders");

    assertThat(node.host().exec("tar", "-tzf", archive).lines())
        .containsExactly("sandsweep-bundle/summary.txt", "sandsweep-bundle/bundle.json");
    assertThat(node.host().exec("tar", "-xzOf", archive)).doesNotContain(SECRET);
    assertThat(node.host().exec("tar", "-xzOf", archive, "sandsweep-bundle/summary.txt"))
        .startsWith("What to change\n")
        .containsSubsequence(
            "in logging/filebeat (filebeat:8.1)", "narrow its hostPath", " on node ")
        .contains(
            "Holder, pid " + holder.pid(),
            "runs in: logging/filebeat",
            "image: filebeat:8.1 sha256:0123")
        .contains(
            "program: " + node.host().exec("readlink", "/proc/" + holder.pid() + "/exe").strip())
        .contains("unit: backup.service", "Linux " + System.getProperty("os.version"))
        .contains("- tmpfs (omitted) rw,size=1024k", "unmount " + pod.mount("data"))
        .containsPattern("its mount: .*remote/mount master:\\d+");
    assertThat(node.cli("bundle", pod.id(), "--file", archive)).isRefused("exists already");
  }

  @Test
  void namesTheCauseAndTheDriverOfStrandedFiles(TestNode node) {
    var pod = node.gonePod().unmountedCsi("data");
    pod.mount("data").resolve("only-copy").write(SECRET);

    Result bundle = node.json("bundle", pod.name());

    assertThat(bundle.column("changes", "software"))
        .singleElement()
        .asString()
        .startsWith("CSI driver ");
    assertThat(bundle.json().at("/sandboxes/0/findings/0/cause").asString())
        .isEqualTo("StrandedFiles");
    assertThat(bundle.out()).doesNotContain(SECRET);
  }

  @Test
  void aRemovedPodHasItsJournalWithoutTheCopiesOfFiles(TestNode node) {
    var pod = node.gonePod().volDataOnly("data").withCgroups();
    var record = pod.volData("data");
    record.write(record.read().replace("{", "{\"password\":\"" + SECRET + "\","));
    assertThat(node.clean()).isDone();
    assertThat(node.cli("history")).prints(SECRET);

    Result bundle = node.json("bundle", pod.name());

    assertThat(bundle).isDone();
    assertThat(bundle.out()).doesNotContain(SECRET);
    assertThat(bundle.json().findValues("files").toString()).contains("vol_data.json");
    assertThat(node.json("bundle", "shop/typo")).isRefused("no pod shop/typo");
  }
}
