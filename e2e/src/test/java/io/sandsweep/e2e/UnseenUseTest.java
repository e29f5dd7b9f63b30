package io.sandsweep.e2e;

import static io.sandsweep.e2e.node.NodeAssertions.assertThat;
import static io.sandsweep.e2e.node.Wait.eventually;
import static org.assertj.core.api.SoftAssertions.assertSoftly;

import io.sandsweep.e2e.node.Needs;
import io.sandsweep.e2e.node.NodePath;
import io.sandsweep.e2e.node.Python;
import io.sandsweep.e2e.node.TestNode;
import io.sandsweep.e2e.node.TestPod;
import io.sandsweep.model.HolderDetail;
import io.sandsweep.model.HolderKind;
import io.sandsweep.model.text.HolderText;
import io.sandsweep.util.HostPath;
import org.junit.jupiter.api.Test;

/** What is hard to see is not taken for absent, and holds up only the pod that it uses. */
class UnseenUseTest {
  private static final String DESCEND =
      """
      os.chdir(path)
      for _ in range(%d):
          os.mkdir('%s')
          os.chdir('%2$s')
      """;

  /** Each process hands over to a child after 50 ms, which is less than one look at all takes. */
  @Test
  void namespaceAndWorkingDirectoryOfShortLivedProcessesCount(TestNode node) {
    var bound = node.gonePod().emptyDir("cache");
    var entered = node.gonePod().emptyDir("cache");
    var unused = node.gonePod().csi("data", node.volumeWithCanaries());
    Python.run(
        node.process("crowd"),
        node.path("crowd"),
        """
        for _ in range(5000):
            threading.Thread(target=time.sleep, args=[600], daemon=True).start()""");
    var job = node.process("job").inSlaveNamespace().cd(entered.mount("cache"));
    Python.run(
        job.bind(bound.mount("cache"), node.path("target").mkdirs()),
        node.path("stop"),
        """
        if os.fork() == 0:
            os.closerange(0, 3)
            for _ in range(1200):
                time.sleep(0.05)
                if os.path.exists(path) or os.fork():
                    break
            os._exit(0)""");
    job.exit();

    var result = node.clean("--timeout=2s");
    node.path("stop").write("");

    assertThat(result).isStuck();
    assertThat(scratchOf(bound)).exists();
    assertThat(scratchOf(entered)).exists();
    assertThat(unused).isRemoved();
  }

  @Test
  void pathsPastPathMaxAndMountsOutsideAChrootCount(TestNode node) {
    var deep = node.gonePod().emptyDir("cache");
    var deeper = node.gonePod().emptyDir("cache");
    var running = node.gonePod().emptyDir("cache");
    var jailed = node.gonePod().csi("data", node.volumeWithCanaries());
    var unused = node.gonePod().csi("data", node.volumeWithCanaries());
    String longNames = DESCEND.formatted(20, "d".repeat(250));
    var shell = Python.run(node.process("shell"), deep.mount("cache"), longNames);
    var digger =
        Python.run(node.process("digger"), deeper.mount("cache"), DESCEND.formatted(4000, "d"));
    Python.run(node.process("bystander"), node.path("elsewhere").mkdirs(), longNames);
    Python.run(
        node.process("launcher"),
        running.mount("cache"),
        longNames
            + """
            import shutil, subprocess
            shutil.copy('/bin/sleep', 'sleep')
            program = os.open('sleep', os.O_RDONLY)
            os.chdir('/')
            subprocess.Popen(['sleep', '600'], executable=f'/proc/{os.getpid()}/fd/{program}')""");
    var prisoner =
        node.process("prisoner")
            .inSlaveNamespace()
            .bind(jailed.etcHosts(), node.path("hosts").write(""))
            .chroot(node.path("jail").mkdirs());

    var result = node.clean("--timeout=10s");

    assertSoftly(
        softly -> {
          softly.check(() -> assertThat(result).names(shell, "cwd"));
          softly.check(() -> assertThat(result).names(digger, "cwd"));
          softly.check(() -> assertThat(scratchOf(running)).exists());
          softly.check(() -> assertThat(result).names(prisoner, "mount"));
        });
    assertThat(scratchOf(deep)).exists();
    assertThat(scratchOf(deeper)).exists();
    assertThat(jailed.mount("data")).isMounted();
    assertThat(unused).isRemoved();
  }

  @Test
  void chrootedNamespaceThatMayNotBeJoinedBlocksAndIsNamed(TestNode node) {
    Needs.program("setpriv");
    var pod = node.gonePod().csi("data", node.volumeWithCanaries());
    var prisoner = node.process("prisoner").inSlaveNamespace().chroot(node.path("jail").mkdirs());
    String clean = "setpriv --bounding-set -sys_chroot \"$0\" clean -o json --timeout=1s";

    var result = node.host().start(node.variables(), "sh", "-c", clean, TestNode.builtLauncher());

    assertThat(result.await())
        .isStuck()
        .names(prisoner, "unseen")
        .prints(HolderText.phrase(HolderDetail.Unseen.PART_OF_TABLE));
    assertThat(pod.mount("data")).isMounted();
  }

  @Test
  void taskBesideThePodsEmptyCgroupCounts(TestNode node) {
    var pod = node.gonePod().csi("data", node.volumeWithCanaries()).withCgroups();
    String slice = pod.cgroups().get(0).path().getFileName().toString();
    var task =
        node.process("task")
            .inCgroup(node.cgroupRoot().resolve(slice + ":cri-containerd:0a1b").mkdirs());

    assertThat(node.clean("--timeout=1s")).isStuck().names(task, "task").changedNothing();

    assertThat(pod.mount("data")).isMounted();
  }

  @Test
  void directoryThatIsHeldHasAFindingThatNamesItsHolder(TestNode node) {
    var pod = node.gonePod().emptyDir("cache");
    var shell = node.process("bash").cd(pod.mount("cache"));
    node.run("--stuck-after=0s");

    assertThat(node.awaitCause("HeldDirectory").note())
        .contains(
            shell.pidInWords(),
            HolderText.hold(HolderKind.CWD, HostPath.of(pod.mount("cache").toString()), null),
            "`kill " + shell.pid() + "`");

    shell.exit();
    eventually(() -> assertThat(pod).isRemoved());
    node.awaitEvent("Resolved");
  }

  private static NodePath scratchOf(TestPod pod) {
    return pod.mount("cache").resolve("scratch");
  }
}
