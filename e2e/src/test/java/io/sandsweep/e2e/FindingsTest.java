package io.sandsweep.e2e;

import static io.sandsweep.e2e.api.Json.text;
import static io.sandsweep.e2e.node.NodeAssertions.assertThat;
import static io.sandsweep.e2e.node.Wait.eventually;
import static org.assertj.core.api.Assertions.tuple;

import io.sandsweep.e2e.api.Json;
import io.sandsweep.e2e.node.Fuse;
import io.sandsweep.e2e.node.Holder;
import io.sandsweep.e2e.node.NodePath;
import io.sandsweep.e2e.node.Python;
import io.sandsweep.e2e.node.TestNode;
import io.sandsweep.e2e.node.TestPod;
import io.sandsweep.model.HolderDetail;
import io.sandsweep.model.Remedy;
import io.sandsweep.model.text.HolderText;
import io.sandsweep.model.text.LogText;
import io.sandsweep.model.text.Reader;
import io.sandsweep.model.text.RemedyText;
import io.sandsweep.util.HostPath;
import java.util.List;
import org.junit.jupiter.api.Test;

/** What is wrong on the node, is reported, and is not sandsweep's to change. */
class FindingsTest {
  private static final String FINDINGS = "sandsweep_findings";

  /** blob-csi-driver#115, kubernetes#85476, #120455 and #114583, cri-o#3736, containerd#11353. */
  @Test
  void eachIsInScanAndIsAnEventAndAGaugeUntilItEnds(TestNode node) {
    var broken = node.runningPod().unmountedCsi("blob");
    Fuse.mountAt(broken.mount("blob")).die();
    var orphan = staging(node, "vol-orphan").bind(node.volumeWithCanaries().directory());
    var unstaged = node.runningPod().unmountedCsi("data");
    unstaged.mount("data").bind(staging(node, unstaged.handle("data")));
    var stack = node.path("stack");
    node.host().sh("for i in $(seq 9); do mount -t tmpfs tmpfs \"$1\"; done", stack.mkdirs());
    var overdue = node.terminatingPod();
    var rootfs = rootfs(node, "dead01", overdue);
    var agent = node.process("agent").cd(rootfs);
    var plugin = node.process("plugin");
    var network = network(node, "cni-leaked");
    network.member.exit();
    plugin.open(network.bind);
    var healthy = healthyLookalikes(node);
    var before = node.host().mountPoints();

    var scan = node.scan();
    assertThat(scan).isDone().names(agent, "cwd").names(plugin, "file");
    assertThat(scan.items("findings"))
        .extracting(finding -> text(finding, "/kind"), finding -> text(finding, "/path"))
        .containsExactlyInAnyOrder(
            tuple("BrokenMount", broken.mount("blob").toString()),
            tuple("OrphanedStaging", orphan.toString()),
            tuple("VolumeNotStaged", unstaged.mount("data").toString()),
            tuple("MountStack", stack.toString()),
            tuple("LeakedRuntimeMount", rootfs.toString()),
            tuple("LeakedNetworkNamespace", network.bind.toString()));

    Fuse.mountControlFilesystem(node.host());
    var controller = node.run("--stuck-after=0s", "--resync=300ms");
    for (String kind : scan.column("findings", "kind")) {
      assertThat(node.awaitEvent(kind).type()).isEqualTo("Warning");
      controller.awaitMetric(1, FINDINGS, "kind=" + kind);
    }
    assertThat(node.awaitCause("DaemonGone").regarding()).isEqualTo("Pod/db-0");
    assertThat(node.awaitEvent("BrokenMount").note())
        .contains("\"blob\"")
        .doesNotContain(Fuse.SERVER);
    assertThat(node.awaitEvent("OrphanedStaging").note()).contains(TestNode.DRIVER, "vol-orphan");
    assertThat(node.awaitEvent("MountStack").note()).contains(stack.toString(), " 9 ");
    assertThat(node.awaitCause("RuntimeMountHeld").note()).contains(agent.pidInWords());
    assertThat(node.awaitCause("RuntimeMountHeld").annotation("sandbox")).isEqualTo(overdue.name());
    int requests = node.api().requests().size();
    controller.awaitPass();
    assertThat(node.api().requests()).as("requests of passes that find the same").hasSize(requests);
    assertThat(node.host().mountPoints()).isEqualTo(before);
    assertThat(healthy.waiting()).as("requests to a wanted pod's hung mount").isZero();

    orphan.unmount();
    controller.awaitMetric(0, FINDINGS, "kind=OrphanedStaging");
    assertThat(node.awaitEvent("Resolved").note()).contains("OrphanedStaging");
  }

  /** That pod may own any staged volume and any network, but not one that had leaked before. */
  @Test
  void aDeletedPodThatHasLostARecordEndsNoOtherFinding(TestNode node) {
    var pod = node.runningPod().unmountedCsi("data").withCgroups();
    staging(node, "vol-orphan").mountTmpfs("1m");
    network(node, "cni-leaked").member.exit();
    var controller = node.run("--mode=observe", "--stuck-after=0s", "--resync=300ms");
    node.awaitEvent("OrphanedStaging");
    node.awaitEvent("LeakedNetworkNamespace");

    node.host().exec("rm", pod.volData("data"));
    pod.terminating();
    controller.awaitMetric(1, "sandsweep_sandboxes", "standing=ending");
    for (int pass = 0; pass < 3; pass++) {
      controller.awaitPass();
    }

    assertThat(List.of("OrphanedStaging", "LeakedNetworkNamespace"))
        .map(kind -> controller.metrics().value(FINDINGS, "kind=" + kind))
        .containsExactly(1.0, 1.0);
  }

  private static Fuse healthyLookalikes(TestNode node) {
    var pod = node.runningPod().unmountedCsi("staged").unmountedCsi("hung").volDataOnly("next");
    var staged = staging(node, pod.handle("staged")).mountTmpfs("1m");
    pod.mount("staged").bind(staged);
    staging(node, pod.handle("next")).mountTmpfs("1m");
    node.path("twice").mountTmpfs("1m").mountTmpfs("1m");
    rootfs(node, "inavm", pod);
    rootfs(node, "ab12cd", node.staticPod().mirrored()).parent().resolve("config.json").write("{");
    node.process("app").inCgroup(node.cgroups().hierarchies().get(0).resolve("ab12cd").mkdirs());
    network(node, "cni-used");
    return Fuse.mountAt(pod.mount("hung")).swallowRequests();
  }

  /** cert-exporter#88 and gcp-compute-persistent-disk-csi-driver#1657. */
  @Test
  void copyThatOutlivesTheHostsUnmountIsTracedToWhoeverKeepsIt(TestNode node) {
    var kept = node.pod("shop/kept").terminating().csi("data", node.volumeWithCanaries());
    var former = node.process("former").inPrivateNamespace();
    var keeper = node.process("sensor").run("exec 7</proc/" + former.pid() + "/ns/mnt");
    former.exit();
    kept.mount("data").unmount();
    var copied = node.pod("shop/copied").terminating().csi("data", node.volumeWithCanaries());
    var monitoring = node.pod("monitoring/cert-exporter").running();
    var exporter = node.process("exporter").in(monitoring).inPrivateNamespace();
    node.process("follower").inSlaveNamespace();
    copied.mount("data").unmount();

    var scan = node.scan();
    assertThat(scan).names(keeper, "namespace").names(exporter, "copy");
    assertThat(scan).namesInPod(exporter, monitoring);
    assertThat(scan.column("findings", "sandbox")).containsOnly(kept.name(), copied.name());
    assertThat(scan.out()).doesNotContain("follower");

    String keptByDescriptor7 = HolderText.phrase(new HolderDetail.KeptBy(HostPath.of("7"), false));
    var controller = node.run("--stuck-after=1s", "--resync=1h");
    eventually(() -> assertThat(node.api().events("MountPinned")).hasSize(2));
    assertThat(node.api().events("MountPinned"))
        .anySatisfy(
            event ->
                assertThat(event.toString())
                    .contains(
                        "Pod/copied",
                        "\"data\"",
                        monitoring.name(),
                        RemedyText.of(
                            new Remedy.RestartSandbox(monitoring.name(), true),
                            Reader.withKubectl(node.name()))))
        .anySatisfy(
            event ->
                assertThat(event.toString())
                    .contains("Pod/kept", keeper.inWords(), keptByDescriptor7));
    controller.awaitMetric(2, FINDINGS, "kind=MountPinned");
  }

  @Test
  void podThatIsStartingAccountsForWhatDoesNotNameItYet(TestNode node) {
    var claim = "{\"name\": \"data\", \"persistentVolumeClaim\": {\"claimName\": \"data\"}}";
    var pod = node.gonePod().starting();
    pod.edit(it -> it.withObjectProperty("spec").putArray("volumes").add(Json.object(claim)));
    staging(node, pod.handle("data")).mountTmpfs("1m");
    network(node, "cni-new").member.exit();

    var controller = node.run("--stuck-after=0s", "--resync=300ms").awaitPass().awaitPass();
    assertThat(controller.metrics().value(FINDINGS)).isZero();

    pod.finished("Failed");
    controller.awaitMetric(2, FINDINGS);
  }

  /**
   * moby#29638. Dying cgroups and a sysctl belong to the whole machine, so recorded files stand in
   * for cgroup.stat and fs.mount-max, bound over them in the test's own namespace.
   */
  @Test
  void kernelTablesThatFillUpAreMeasured(TestNode node) {
    var stat = node.path("stat").write("nr_descendants 90\nnr_dying_descendants 64000\n");
    node.cgroups().hierarchies().get(0).resolve("cgroup.stat").bind(stat);
    var limit = node.path("limit").write("100000\n");
    node.host().path("/proc/sys/fs/mount-max").bind(limit);
    int mounts = node.host().mountTable().size();

    var controller = node.run("--stuck-after=0s", "--resync=300ms");
    assertThat(node.awaitEvent("DyingCgroups").note()).contains(" 64000 ", " 90 ");
    controller
        .awaitMetric(64000, "sandsweep_dying_cgroups")
        .awaitMetric(mounts, "sandsweep_host_mounts")
        .awaitMetric(100000, "sandsweep_host_mounts_limit")
        .awaitMetric(0, FINDINGS, "kind=MountTableFull");

    limit.write(mounts + 1 + "\n");
    assertThat(node.awaitEvent("MountTableFull").note()).contains(" " + (mounts + 1) + " ");
  }

  /** kubernetes#103754. */
  @Test
  void tableThatNeverRestsHidesNoMountAndStopsNoTeardown(TestNode node) {
    var churn = node.path("churn").mountTmpfs("1m");
    var storm =
        Python.run(
            node.process("storm"),
            churn,
            """
            points = [f'{path}/{n}'.encode() for n in range(300)]
            for point in points:
                os.mkdir(point)
                libc.mount(b'tmpfs', point, b'tmpfs', 0, None)
            def churn():
                for point in points * 10000:
                    libc.umount(point)
                    libc.mount(b'tmpfs', point, b'tmpfs', 0, None)
            threading.Thread(target=churn, daemon=True).start()""");
    var held = node.gonePod().csi("data", node.volumeWithCanaries());
    var holder = node.openFileIn(held.mount("data"));
    var free = node.gonePod().csi("data", node.volumeWithCanaries()).secret("token");

    var controller = node.run("--stuck-after=0s");
    assertThat(node.awaitEvent("UnmountStuck").note()).contains(holder.pidInWords());
    eventually(() -> assertThat(free).isRemoved());
    assertThat(held.mount("data").resolve("table.db")).exists();
    assertThat(controller.log()).doesNotContain(LogText.unknown(""));
    assertThat(storm.isAlive()).isTrue();
  }

  /** A bare staging directory, with its record beside it. */
  private static NodePath staging(TestNode node, String handle) {
    var volume = node.kubeletRoot().resolve("plugins/kubernetes.io/csi/" + TestNode.DRIVER);
    var directory = volume.resolve(Integer.toHexString(handle.hashCode()));
    var record = Json.object().put("driverName", TestNode.DRIVER).put("volumeHandle", handle);
    directory.resolve("vol_data.json").write(record.toString());
    return directory.resolve("globalmount").mkdirs();
  }

  private static NodePath rootfs(TestNode node, String container, TestPod pod) {
    var bundle = node.path("run/containerd/io.containerd.runtime.v2.task/k8s.io/" + container);
    var config = Json.object();
    config.putObject("annotations").put("io.kubernetes.cri.sandbox-uid", pod.id());
    bundle.resolve("config.json").write(config.toString());
    return bundle.resolve("rootfs").mountTmpfs("1m");
  }

  private record Network(NodePath bind, Holder member) {}

  private static Network network(TestNode node, String name) {
    var member = node.process("pause").run("exec unshare --net sh -c 'echo ok; exec sh -e'");
    var file = node.host().path("/proc/" + member.pid() + "/ns/net");
    return new Network(node.path("run/netns/" + name).bind(file), member);
  }
}
