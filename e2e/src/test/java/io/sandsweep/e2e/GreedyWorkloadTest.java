package io.sandsweep.e2e;

import static io.sandsweep.e2e.node.NodeAssertions.assertThat;

import io.sandsweep.e2e.node.Holder;
import io.sandsweep.e2e.node.Needs;
import io.sandsweep.e2e.node.NodePath;
import io.sandsweep.e2e.node.Python;
import io.sandsweep.e2e.node.Result;
import io.sandsweep.e2e.node.TestNode;
import io.sandsweep.e2e.node.Workshop;
import io.sandsweep.model.HolderDetail;
import io.sandsweep.model.text.HolderText;
import io.sandsweep.util.HostPath;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** Whatever one workload does, the pods that it has no tie to are torn down. */
class GreedyWorkloadTest {
  private static final String SMALL_HEAP = "-Xms32m -Xmx32m -Xmn4m -Djavax.net.ssl.trustStore=NONE";

  /** Runs its arguments in a Landlock domain, which may not read the links of those outside. */
  private static final String CONFINED =
      """
      import ctypes, os, struct, sys
      libc = ctypes.CDLL(None)
      NO_NEW_PRIVILEGES, CREATE_RULESET, RESTRICT_SELF, SCOPE_SIGNALS = 38, 444, 446, 2
      libc.prctl(NO_NEW_PRIVILEGES, 1, 0, 0, 0)
      rules = libc.syscall(CREATE_RULESET, struct.pack('QQQ', 0, 0, SCOPE_SIGNALS), 24, 0)
      if rules < 0 or libc.syscall(RESTRICT_SELF, rules, 0) < 0:
          sys.exit(77)
      os.execv(sys.argv[1], sys.argv[1:])
      """;

  @Test
  void tableLargerThanTheHeapIsSearchedToItsEnd(TestNode node) {
    var used = node.gonePod().csi("data", node.volumeWithCanaries());
    var unused = node.gonePod().csi("data", node.volumeWithCanaries());
    var greedy =
        Python.run(
            node.process("greedy").inSlaveNamespace(),
            node.path("playground").mkdirs(),
            """
            assert libc.mount(b'top', path.encode(), b'tmpfs', 0, None) == 0
            for n in range(2500):
                os.mkdir(f'{path}/{n}')
                source = b'%%d' %% n + b' ' * 4000
                assert libc.mount(source, f'{path}/{n}'.encode(), b'tmpfs', 0, None) == 0
            open(path + '/hosts', 'w')
            assert libc.mount(b'%s', f'{path}/hosts'.encode(), None, 0x1000, None) == 0"""
                .formatted(used.etcHosts()));

    var result = node.variable("SANDSWEEP_JAVA_OPTS", SMALL_HEAP).clean("--timeout=10s");

    assertThat(result).isStuck().names(greedy, "mount");
    assertThat(used.mount("data")).isMounted();
    assertThat(unused).isRemoved();
  }

  /** Every row is a view of the pods' directory, so each bears on them, and they do not fit. */
  @Test
  void tableWithTooManyRowsOfInterestBlocksOnlyThePodThatItMounts(TestNode node) {
    var used = node.gonePod().csi("data", node.volumeWithCanaries());
    var entered = node.gonePod().emptyDir("cache");
    var unused = node.gonePod().csi("data", node.volumeWithCanaries());
    var greedy =
        Python.run(
            node.process("greedy")
                .inSlaveNamespace()
                .bind(used.etcHosts(), node.path("hosts").write(""))
                .cd(entered.mount("cache")),
            node.path("playground").mkdirs(),
            """
            pods = b'%s'
            assert libc.mount(b'top', path.encode(), b'tmpfs', 0, None) == 0
            for n in range(2000):
                target = '/'.join([path, str(n)] + ['x' * 250] * 14)
                os.makedirs(target)
                assert libc.mount(pods, target.encode(), None, 0x1000, None) == 0
                assert libc.mount(None, target.encode(), None, 0x40000, None) == 0"""
                .formatted(node.kubeletRoot()));

    // Each look reads that table, and the unused pod needs several.
    var result = node.variable("SANDSWEEP_JAVA_OPTS", "-Xmx128m").clean("--timeout=20s");

    assertThat(result)
        .isStuck()
        .names(greedy, "unseen")
        .names(greedy, "cwd")
        .prints(HolderText.phrase(HolderDetail.Unseen.TABLE_TOO_LARGE));
    assertThat(used.mount("data")).isMounted();
    assertThat(entered.directory()).exists();
    assertThat(unused).isRemoved();
  }

  @Test
  void copiesOfANamespacesDescriptorTakeNoMemory(TestNode node) {
    var pod = node.gonePod().csi("data", node.volumeWithCanaries());
    Python.run(
        node.process("greedy").inSlaveNamespace(),
        node.path("unused"),
        """
        import resource
        most = min(resource.getrlimit(resource.RLIMIT_NOFILE)[1], 10000)
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
        old = os.open('/proc/self/ns/mnt', os.O_RDONLY)
        assert libc.unshare(CLONE_NEWNS) == 0
        for number in range(100, most):
            os.dup2(old, number)
        for _ in range(60000 // most):
            if os.fork() == 0:
                time.sleep(600)
                os._exit(0)""");

    assertThat(node.variable("SANDSWEEP_JAVA_OPTS", SMALL_HEAP).clean("--timeout=20s")).isDone();

    assertThat(pod).isRemoved();
  }

  /** The kernel counts a process's reads, which a slow machine does not change. */
  @Test
  void threadsInNamespacesOfTheirOwnCostAFewReadsEach(TestNode node) {
    int threads = 150;
    var pod = node.gonePod().csi("data", node.volumeWithCanaries());
    Python.run(
        node.process("greedy").open(pod.mount("data")),
        node.path("unused"),
        """
        for _ in range(%d):
            in_thread(CLONE_NEWNS | CLONE_FILES, lambda: None)"""
            .formatted(threads));

    // A shell's counts include those of the children that it has waited for.
    String counts =
        node.host()
            .start(
                node.variables(),
                "sh",
                "-c",
                "\"$0\" scan >&2; sed -n 's/^syscr: //p' /proc/$$/io",
                TestNode.builtLauncher())
            .await()
            .out();

    Needs.that(!counts.isBlank(), "a kernel with I/O accounting");
    assertThat(Integer.parseInt(counts.strip())).isLessThan(100 * threads);
  }

  @Test
  void onlyAPrivilegedProcessPassesForTheKubelet(TestNode node) {
    var live = node.runningPod().emptyDir("cache");
    var pod = node.gonePod().csi("data", node.volumeWithCanaries());
    String mount = "assert libc.mount(b't', path.encode(), b'tmpfs', 0, None) == 0\n";
    Python.run(
        node.process("kubelet"),
        live.mount("cache"),
        """
        CLONE_NEWUSER = 0x10000000
        assert libc.unshare(CLONE_NEWUSER | CLONE_NEWNS) == 0
        """
            + mount);
    Python.run(
        node.process("kubelet").inSlaveNamespace(),
        live.mount("cache"),
        mount + "assert libc.capset((ctypes.c_int * 2)(0x20080522, 0), bytes(24)) == 0");

    assertThat(node.clean()).isDone();
    assertThat(pod).isRemoved();

    var real = Python.run(node.process("kubelet").inSlaveNamespace(), live.mount("cache"), mount);
    assertThat(node.scan()).cannotKnow("the kubelet", real.pidInWords());
  }

  /** Together they would show 156,000 mounts, if each counted as a namespace. */
  @Test
  void hiddenProcessesBlockOnlyAPodThatTheyAreTiedTo(TestNode node) {
    var unused = node.gonePod().csi("data", node.volumeWithCanaries());
    var inCgroup = node.gonePod().csi("data", node.volumeWithCanaries());
    var copied = node.gonePod().csi("data", node.volumeWithCanaries());
    var workshop = new Workshop(node.host());
    NodePath source = node.path("source").mountTmpfs("1m");
    workshop.binds(source, node.path("many").mkdirs().resolve("m"), 620);
    for (int i = 0; i < 250; i++) {
      workshop.standIn(source);
    }
    var task = node.process("task").in(inCgroup);
    // A copy that has a mount on it outlives the host's unmount.
    Holder agent =
        node.process("agent")
            .inSlaveNamespace()
            .run("mount -t tmpfs tmpfs " + copied.mount("data").resolve("sub").mkdirs());

    Result result = confined(node, "clean", "-o", "json", "--timeout=3s");

    assertThat(result).isStuck().names(task, "task").names(agent, "unseen");
    assertThat(unused).isRemoved();
    assertThat(inCgroup.mount("data")).isMounted();
    assertThat(copied.directory()).exists();
  }

  @Test
  void unreadableNamespaceWithNoProcessBlocksNothing(TestNode node) {
    var pod = node.gonePod().emptyDir("cache");
    var pins = node.path("pins").mountTmpfs("1m");
    node.host().exec("mount", "--make-private", pins);
    var stranger = node.process("stranger").inSlaveNamespace();
    var pin = pins.resolve("mnt").bind(node.host().path("/proc/" + stranger.pid() + "/ns/mnt"));
    stranger.exit();
    pin.bind(node.path("cover").write(""));

    assertThat(node.json("why", pod.directory()).items("unreadNamespaces"))
        .map(JsonNode::asString)
        .singleElement()
        .asString()
        .contains(HolderText.phrase(new HolderDetail.KeptBy(HostPath.of(pin.toString()), true)));
    assertThat(node.clean("--timeout=2s")).isDone();
    assertThat(pod).isRemoved();
  }

  private static Result confined(TestNode node, Object... arguments) {
    Needs.program("python3");
    var launch = Stream.of("python3", "-I", "-S", "-c", CONFINED, TestNode.builtLauncher());
    Result result =
        node.host()
            .start(node.variables(), Stream.concat(launch, Stream.of(arguments)).toArray())
            .await();
    Needs.that(result.exitCode() != 77, "Landlock, from Linux 6.12");
    return result;
  }
}
