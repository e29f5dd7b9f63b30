package io.sandsweep.e2e;

import static io.sandsweep.e2e.api.Json.text;
import static io.sandsweep.e2e.node.NodeAssertions.assertThat;
import static io.sandsweep.e2e.node.Wait.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.sandsweep.e2e.api.Event;
import io.sandsweep.e2e.api.Json;
import io.sandsweep.e2e.api.Resource;
import io.sandsweep.e2e.node.ChartRole;
import io.sandsweep.e2e.node.CsiDriver;
import io.sandsweep.e2e.node.Findings;
import io.sandsweep.e2e.node.Loop;
import io.sandsweep.e2e.node.Needs;
import io.sandsweep.e2e.node.NodePath;
import io.sandsweep.e2e.node.Result;
import io.sandsweep.e2e.node.TestNode;
import io.sandsweep.e2e.node.TestPod;
import io.sandsweep.model.HolderKind;
import io.sandsweep.model.VolumeCause;
import io.sandsweep.model.text.HolderText;
import io.sandsweep.model.text.VolumeMessages;
import io.sandsweep.util.HostPath;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.time.Instant;
import java.util.HexFormat;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A pod or its volume does not end, for another reason than a busy mount. A tmpfs is a disk. */
class EndingsTest {
  private static final String FINDINGS = "sandsweep_findings";

  private TestNode node;

  @BeforeEach
  void aNode(TestNode node) {
    this.node = node;
  }

  /** secrets-store-csi-driver#895. */
  @Test
  void everyOverduePodHasAWarningWithItsCauseUntilItLeavesTheApi() {
    var evicted =
        withDriver(node.terminatingPod().csi("data", node.volumeWithCanaries()), "evicted.io");

    var slow = node.terminatingPod().unmountedCsi("data");
    var damaged = node.terminatingPod().unmountedCsi("data");
    damaged.volData("data").write("{");
    var unexplained = node.terminatingPod();
    var backedUp =
        node.terminatingPod()
            .edit(it -> it.withArray("/metadata/finalizers").add("example.com/backup"));
    node.host().exec("rm", "-r", backedUp.directory());
    node.runningPod().deletedAt(Instant.now().plusSeconds(30));

    var controller = node.grant(ChartRole.NODE_CONDITION).run("--node-condition", "--resync=300ms");

    eventually(() -> assertThat(evicted).hasNoMounts());
    awaitOpen("DriverDown", evicted.name(), "evicted.io");

    awaitOpen("UnpublishPending", slow.name(), TestNode.DRIVER);
    awaitOpen("RecordLost", damaged.name(), "\"data\"");
    awaitOpen("Unexplained", unexplained.name());
    awaitOpen("Finalizers", backedUp.name(), "example.com/backup");
    controller.awaitMetric(5, FINDINGS);
    assertThat(controller.metrics().value("sandsweep_oldest_stuck_seconds")).isGreaterThan(599);
    awaitCondition("True");
    assertThat(node.api().events()).extracting(Event::type).containsOnly("Warning");

    List.of(evicted, slow, damaged, unexplained).forEach(TestPod::forceDelete);
    controller
        .awaitMetric(0, FINDINGS, "kind=PodOverdue")
        .awaitMetric(1, FINDINGS, "kind=FinalizerPending");
    awaitCondition("False");
  }

  @Test
  void podWhoseDriverHasCrashedKeepsItsWarningUntilItLeavesTheApi() {
    var pod = node.runningPod().unmountedCsi("data");
    publish(pod);
    inUse(pod.handle("data"));
    var driver = CsiDriver.start(node);
    // After an unmount the kubelet is given as long as the pod has been deleted, so that is kept
    // short.
    pod.terminating()
        .deletedAt(Instant.now())
        .edit(it -> it.withObject("/metadata").put("deletionGracePeriodSeconds", 0));
    var controller = node.run("--allow=unpublish", "--resync=300ms", "--stuck-after=1s");

    eventually(() -> assertThat(pod).hasNoMounts());
    awaitOpen("UnpublishPending", pod.name(), TestNode.DRIVER);
    driver.crash();
    awaitOpen("DriverDown", pod.name(), TestNode.DRIVER, "-reg.sock");
    assertThat(driver.calls(CsiDriver.UNPUBLISH)).as("calls for a listed pod").isEmpty();
    assertThat(node.api().events())
        .filteredOn(it -> !it.cause().equals("WaitingForKubelet"))
        .extracting(Event::type)
        .containsOnly("Warning");

    finishAsTheKubeletWould(pod);
    controller.awaitMetric(0, FINDINGS);
    node.awaitEvent("Resolved");
  }

  @Test
  void forceDeletedPodKeepsItsRecordAndAWarningWhileItsDriverIsNotRegistered() {
    var pod = node.runningPod().unmountedCsi("data").emptyDir("cache");
    publish(pod);
    inUse(pod.handle("data"));
    pod.forceDelete();
    node.editNode(object -> object.withObjectProperty("metadata").remove("annotations"));

    var controller = node.run("--retention=200ms", "--stuck-after=200ms", "--resync=250ms");

    assertThat(node.awaitCause("RecordKept").note())
        .contains(
            VolumeMessages.whyKept(
                new VolumeCause.RecordKept(
                    new io.sandsweep.model.Volume("data", TestNode.DRIVER, pod.handle("data")),
                    false,
                    true)));
    assertThat(pod.mount("cache")).doesNotExist();
    assertThat(controller.awaitPass().metrics().value("sandsweep_oldest_stuck_seconds"))
        .isPositive();
    assertThat(pod.volData("data")).exists();

    finishAsTheKubeletWould(pod);
    controller.awaitMetric(0, "sandsweep_oldest_stuck_seconds");
  }

  /** rook#7787: removing a mount point detaches its copies, and leaves their files open. */
  @Test
  void volumeThatIsUnmountedEverywhereIsTracedToAnOpenFile() {
    var pod = node.runningPod().unmountedCsi("data");
    var staged = staging(pod.handle("data")).mountTmpfs("1m");
    pod.mount("data").bind(staged).resolve("log").write("x");
    inUse(pod.handle("data"));
    var agent = node.process("agent").inPrivateNamespace().open(pod.mount("data").resolve("log"));
    var controller = node.run("--stuck-after=0s", "--resync=300ms", "--mode=observe").awaitPass();
    assertThat(controller.metrics().value(FINDINGS)).isZero();

    node.host()
        .sh(
            "umount \"$1\" \"$2\"; rmdir \"$2\"; rm -r \"$3\"",
            pod.mount("data"),
            staged,
            pod.directory());
    pod.forceDelete();
    awaitOpen(
        "NotReleased",
        pod.handle("data"),
        agent.pidInWords(),
        HolderText.hold(HolderKind.FILE, HostPath.of("log"), null));

    agent.exit();
    inUse();
    controller.awaitMetric(0, FINDINGS);
  }

  /** aws-ebs-csi-driver#1264, proxmox-csi-plugin#601 and longhorn#3325. */
  @Test
  void scanFollowsEachVolume() {
    var copied = staging("vol-copied").mountTmpfs("1m");
    var exporter = node.process("exporter").inPrivateNamespace();
    copied.unmount();
    var twinned = staging("vol-twinned").mountTmpfs("1m");
    var twin = node.path("mnt/twin").bind(twinned);
    var held = staging("vol-held").mountTmpfs("1m");
    var backup = node.process("backup").cd(held);

    var wiki = node.runningPod().unmountedCsi("data");
    var stale = staging("vol-stale").bind(publish(wiki));
    var queue = node.runningPod().unmountedCsi("data");
    node.host().exec("mount", "-o", "remount,ro", publish(queue));

    var reader = node.runningPod().unmountedCsi("data");
    node.host().exec("mount", "-o", "remount,ro", publish(reader));
    reader.mount("data").makeReadOnly();
    var starting = node.runningPod().volDataOnly("data");
    var raw = node.runningPod();
    var devices = csi().resolve("volumeDevices/pv-raw");
    devices.resolve("data/vol_data.json").write(record("vol-raw"));
    devices.resolve("dev/" + raw.id()).bind(node.path("device").write(""));
    inUse(
        "vol-copied",
        "vol-twinned",
        "vol-held",
        "vol-raw",
        wiki.handle("data"),
        starting.handle("data"));

    var scan = node.scan();

    assertThat(scan.items("findings"))
        .extracting(it -> text(it, "/kind"), it -> text(it, "/path"))
        .containsExactlyInAnyOrder(
            tuple("VolumeNotReleased", copied.parent().toString()),
            tuple("OrphanedStaging", twinned.toString()),
            tuple("OrphanedStaging", held.toString()),
            tuple("VolumesShareDevice", stale.toString()),
            tuple("VolumeReadOnly", queue.mount("data").toString()));
    assertThat(scan).names(exporter, "copy").names(backup, "cwd");
    assertThat(finding(scan, twinned).holders()).containsExactly("reference " + twin);
    assertThat(finding(scan, twinned).remedies()).doesNotContain("Release");
    Findings.One shared = finding(scan, stale);
    assertThat(shared.field("alsoBlocking/0")).isEqualTo("StagedForNoPod");
    assertThat(shared.holders()).isEmpty();
    assertThat(shared.remedies()).contains("Release");
    assertThat(shared.json().get("volumes").findValuesAsString("handle"))
        .containsExactlyInAnyOrder("vol-stale", wiki.handle("data"));
    assertThat(scan.column("findings", "sandbox")).contains(queue.name());
  }

  @Test
  void deviceThatIsBuiltOnAVolumeIsNamed() {
    Needs.program("mkfs.ext4");
    var image = node.path("disk.img");
    node.host().sh("truncate -s 4M \"$1\"; mkfs.ext4 -q \"$1\"", image);
    var disk = Loop.attach(image);
    var upper = Loop.attach(disk.device());
    node.host().exec("mount", "-o", "ro", disk.device(), staging("vol-7"));
    inUse("vol-7");

    assertThat(node.scan()).prints("OrphanedStaging", "losetup -d " + upper.device());
  }

  /** containerd#14032. */
  @Test
  void scanFindsWhatRuntimesAndDeadPodsLeaveAnywhere() {
    var live = node.runningPod().withCgroups();
    var container = node.process("app").in(live);
    String running = live.id().replace("-", "").repeat(2);
    var image =
        tmpfs("run/containerd/io.containerd.grpc.v1.cri/image-volumes/" + id(1) + "/" + id(2));
    var inside = image.resolve("store").mountTmpfs("1m");
    var kata = tmpfs("run/kata-containers/shared/sandboxes/" + id(3) + "/shared");
    var layer = tmpfs("containers/storage/overlay/" + id(4) + "/merged");
    var temporary = tmpfs("containerd/tmpmounts/containerd-mount123");
    var block =
        tmpfs("kubelet/plugins/kubernetes.io/iscsi/volumeDevices/iface/lun-0/" + UUID.randomUUID());
    var cache = tmpfs("mnt/cache/" + node.gonePod().id());

    tmpfs("run/kata-containers/shared/sandboxes/" + running + "/mounts/" + id(5) + "-hosts");
    tmpfs("mnt/cache/" + live.id());
    tmpfs("mnt/disks/pvc-" + UUID.randomUUID());
    tmpfs("kubelet/plugins/some.driver/" + id(6));
    var used = tmpfs("containers/storage/overlay/" + id(7) + "/merged");
    container.inSlaveNamespace().bind(used, node.path("rootfs").mkdirs());

    var scan = node.scan();

    assertThat(scan.items("findings"))
        .extracting(it -> text(it, "/kind"), it -> text(it, "/path"))
        .containsExactlyInAnyOrder(
            tuple("LeakedRuntimeMount", image.toString()),
            tuple("LeakedRuntimeMount", kata.toString()),
            tuple("LeakedRuntimeMount", layer.toString()),
            tuple("LeakedRuntimeMount", temporary.toString()),
            tuple("LeakedPodMount", block.toString()),
            tuple("LeakedPodMount", cache.toString()));
    assertThat(finding(scan, image).holders()).containsExactly("mount " + inside);
    assertThat(finding(scan, block).field("advice"))
        .as("a raw block volume has advice of its own")
        .isNotEqualTo(finding(scan, cache).field("advice"));

    node.host()
        .sh(
            "cd \"$1\"; for i in $(seq 30); do mkdir containerd-mount$i; mount -t tmpfs tmpfs containerd-mount$i; done",
            temporary.parent());
    assertThat(node.scan().items("findings"))
        .hasSize(3)
        .filteredOn(it -> text(it, "/cause").equals("ManyLeaks"))
        .singleElement()
        .satisfies(it -> assertThat(text(it, "/summary")).containsPattern("\\b34 "));
  }

  @Test
  void mountThatCriOLeavesIsTracedToItsPodByItsBundle() {
    var over = node.gonePod();
    var leaked = shmOfCriO(id(1), over);
    shmOfCriO(id(2), node.runningPod());

    assertThat(node.scan().items("findings"))
        .filteredOn(it -> text(it, "/kind").equals("LeakedRuntimeMount"))
        .extracting(it -> text(it, "/path"), it -> text(it, "/sandbox"))
        .containsExactly(tuple(leaked.toString(), over.name()));
  }

  /** kata-containers#11815. */
  @Test
  void deadPodsCgroupsAtTheTopOfTheTreeGoUnlessATaskIsInOne() {
    var live = atTheTop(node.runningPod().id());
    var dead = atTheTop(UUID.randomUUID().toString());
    var pod = node.gonePod().secret("token");
    var busy = atTheTop(pod.id());
    var shim = node.process("shim").inCgroup(busy);

    assertThat(node.clean("--timeout=1s")).isStuck().names(shim);

    assertThat(dead.exists()).isFalse();
    assertThat(List.of(live, busy)).allMatch(NodePath::exists);
    assertThat(pod.mount("token")).isMounted();
  }

  /** kubernetes#136504. */
  @Test
  void dataThatTheKubeletOrADriverWouldDeleteIsReportedAtOnce() {
    var pod =
        node.runningPod().emptyDir("cache").emptyDir("own").emptyDir("memory").emptyDir("readonly");
    var share = pod.mount("cache").resolve("a/share").bind(node.volumeWithCanaries().directory());
    pod.mount("own").resolve("view").bind(pod.mount("own").resolve("source").mkdirs());
    pod.mount("memory")
        .mountTmpfs("1m")
        .resolve("share")
        .bind(node.volumeWithCanaries().directory());
    pod.mount("readonly")
        .resolve("share")
        .bind(node.volumeWithCanaries().directory())
        .makeReadOnly();
    var gone = node.gonePod().unmountedCsi("data");
    node.volumeWithCanaries(gone.mount("data"));

    var controller = node.run("--mode=observe", "--stuck-after=1h", "--resync=300ms");

    awaitOpen("ForeignMount", pod.name(), share.toString());
    awaitOpen("StrandedFiles", gone.name(), gone.mount("data").toString());
    assertThat(controller.metrics().value(FINDINGS, "kind=DataAtRisk")).isEqualTo(2);
    share.unmount();
    controller.awaitMetric(1, FINDINGS, "kind=DataAtRisk");
  }

  private void awaitOpen(String cause, String... values) {
    eventually(
        () ->
            assertThat(node.api().events())
                .filteredOn(
                    it ->
                        it.cause().equals(cause)
                            && it.type().equals("Warning")
                            && it.annotation("state").equals("open"))
                .anySatisfy(
                    it -> assertThat(it.annotation("sandbox") + " " + it.note()).contains(values)));
  }

  private void awaitCondition(String status) {
    eventually(
        () ->
            assertThat(node.api().get(Resource.NODES, "", TestNode.NAME).at("/status/conditions"))
                .extracting(it -> text(it, "/type") + "=" + text(it, "/status"))
                .contains("SandboxTeardownStuck=" + status));
  }

  private Findings.One finding(Result scan, NodePath path) {
    return new Findings(node, scan.items("findings")).at(path);
  }

  private static TestPod withDriver(TestPod pod, String driver) {
    pod.volData("data").write(pod.volData("data").read().replace(TestNode.DRIVER, driver));
    return pod;
  }

  private void inUse(String... handles) {
    node.editNode(
        it -> {
          var names = it.withObjectProperty("status").putArray("volumesInUse");
          for (String handle : handles) {
            names.add("kubernetes.io/csi/" + TestNode.DRIVER + "^" + handle);
          }
        });
  }

  private NodePath csi() {
    return node.kubeletRoot().resolve("plugins/kubernetes.io/csi");
  }

  /** A bare staging directory, with its record beside it. */
  private NodePath staging(String handle) {
    var directory = csi().resolve(TestNode.DRIVER + "/" + sha256(handle));
    directory.resolve("vol_data.json").write(record(handle));
    return directory.resolve("globalmount").mkdirs();
  }

  /** Stages the pod's volume on a disk of its own, and returns the staging mount. */
  private NodePath publish(TestPod pod) {
    var staged = staging(pod.handle("data")).mountTmpfs("1m");
    pod.mount("data").bind(staged);
    return staged;
  }

  /** For a pod whose volume is staged, and no longer published. */
  private void finishAsTheKubeletWould(TestPod pod) {
    var staged = staging(pod.handle("data"));
    staged.unmount();
    node.host().exec("rm", "-r", staged.parent(), pod.directory());
    inUse();
    if (pod.isListed()) {
      pod.forceDelete();
    }
  }

  private static String record(String handle) {
    return Json.object().put("driverName", TestNode.DRIVER).put("volumeHandle", handle).toString();
  }

  private NodePath tmpfs(String path) {
    return node.path(path).mountTmpfs("1m");
  }

  private NodePath shmOfCriO(String container, TestPod pod) {
    String bundle = "run/containers/storage/overlay-containers/" + container + "/userdata";
    node.path(bundle + "/config.json")
        .write("{\"annotations\": {\"io.kubernetes.pod.uid\": \"%s\"}}".formatted(pod.id()));
    return tmpfs(bundle + "/shm");
  }

  private NodePath atTheTop(String uid) {
    String name =
        "kubepods-burstable-pod%s.slice:cri-containerd:%s".formatted(uid.replace('-', '_'), id(0));
    return node.cgroups().hierarchies().get(0).resolve(name).mkdirs();
  }

  private static String id(int number) {
    return sha256("container " + number);
  }

  private static String sha256(String text) {
    try {
      return HexFormat.of()
          .formatHex(MessageDigest.getInstance("SHA-256").digest(text.getBytes(UTF_8)));
    } catch (NoSuchAlgorithmException impossible) {
      throw new IllegalStateException(impossible);
    }
  }
}
