package io.sandsweep.e2e;

import static io.sandsweep.e2e.api.Json.text;
import static io.sandsweep.e2e.node.NodeAssertions.assertThat;
import static org.assertj.core.api.Assertions.assertThat;

import io.sandsweep.e2e.node.Cgroups;
import io.sandsweep.e2e.node.Fuse;
import io.sandsweep.e2e.node.Needs;
import io.sandsweep.e2e.node.Python;
import io.sandsweep.e2e.node.TestNode;
import io.sandsweep.e2e.node.TestPod;
import io.sandsweep.e2e.node.Volume;
import io.sandsweep.e2e.node.Wait;
import io.sandsweep.model.ForceRefusal;
import io.sandsweep.model.Platform;
import io.sandsweep.model.Status;
import io.sandsweep.model.text.StatusText;
import io.sandsweep.model.text.StepText;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The steps that can hurt. */
class EscalationTest {

  @Test
  void nothingEscalatesUntilItIsAllowedAndDue(TestNode node) {
    var busy = node.gonePod().csi("data", node.volumeWithCanaries());
    node.openFileIn(busy.mount("data"));
    var used = node.gonePod();
    var task = node.process("app").in(used);

    assertThat(node.clean("--now", busy.id(), used.id())).isStuck().changedNothing();
    assertThat(node.clean("--allow=lazy,force,kill")).isStuck().changedNothing();
    assertThat(task.isAlive()).isTrue();

    var result = node.clean("--now", "--allow=kill", "--timeout=20s", used.id());
    assertThat(result).isDone();
    assertThat(result.column("changes", "step")).startsWith("kill");
    assertThat(used).isRemoved();
    assertThat(busy.mount("data")).isMounted();
  }

  @Test
  void theAdviceForAHeldMountDoesNotHurryAnAllowedStep(TestNode node) {
    var pod = node.terminatingPod().csi("data", node.volumeWithCanaries());
    node.openFileIn(pod.mount("data")).in(node.pod("logging/filebeat-0").running());
    node.option("allow", "lazy");
    node.run("--stuck-after=0s");
    node.awaitEvent("UnmountStuck");
    String advice = text(node.scan().json(), "/findings/0/remedies/0/command");
    assertThat(advice).startsWith("sandsweep clean ");

    Object[] words = (advice.replace("sandsweep ", "") + " --timeout=2s").split(" ", -1);
    assertThat(node.cli(words)).isStuck();

    assertThat(pod.mount("data")).isMounted();
  }

  @Test
  void lazyDetachesAMountThatTheTableListsTwice(TestNode node) {
    node.kubeletRoot().bind(node.kubeletRoot());
    var pod = node.gonePod().csi("data", node.volumeWithCanaries());
    node.openFileIn(pod.mount("data"));
    assertThat(node.host().mountPoints())
        .filteredOn(pod.mount("data").toString()::equals)
        .hasSize(2);

    node.run("--allow=lazy", "--escalate-after=0s");

    Wait.eventually(() -> assertThat(pod).hasNoMounts());
  }

  @Test
  void observingAgentPlansWhatIsAllowedAndDoesNoneOfIt(TestNode node) {
    var busy = node.pod("shop/busy").csi("data", node.volumeWithCanaries());
    node.openFileIn(busy.mount("data"));
    var served = node.pod("shop/served");
    var share = stage(node, "share", served);
    node.process("reader").open(served.mount("data").resolve("file"));
    var task = node.process("app").in(node.pod("shop/used"));

    node.run(
        "--mode=observe", "--allow=lazy,force,kill", "--escalate-after=0s", "--stuck-after=0s");

    Wait.eventually(
        () ->
            assertThat(node.json("plan").items("steps"))
                .extracting(step -> text(step, "/name") + " " + text(step, "/step"))
                .filteredOn(step -> step.matches(".* (lazy|force|kill)"))
                .containsExactlyInAnyOrder(
                    "shop/busy lazy", "shop/served force", "shop/used kill"));
    assertThat(busy.mount("data")).isMounted();
    assertThat(share.point().resolve("file")).hasContent("served\n");
    assertThat(task.isAlive()).isTrue();
  }

  @Test
  void aDetachedMountIsReportedUntilItIsReleasedAlsoAfterARestart(TestNode node) {
    var pod = node.terminatingPod().csi("data", node.volumeWithCanaries());
    var reader = node.openFileIn(pod.mount("data"));
    var shell = node.process("shell").inSlaveNamespace().cd(pod.mount("data"));
    var plugin = node.process("plugin").mapFileIn(pod.mount("data"));
    var ownFiles =
        Python.run(
            node.process("own-files"),
            pod.mount("data").resolve(Volume.LOG),
            "in_thread(CLONE_FILES, lambda: open(path))");
    var ownNamespace =
        Python.run(
            node.process("own-namespace"),
            pod.mount("data"),
            "in_thread(CLONE_NEWNS, lambda: os.chdir(path))");
    var ownCwd =
        Python.run(
            node.process("own-cwd"),
            pod.mount("data"),
            "in_thread(CLONE_FS, lambda: os.chdir(path))");
    node.option("stuck-after", "0s");
    var first = node.run("--allow=lazy", "--escalate-after=1s");

    assertThat(node.awaitEvent("Escalated").note()).contains("\"data\"");
    assertThat(pod).hasNoMounts();
    first.kill();
    // The kubelet sees no mount, and finishes.
    node.host().exec("rm", "-r", pod.directory());
    pod.forceDelete();
    var second = node.run();

    second.awaitMetric(1, "sandsweep_stuck_unmounts");
    Wait.eventually(
        () ->
            assertThat(node.api().events("UnmountStuck"))
                .anyMatch(
                    it -> it.cause().equals("DetachedInUse") && it.note().contains("filebeat")));
    assertThat(node.scan())
        .isStuck()
        .names(reader, "file")
        .names(shell, "cwd")
        .names(plugin, "map")
        .names(ownFiles, "file")
        .names(ownNamespace, "cwd")
        .names(ownCwd, "cwd");
    assertThat(node.api().events("Unmounted")).isEmpty();
    assertThat(node.stateDir().resolve("journal.jsonl").read()).contains(StepText.lazy(false));

    List.of(reader, shell, plugin, ownFiles, ownNamespace, ownCwd).forEach(holder -> holder.exit());
    second.awaitMetric(0, "sandsweep_stuck_unmounts");
    node.awaitEvent("Unmounted");
  }

  @Test
  void aDetachDoesNotPropagateAndWaitsForAHoldThatNoProcessShows(TestNode node) {
    var inner = node.path("tree/inner").bind(node.volumeWithCanaries().directory());
    var pod = node.gonePod().unmountedCsi("data");
    var share = Fuse.mountAt(pod.mount("data"));
    // Behind the silent server, this shared bind cannot be reached to make it a slave.
    share.point().resolve("dir").bindRecursively(inner.parent());
    share.stop();
    var lone = node.gonePod();
    var server = Fuse.hang(lone, "data", true);
    node.option("allow", "lazy").option("escalate-after", "0s");

    var controller = node.run();

    Wait.eventually(() -> List.of(pod, lone).forEach(each -> assertThat(each).hasNoMounts()));
    assertThat(controller.stop()).isDone();
    assertThat(inner).isMounted();
    // Only the call that the controller left in the kernel holds it now.
    assertThat(node.scan()).hasStatus(lone, Status.DetachedInUse.class);
    server.die();
    share.resume();
    assertThat(node.clean()).isDone();
    assertThat(lone).isRemoved();
  }

  @Test
  void forceAbortsOnlyAFilesystemThatNothingElseUses(TestNode node) {
    var alone = node.gonePod();
    var aborted = stage(node, "alone", alone);
    node.process("agent").inSlaveNamespace();
    var sharing = node.gonePod();
    var shared = stage(node, "shared", sharing);
    node.runningPod().unmountedCsi("data").mount("data").bind(shared.point());
    node.process("reader").open(sharing.mount("data").resolve("file"));
    var visited = node.gonePod();
    var staged = stage(node, "visited", visited);
    node.process("reader").open(visited.mount("data").resolve("file"));
    node.process("backup").cd(staged.point());
    alone.mount("data").resolve("dir").mountTmpfs("1m");
    aborted.swallowRequests();

    var controller = node.run("--allow=force", "--escalate-after=0s", "--stuck-after=0s");

    Wait.eventually(() -> assertThat(alone).isRemoved());
    node.awaitEvent("Escalated");
    assertThat(aborted.point()).isMounted();
    awaitRefusal(node, new ForceRefusal(ForceRefusal.User.OTHER_MOUNT));
    awaitRefusal(node, new ForceRefusal(ForceRefusal.User.STAGING_MOUNT));
    assertThat(shared.point().resolve("file")).hasContent("served\n");
    assertThat(staged.point().resolve("file")).hasContent("served\n");
    assertThat(controller.metrics().value("sandsweep_attempts_total", "step=force")).isOne();
  }

  /** A file of a hung filesystem stands in for a {@code maps} that waits for a lock. */
  @Test
  void forceIsRefusedWhileAStrangerUsesTheFilesystemThroughADetachedBind(TestNode node) {
    var pod = node.gonePod();
    var staged = stage(node, "data", pod);
    node.process("reader").open(pod.mount("data").resolve("file"));
    var bind = node.path("old-bind").bind(staged.point());
    node.process("backup").cd(bind);
    node.host().exec("umount", "--lazy", bind);

    node.run("--allow=force", "--escalate-after=0s", "--stuck-after=0s");

    awaitRefusal(node, new ForceRefusal(ForceRefusal.User.DETACHED_MOUNT));
    assertThat(staged.point().resolve("file")).hasContent("served\n");
  }

  @Test
  void forceIsRefusedWhileAProcessCannotBeSearched(TestNode node) {
    var pod = node.gonePod();
    var staged = stage(node, "data", pod);
    node.process("reader").open(pod.mount("data").resolve("file"));
    var hung = Fuse.mountAt(node.path("hung"));
    var locked = node.process("locked");
    node.host().path("/proc/" + locked.pid() + "/maps").bind(hung.point().resolve("file"));
    hung.stop();

    node.run("--allow=force", "--escalate-after=0s", "--stuck-after=0s");

    awaitRefusal(node, new ForceRefusal(ForceRefusal.User.UNSEEN_PROCESS, locked.pid()));
    assertThat(staged.point().resolve("file")).hasContent("served\n");
  }

  /** containerd#8102. */
  @Test
  void killThawsAFrozenTaskAndSparesEveryOtherProcess(TestNode node) {
    var freezer = node.cgroupRoot().resolve("freezer");
    Needs.that(
        node.useCgroups(Cgroups.Layout.V1, Cgroups.Driver.CGROUPFS).hierarchies().contains(freezer),
        "a cgroup v1 freezer");
    var pod = node.gonePod().csi("data", node.volumeWithCanaries());
    var frozen = node.process("app").in(pod);
    // In one hierarchy only, and that without a freezer.
    var loose = node.process("loose").inCgroup(pod.containerCgroups().get(0));
    var live = node.runningPod();
    var neighbour = node.process("neighbour").in(live);
    var outsider = node.openFileIn(pod.mount("data"));
    var state = pod.containerCgroups().get(1).resolve("freezer.state");
    try {
      state.write("FROZEN");
      node.run("--allow=kill", "--escalate-after=0s");

      Wait.eventually(() -> assertThat(List.of(frozen, loose)).noneMatch(task -> task.isAlive()));
      assertThat(state).hasContent("THAWED\n");
    } finally {
      state.write("THAWED");
    }
    node.awaitEvent("Escalated");
    assertThat(node.json("history").column("entries", "step")).contains("kill");
    assertThat(List.of(neighbour, outsider)).allMatch(task -> task.isAlive());

    // What a kill -9 between the freeze and the thaw leaves.
    var left = pod.cgroups().get(1).resolve("freezer.state").write("FROZEN");
    var elsewhere = node.path("successor");
    elsewhere
        .resolve("frozen.jsonl")
        .write("{\"format\":\"sandsweep-frozen\",\"version\":1}\n\"" + left.parent() + "\"\n");
    assertThat(node.clean("--state-dir=" + elsewhere, live.id())).isStuck();
    assertThat(left).hasContent("THAWED\n");
  }

  @Test
  void killRefusesTheCgroupThatSandsweepRunsIn(TestNode node) {
    var pod = node.gonePod();
    var task = node.process("app").in(pod);
    String enter = "echo $$ >\"$0\"; exec \"$@\"";
    var procs = pod.containerCgroups().get(0).resolve("cgroup.procs");

    var result =
        node.host()
            .start(
                node.variables(),
                "sh",
                "-c",
                enter,
                procs,
                TestNode.builtLauncher(),
                "clean",
                "--now",
                "--allow=kill",
                pod.id())
            .await();

    assertThat(result).isStuck().prints("own cgroup");
    assertThat(task.isAlive()).isTrue();
  }

  private static void awaitRefusal(TestNode node, ForceRefusal refusal) {
    Wait.eventually(
        () ->
            assertThat(node.api().events("UnmountStuck"))
                .anyMatch(it -> it.note().contains(StatusText.of(refusal, Platform.KUBERNETES))));
  }

  /** A FUSE volume, staged and then published to the pod. */
  private static Fuse stage(TestNode node, String volume, TestPod pod) {
    var fuse =
        Fuse.mountAt(
            node.kubeletRoot()
                .resolve(
                    "plugins/kubernetes.io/csi/"
                        + TestNode.DRIVER
                        + "/"
                        + volume
                        + "/globalmount"));
    pod.unmountedCsi("data").mount("data").bind(fuse.point());
    // Mounts below the pod's bind are its own, and do not appear on the staging mount.
    node.host().exec("mount", "--make-slave", pod.mount("data"));
    return fuse;
  }
}
