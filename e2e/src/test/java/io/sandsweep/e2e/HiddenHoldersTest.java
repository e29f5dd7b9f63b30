package io.sandsweep.e2e;

import static io.sandsweep.e2e.api.Json.text;
import static io.sandsweep.e2e.node.NodeAssertions.assertThat;
import static io.sandsweep.e2e.node.Wait.eventually;
import static io.sandsweep.e2e.node.Wait.throughout;
import static io.sandsweep.model.HolderDetail.TaskState.Condition.FROZEN;
import static io.sandsweep.model.HolderDetail.TaskState.Condition.UNKILLABLE;

import io.sandsweep.e2e.node.Cgroups;
import io.sandsweep.e2e.node.Fuse;
import io.sandsweep.e2e.node.Holder;
import io.sandsweep.e2e.node.Loop;
import io.sandsweep.e2e.node.Needs;
import io.sandsweep.e2e.node.NodePath;
import io.sandsweep.e2e.node.Python;
import io.sandsweep.e2e.node.TestNode;
import io.sandsweep.e2e.node.TestPod;
import io.sandsweep.e2e.node.Volume;
import io.sandsweep.model.HolderDetail;
import io.sandsweep.model.HolderKind;
import io.sandsweep.model.Platform;
import io.sandsweep.model.Remedy;
import io.sandsweep.model.text.HolderText;
import io.sandsweep.model.text.LogText;
import io.sandsweep.model.text.Reader;
import io.sandsweep.model.text.RemedyText;
import io.sandsweep.util.HostPath;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** What lsof does not show. */
class HiddenHoldersTest {
  /** Swap cannot be confined to a namespace, so a recorded /proc/swaps stands in for it. */
  @Test
  void whyAndScanNameEachKindWithItsRemedy(TestNode node) {
    var pod = node.gonePod().csi("data", node.volumeWithCanaries());
    var mount = pod.mount("data");
    var descriptor =
        python(
            node, "own-files", mount, "in_thread(CLONE_FILES, lambda: open(path + '/table.db'))");
    var directory = python(node, "own-cwd", mount, "in_thread(CLONE_FS, lambda: os.chdir(path))");
    var socket =
        python(node, "server", mount, "os.chdir(path); s = bound('api.sock'); os.chdir('/')");
    var threadsSocket =
        python(
            node,
            "own-socket",
            mount,
            "os.chdir(path); in_thread(CLONE_FILES, lambda: bound('thread.sock'))");
    var elsewhere = python(node, "bystander", node.path("other.sock"), "s = bound(path)");
    var loop = Loop.attach(mount.resolve("disk.img").write("x".repeat(4096)));
    var swaps = "Filename\tType\tSize\tUsed\tPriority\n%s/swap\\040file  file\t1020\t0\t-2\n";
    node.host().path("/proc/swaps").bind(node.path("swaps").write(swaps.formatted(mount)));
    var overlay = overlay(node, mount.resolve("a"));
    var follower = node.process("follower").inSlaveNamespace();
    var monitor = node.process("monitor").inPrivateNamespace();

    var why = node.json("why", mount);
    var scan = node.scan();

    for (var result : List.of(why, scan)) {
      assertThat(result)
          .isStuck()
          .names(descriptor, "file")
          .names(directory, "cwd")
          .names(socket, "socket")
          .names(threadsSocket, "socket")
          .names(monitor, "copy")
          .prints(
              hold(HolderKind.SOCKET, "api.sock", null),
              hold(HolderKind.SOCKET, "thread.sock", null))
          .prints(
              hold(HolderKind.LOOP, "disk.img", new HolderDetail.OfLoop(pathOf(loop.device()))),
              "losetup -d " + loop.device())
          .prints(
              hold(HolderKind.SWAP, "swap file", null),
              remedy(new Remedy.UndoHold(HolderKind.SWAP, null, 0)))
          .prints(hold(HolderKind.OVERLAY, "a", new HolderDetail.OfOverlay(pathOf(overlay), true)))
          .prints(remedy(new Remedy.StopProcess(monitor.pid(), true)));
      assertThat(otherThreadsOf(node, descriptor))
          .anyMatch(
              thread ->
                  result.out().contains(HolderText.phrase(new HolderDetail.InThread(thread))));
    }
    assertThat(why.column("holders", "command"))
        .doesNotContain(elsewhere.command(), follower.command());
  }

  @Test
  void busyMountWithNoVisibleHolderIsToldFromOneThatASocketHolds(TestNode node) {
    var unseen = node.gonePod().csi("unseen", node.volumeWithCanaries());
    var courier =
        python(
            node,
            "courier",
            unseen.mount("unseen").resolve(Volume.LOG),
            """
            here, there = socket.socketpair()
            with open(path) as file:
                socket.send_fds(here, [b'in transit'], [file.fileno()])""");
    var served = node.gonePod().csi("served", node.volumeWithCanaries());
    var server =
        python(
            node,
            "server",
            served.mount("served"),
            "os.chdir(path); s = bound('s'); os.chdir('/')");
    node.run("--stuck-after=0s", "--resync=1h");

    eventually(
        () ->
            assertThat(node.api().events("UnmountStuck"))
                .anyMatch(it -> it.cause().equals("BusyMount") && it.note().contains("\"unseen\""))
                .anySatisfy(
                    it ->
                        assertThat(it.note())
                            .contains(server.pidInWords(), hold(HolderKind.SOCKET, "s", null))));

    courier.exit();
    server.exit();
    eventually(() -> assertThat(served).isRemoved());
  }

  @Test
  void mountOfAPodsFileIsUseInANamespaceThatNoProcessShows(TestNode node) {
    var hosts = node.path("container/hosts").write("");
    var byDescriptor = node.gonePod().csi("data", node.volumeWithCanaries());
    var byBind = node.gonePod().csi("data", node.volumeWithCanaries());
    var byThread = node.gonePod().csi("data", node.volumeWithCanaries());
    var layered = node.gonePod().emptyDir("cache");
    var unused = node.gonePod().csi("data", node.volumeWithCanaries());
    var overlay = overlay(node, layered.mount("cache"));

    var first = container(node, byDescriptor, hosts);
    var keeper = node.process("shim").run("exec 7</proc/" + first.pid() + "/ns/mnt");
    first.exit();
    var pins = node.path("pins").mountTmpfs("1m");
    node.host().exec("mount", "--make-private", pins);
    var second = container(node, byBind, hosts);
    var pin = pins.resolve("mnt").bind(node.host().path("/proc/" + second.pid() + "/ns/mnt"));
    second.exit();
    var threaded =
        python(
            node,
            "runc",
            byThread.etcHosts(),
            """
            SLAVES, BIND = 0x84000, 0x1000
            def enter():
                assert libc.mount(None, b'/', None, SLAVES, None) == 0
                assert libc.mount(path.encode(), b'%s', None, BIND, None) == 0
            in_thread(CLONE_NEWNS, enter)"""
                .formatted(hosts));

    assertThat(node.json("why", byDescriptor.directory())).names(keeper, "namespace");
    var result = node.clean();
    assertThat(result)
        .isStuck()
        .names(keeper, "namespace")
        .names(threaded, "mount")
        .prints(
            HolderText.phrase(new HolderDetail.KeptBy(HostPath.of("7"), false)),
            HolderText.phrase(new HolderDetail.KeptBy(pathOf(pin), true)));
    List.of(byDescriptor, byBind, byThread)
        .forEach(pod -> assertThat(pod.mount("data")).isMounted());
    assertThat(layered.mount("cache").resolve("scratch")).exists();
    assertThat(unused).hasNoMounts();

    keeper.exit();
    threaded.exit();
    overlay.unmount();
    pin.unmount();
    assertThat(node.clean()).isDone();
    List.of(byDescriptor, byBind, byThread, layered).forEach(pod -> assertThat(pod).isRemoved());
  }

  /**
   * On some kernels, maps waits for a lock that a process holds while it waits for a filesystem.
   * Here it does not, so a file of the hung filesystem is bound over it.
   */
  @Test
  void searchIsBlockedNeitherByAHungFilesystemNorByProcfs(TestNode node) {
    var fuse = Fuse.mountAt(node.path("hung"));
    var reader = node.process("reader").cd(fuse.point()).open(fuse.point().resolve("file"));
    var mount = node.path("healthy").mountTmpfs("1m");
    var locked = node.process("locked").cd(mount);
    node.host().path("/proc/" + locked.pid() + "/maps").bind(fuse.point().resolve("file"));
    var later = node.process("loader").mapFileIn(mount);
    fuse.stop();

    var other = node.json("why", mount);
    var own = node.json("why", fuse.point());

    assertThat(other).isStuck().names(locked, "cwd").names(later, "map");
    assertThat(other.items("hiddenPids")).map(JsonNode::asInt).containsExactly(locked.pid());
    assertThat(own).isStuck().names(reader, "cwd").names(reader, "file");
  }

  /** The hung filesystem stands in for a lock again, this time the one that links need. */
  @Test
  void holderWhoseLinksBlockDoesNotHoldUpNewsOfOtherPods(TestNode node) {
    var fuse = Fuse.mountAt(node.path("hung"));
    var held = node.gonePod().csi("data", node.volumeWithCanaries());
    var locked = node.openFileIn(held.mount("data"));
    var controller = node.run("--stuck-after=0s", "--resync=1h");
    eventually(() -> assertThat(controller.log()).contains(LogText.heldBy() + locked.inWords()));

    node.host().path("/proc/" + locked.pid() + "/fd").bind(fuse.point().resolve("dir"));
    fuse.stop();
    eventually(() -> assertThat(fuse.waiting()).isPositive());
    throughout(Duration.ofSeconds(1), () -> assertThat(held.mount("data")).isMounted());
    // With no retry left to come, only the mount table can bring the next pass about.
    held.running();
    controller.awaitMetric(0, "sandsweep_queue_depth");
    throughout(Duration.ofSeconds(3), () -> assertThat(held.mount("data")).isMounted());
    var other = node.gonePod().csi("data", node.volumeWithCanaries());

    eventually(() -> assertThat(other).hasNoMounts());
  }

  /** containerd#8102 and kubernetes#123766. */
  @Test
  void frozenTaskIsToldFromOneThatCannotDie(TestNode node) {
    var cgroups = node.useCgroups(Cgroups.Layout.HYBRID, Cgroups.Driver.CGROUPFS);
    Needs.that(cgroups.hierarchies().size() == 3, "the cgroup v1 freezer");
    var frozenV2 = node.gonePod();
    var frozenV1 = node.gonePod();
    var dying = node.gonePod();
    var busy = node.gonePod();
    var paused = node.process("paused").in(frozenV2);
    var sleeper = node.process("sleeper").in(frozenV1);
    node.process("postgres").in(busy);
    var fuse = Fuse.mountAt(node.path("hung")).swallowRequests();
    var victim =
        Python.run(
            node.process("java").in(dying),
            fuse.point().resolve("file"),
            "threading.Thread(target=os.stat, args=[path]).start()");
    eventually(() -> assertThat(fuse.waiting()).isPositive());
    var process = node.host().path("/proc/" + victim.pid());
    int thread = otherThreadsOf(node, victim).get(0);
    node.host().sh("kill -KILL $1", victim.pid());
    eventually(() -> assertThat(process.resolve("status").read()).contains("State:\tZ"));
    frozenV2.cgroups().get(0).resolve("cgroup.freeze").write("1");
    var freezer = frozenV1.cgroups().get(2).resolve("freezer.state");

    try (var thaw = freeze(freezer)) {
      node.run("--stuck-after=0s");
      eventually(() -> assertThat(node.api().events("CgroupStuck")).hasSize(3));

      assertThat(note(node, frozenV2))
          .contains(paused.command(), paused.pidInWords(), remedyFor(FROZEN));
      assertThat(note(node, frozenV1)).contains(task(FROZEN, sleeper.pid()), remedyFor(FROZEN));
      assertThat(note(node, dying))
          .contains(task(UNKILLABLE, thread), remedyFor(UNKILLABLE))
          .containsPattern(" D \\w+ \\w*(request|fuse)")
          .doesNotContain(remedyFor(FROZEN));
      assertThat(node.awaitEvent("StrayProcesses").note()).contains(busy.name());
      var why = node.json("why", frozenV1.cgroups().get(1));
      assertThat(text(why.items("holders").get(0), "/detail"))
          .startsWith(task(FROZEN, sleeper.pid()));
    }
  }

  private interface Thaw extends AutoCloseable {
    @Override
    void close();
  }

  /** A task that version 1 has frozen outlives SIGKILL, and would keep the node from ending. */
  private static Thaw freeze(NodePath state) {
    state.write("FROZEN");
    return () -> state.write("THAWED");
  }

  private static String note(TestNode node, TestPod pod) {
    return node.api().events("CgroupStuck").stream()
        .filter(event -> event.annotation("sandbox").equals(pod.name()))
        .map(event -> event.note())
        .findFirst()
        .orElseThrow();
  }

  private static Holder python(TestNode node, String command, NodePath path, String script) {
    return Python.run(node.process(command), path, script);
  }

  private static Holder container(TestNode node, TestPod pod, NodePath hosts) {
    return node.process("container").inSlaveNamespace().bind(pod.etcHosts(), hosts);
  }

  private static NodePath overlay(TestNode node, NodePath layer) {
    var point = node.path("overlay").mkdirs();
    var options = "lowerdir=" + layer + ":" + node.path("empty").mkdirs();
    node.host().exec("mount", "-t", "overlay", "-o", options, "overlay", point);
    return point;
  }

  private static List<Integer> otherThreadsOf(TestNode node, Holder process) {
    return node.host().path("/proc/" + process.pid() + "/task").list().stream()
        .map(Integer::valueOf)
        .filter(id -> id != process.pid())
        .toList();
  }

  private static HostPath pathOf(NodePath path) {
    return HostPath.of(path.toString());
  }

  private static String hold(HolderKind how, String path, HolderDetail detail) {
    return HolderText.hold(how, HostPath.of(path), detail);
  }

  private static String remedy(Remedy remedy) {
    return RemedyText.of(remedy, Reader.onNode(Platform.KUBERNETES));
  }

  /** A thread in state D, up to its wait channel. */
  private static String task(HolderDetail.TaskState.Condition condition, int thread) {
    return HolderText.phrase(inStateD(condition, thread));
  }

  private static String remedyFor(HolderDetail.TaskState.Condition condition) {
    return remedy(new Remedy.UndoHold(HolderKind.TASK, inStateD(condition, 0), 0));
  }

  private static HolderDetail inStateD(HolderDetail.TaskState.Condition condition, int thread) {
    return new HolderDetail.TaskState(condition, thread, "D", "");
  }
}
