package io.sandsweep.e2e;

import static io.sandsweep.e2e.node.NodeAssertions.assertThat;
import static org.assertj.core.api.Assertions.assertThat;

import io.sandsweep.e2e.node.Loop;
import io.sandsweep.e2e.node.NodePath;
import io.sandsweep.e2e.node.Python;
import io.sandsweep.e2e.node.TestNode;
import io.sandsweep.e2e.node.TestPod;
import io.sandsweep.e2e.node.Workshop;
import io.sandsweep.model.HolderDetail;
import io.sandsweep.model.text.HolderText;
import io.sandsweep.util.HostPath;
import java.util.List;
import org.junit.jupiter.api.Test;

/** A use whose path does not lead to the pod's directory keeps that directory, and no other. */
class IndirectUseTest {
  @Test
  void overlayKeepsItsLayersHoweverTheirPathsWereTyped(TestNode node) {
    var belowALink = podWithLayers(node);
    var root = node.path("root-link").symlinkTo(node.kubeletRoot());
    var cache = node.kubeletRoot().path().relativize(belowALink.mount("cache").path());
    var first = overlay(node, "first", root, all(root.resolve(cache.toString()) + "/"));
    var behindALink = podWithLayers(node);
    var link = node.path("link").symlinkTo(behindALink.mount("cache"));
    var second = overlay(node, "second", root, onlyLower(node, link.resolve("lower")));
    var relative = podWithLayers(node);
    relative.mount("cache").resolve("only").mkdirs();
    var third = overlay(node, "third", relative.mount("cache"), onlyLower(node, "./work/../only"));
    var unused = node.gonePod().emptyDir("cache");

    assertThat(node.clean("--timeout=2s")).isStuck().prints(first, second, third);
    assertKept(belowALink, behindALink, relative);
    assertThat(unused).isRemoved();

    List.of(first, second, third).forEach(NodePath::unmount);
    assertThat(node.clean()).isDone();
    List.of(belowALink, behindALink, relative).forEach(pod -> assertThat(pod).isRemoved());
  }

  @Test
  void relativeLayerThatContainsAPodsIdKeepsThatPod(TestNode node) {
    var pod = podWithLayers(node);
    var layer = node.kubeletRoot().path().relativize(pod.mount("cache").resolve("lower").path());
    var overlay = overlay(node, "merged", node.kubeletRoot(), onlyLower(node, layer));

    assertThat(node.clean("--timeout=2s")).isStuck().prints(overlay);

    assertKept(pod);
  }

  @Test
  void overlayWhoseSymlinkHasGoneIsFoundByItsWorkDirectory(TestNode node) {
    var pod = podWithLayers(node);
    var unused = podWithLayers(node);
    unused.mount("cache").resolve("work/work").mkdirs();
    var link = node.path("link").symlinkTo(pod.mount("cache"));
    var overlay = overlay(node, "merged", link, all(link + "/"));
    overlay.resolve("only-copy").write("new");
    node.host().exec("rm", link);

    assertThat(node.clean("--timeout=2s"))
        .isStuck()
        .prints(
            HolderText.phrase(new HolderDetail.OfOverlay(HostPath.of(overlay.toString()), false)));

    assertThat(pod.mount("cache").resolve("upper/only-copy")).exists();
    assertThat(unused).isRemoved();
  }

  @Test
  void overlayOfAnotherNamespaceKeepsOnlyWhatThatNamespaceCanSee(TestNode node) {
    var seen = node.gonePod().emptyDir("cache");
    seen.mount("cache").resolve("only").mkdirs();
    var unseen = node.gonePod().emptyDir("cache");
    String mount = "mount -t overlay -o %s overlay %s";
    var builder =
        node.process("builder")
            .inSlaveNamespace()
            .cd(seen.mount("cache"))
            .run(mount.formatted(onlyLower(node, "only"), node.path("merged").mkdirs()))
            .cd(node.path("merged"));
    // It leaves the node's tree behind, as a container does. Its layers would fit any pod.
    Python.run(
        node.process("workload").inPrivateNamespace(),
        node.path("own").mkdirs(),
        """
        assert libc.mount(b'own', path.encode(), b'tmpfs', 0, None) == 0
        os.chdir(path)
        for name in ('volumes', 'containers', 'merged', 'old'):
            os.mkdir(name)
        assert libc.mount(b'o', b'merged', b'overlay', 0, b'lowerdir=volumes:containers') == 0
        assert libc.pivot_root(b'.', b'old') == 0 and libc.umount2(b'/old', 2) == 0""");

    assertThat(node.clean()).isStuck().names(builder, "overlay");

    assertKept(seen);
    assertThat(unseen).isRemoved();
  }

  /** As containerd mounts an image with many layers. */
  @Test
  void runtimesRelativeLayersKeepNothing(TestNode node) {
    var pod = node.gonePod().emptyDir("cache");
    var store = node.path("snapshots");
    for (String layer : List.of("1/fs", "2/fs", "3/fs", "3/work")) {
      store.resolve(layer).mkdirs();
      pod.mount("cache").resolve(layer).mkdirs();
    }
    String options = "lowerdir=2/fs:1/fs,upperdir=%1$s/3/fs,workdir=%1$s/3/work".formatted(store);
    overlay(node, "rootfs", store, options);

    assertThat(node.clean("--timeout=2s")).isDone();
    assertThat(pod).isRemoved();
  }

  @Test
  void holdThroughADetachedBindKeepsTheDirectoryThatItIsIn(TestNode node) {
    var written = node.gonePod().emptyDir("cache");
    var entered = node.gonePod().emptyDir("cache");
    var mapped = node.gonePod().emptyDir("cache");
    var unused = node.gonePod().emptyDir("cache");
    var binds =
        List.of(
            node.path("a").bind(written.mount("cache")),
            node.path("b").bind(entered.mount("cache")),
            node.path("c").bind(mapped.mount("cache")),
            node.path("d").bind(node.path("elsewhere").mkdirs()));
    var writer = node.process("writer").run("exec 3>>" + binds.get(0).resolve("scratch"));
    var shell = node.process("shell").cd(binds.get(1));
    var mapper =
        Python.run(
            node.process("mapper"),
            binds.get(2).resolve("scratch"),
            """
            file = os.open(path, os.O_RDWR)
            READ_WRITE, SHARED = 3, 1
            assert libc.mmap(None, 4096, READ_WRITE, SHARED, file, ctypes.c_long(0)) != -1
            os.close(file)""");
    node.process("bystander").cd(binds.get(3));
    binds.forEach(bind -> node.host().exec("umount", "--lazy", bind));

    assertThat(node.clean())
        .isStuck()
        .names(writer, "file")
        .names(shell, "cwd")
        .names(mapper, "map")
        .prints(HolderText.phrase(HolderDetail.ThroughDetachedMount.FOUND));
    assertKept(written, entered, mapped);
    assertThat(unused).isRemoved();

    List.of(writer, shell, mapper).forEach(holder -> holder.exit());
    assertThat(node.clean("--timeout=20s")).isDone();
  }

  @Test
  void directoryThatIsTooLargeToSearchStaysWhileTheDoubtLasts(TestNode node) {
    node.host().exec("mount", "-t", "tmpfs", "-o", "nr_inodes=0", "tmpfs", node.kubeletRoot());
    node.kubeletRoot().resolve("pods").mkdirs();
    var large = node.gonePod().emptyDir("cache");
    new Workshop(node.host()).files(large.mount("cache").resolve("f"), 250_001);
    var small = node.gonePod().emptyDir("cache");
    var bind = node.path("bind").bind(node.kubeletRoot().resolve("other").mkdirs());
    var shell = node.process("shell").cd(bind);
    node.host().exec("umount", "--lazy", bind);

    assertThat(node.scan())
        .names(shell, "cwd")
        .prints(HolderText.phrase(HolderDetail.ThroughDetachedMount.NOT_RULED_OUT));
    node.clean(small.id(), "--timeout=30s");

    assertThat(small).isRemoved();
  }

  @Test
  void backingFileOfALoopDeviceStays(TestNode node) {
    var pod = node.gonePod().emptyDir("cache");
    var image = pod.mount("cache").resolve("disk.img").write("x".repeat(4096));
    var loop = Loop.attach(image);

    assertThat(node.clean("--timeout=2s")).isStuck().prints(loop.device());

    assertThat(image).exists();
  }

  /** Removing the mount point would destroy the tmpfs. */
  @Test
  void mountThatOnlyAnotherNamespaceHasKeepsTheDirectory(TestNode node) {
    var pod = node.gonePod().emptyDir("cache");
    var point = pod.mount("cache").resolve("own").mkdirs();
    var agent =
        node.process("agent")
            .inSlaveNamespace()
            .run("mount -t tmpfs tmpfs %1$s; touch %1$s/only-copy".formatted(point));

    assertThat(node.clean()).isStuck().names(agent, "copy");

    agent.run("test -f " + point.resolve("only-copy"));
  }

  private static TestPod podWithLayers(TestNode node) {
    var pod = node.gonePod().emptyDir("cache");
    List.of("lower", "upper", "work").forEach(name -> pod.mount("cache").resolve(name).mkdirs());
    return pod;
  }

  private static String all(String prefix) {
    return "lowerdir=%1$slower,upperdir=%1$supper,workdir=%1$swork".formatted(prefix);
  }

  private static String onlyLower(TestNode node, Object layer) {
    return "lowerdir=" + layer + ":" + node.path("empty").mkdirs();
  }

  private static NodePath overlay(TestNode node, String name, NodePath from, String options) {
    var point = node.path(name).mkdirs();
    node.host().sh("cd \"$1\"; mount -t overlay -o \"$2\" overlay \"$3\"", from, options, point);
    return point;
  }

  private static void assertKept(TestPod... pods) {
    assertThat(pods).allSatisfy(pod -> assertThat(pod.mount("cache").resolve("scratch")).exists());
  }
}
