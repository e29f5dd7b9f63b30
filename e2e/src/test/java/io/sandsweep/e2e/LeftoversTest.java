package io.sandsweep.e2e;

import static io.sandsweep.e2e.node.NodeAssertions.assertThat;
import static org.assertj.core.api.Assertions.assertThat;

import io.sandsweep.e2e.node.Findings;
import io.sandsweep.e2e.node.NodePath;
import io.sandsweep.e2e.node.Python;
import io.sandsweep.e2e.node.Staging;
import io.sandsweep.e2e.node.TestNode;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What dead pods and lost devices leave in places that the kubelet never looks at. */
class LeftoversTest {
  private TestNode node;

  @BeforeEach
  void on(TestNode given) {
    node = given;
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "edge/kubepods/burstable/pod%1$s",
        "edge.slice/edge-kubepods.slice/edge-kubepods-burstable.slice/edge-kubepods-burstable-pod%2$s.slice",
        "system.slice/runtime.service/kubepods.slice/kubepods-pod%2$s.slice",
        "system.slice/k3s.service/kubepods-burstable-pod%2$s.slice:cri-containerd:c0ffee"
      })
  void podCgroupsBelowAnUnusualParentGoAndANestedClustersStay(String shape) {
    var root = node.cgroups().hierarchies().get(0);
    var live = cgroup(root, shape, node.runningPod().id());
    var dead = cgroup(root, shape, UUID.randomUUID().toString());
    var occupied = node.gonePod().secret("token");
    var task = node.process("postgres").inCgroup(cgroup(root, shape, occupied.id()));
    var nested = cgroup(root.resolve("machine.slice"), shape, UUID.randomUUID().toString());
    var sameManifest =
        cgroup(root.resolve("machine.slice"), shape, node.staticPod().mirrored().id());

    assertThat(node.clean()).isStuck().names(task);

    assertThat(dead).doesNotExist();
    assertThat(List.of(live, nested, sameManifest)).allMatch(NodePath::exists);
    assertThat(occupied.mount("token")).isMounted();
  }

  private static NodePath cgroup(NodePath root, String shape, String id) {
    return root.resolve(shape.formatted(id, id.replace('-', '_'))).mkdirs();
  }

  @Test
  void mountIsFoundByItsSourceInADeadPodsDirectoryOrARemovedLayer() {
    var gone = node.gonePod().emptyDir("work");
    var ofPod = node.path("mnt/a").bind(gone.mount("work"));
    node.path("mnt/live").bind(node.runningPod().emptyDir("work").mount("work"));
    node.path("mnt/all").bind(gone.directory().parent());
    var snapshots = node.path("containerd").mountTmpfs("8m").resolve("snapshots");
    var overlay = overlay(snapshots.resolve("1"), "run/nvidia/driver");
    overlay.resolve("etc/hosts").bind(gone.etcHosts());
    overlay(snapshots.resolve("2"), "run/buildkit/rootfs");
    var ofLayer = node.path("mnt/b").bind(snapshots.resolve("3/fs/lib").mkdirs());
    node.path("mnt/kept").bind(snapshots.resolve("2/fs"));
    node.host().exec("rm", "-r", gone.directory(), snapshots.resolve("1"), snapshots.resolve("3"));

    assertThat(Findings.of(node).places())
        .containsExactlyInAnyOrder(
            "PodMountLeft " + ofPod, "LayerMountLeft " + overlay, "LayerMountLeft " + ofLayer);
  }

  private NodePath overlay(NodePath layer, String point) {
    var image = node.path("image/etc/hosts").write("").parent().parent();
    String options =
        "lowerdir=%s,upperdir=%s,workdir=%s"
            .formatted(image, layer.resolve("fs").mkdirs(), layer.resolve("work").mkdirs());
    node.host().exec("mount", "-t", "overlay", "-o", options, "overlay", node.path(point).mkdirs());
    return node.path(point);
  }

  @Test
  void thousandsOfTemporaryMountsAreOneFinding() {
    var directory = node.path("containerd/tmpmounts").mkdirs();
    Python.run(
        node.process("containerd"),
        directory,
        """
        for i in range(5000):
            point = f'{path}/containerd-mount{i}'.encode()
            os.mkdir(point)
            assert libc.mount(b'tmpfs', point, b'tmpfs', 0, None) == 0
        """);

    var finding = Findings.of(node).only("ManyLeaks");

    assertThat(finding.field("kind")).isEqualTo("LeakedRuntimeMount");
    assertThat(finding.field("path")).isEqualTo(directory.toString());
  }

  /** democratic-csi#559. */
  @Test
  void deviceThatHasGoneIsReportedOnItsPodOrBeforeItsUnusedStagingMount() {
    sysfs().resolve("sdk").mkdirs();
    node.volumesInUse("vol-7");
    var staged = Staging.mount(node, "vol-7");
    staged.unmount();
    mount("/dev/sdg", staged);
    mount("/dev/sdk", staged);
    Findings.of(node).only("StagedForNoPod");

    staged.unmount();
    var finding = Findings.of(node).only("DeviceGone");
    assertThat(finding.field("kind")).isEqualTo("BrokenMount");
    assertThat(finding.field("path")).isEqualTo(staged.toString());
    finding.followRemedy();
    assertThat(staged).isNotMounted();

    node.volumesInUse();
    var pod = node.runningPod().unmountedCsi("data").unmountedCsi("healthy");
    var again = Staging.mount(node, pod.handle("data"));
    again.unmount();
    pod.mount("data").bind(mount("/dev/sdg", again));
    pod.subPath("part", pod.mount("data").resolve("part").mkdirs());
    mount("/dev/sdk", pod.mount("healthy"));
    assertThat(Findings.of(node).only("DeviceGone").field("sandbox")).isEqualTo(pod.name());
  }

  @Test
  void mapIsReportedOnceEveryDeviceBeneathItHasGone() {
    var devices = sysfs();
    devices.resolve("sdk").mkdirs();
    map(devices, "dm-0", "mpath-36001", "sdg", "sdk");
    map(devices, "dm-1", "mpath-36002");
    map(devices, "dm-2", "CRYPT-LUKS2", "dm-1");
    map(devices, "dm-3", "CRYPT-LUKS1", "sdg");
    map(devices, "dm-4", "error-target");

    var findings = Findings.of(node);

    assertThat(findings.places())
        .containsExactlyInAnyOrder(
            "MapHasNoDevice /dev/mapper/CRYPT-LUKS2", "MapHasNoDevice /dev/mapper/CRYPT-LUKS1");
  }

  private static void map(NodePath devices, String name, String uuid, String... beneath) {
    devices.resolve(name + "/dm/uuid").write(uuid + "\n");
    devices.resolve(name + "/dm/name").write(uuid + "\n");
    for (String lower : beneath) {
      devices.resolve(name + "/slaves/" + lower).symlinkTo(devices.resolve(lower));
      if (devices.resolve(lower).exists()) {
        devices.resolve(lower + "/holders/" + name).symlinkTo(devices.resolve(name));
      }
    }
  }

  /** Block devices belong to the whole machine, so a directory stands in for their list. */
  private NodePath sysfs() {
    var devices = node.path("sys").mkdirs();
    node.host().exec("mount", "--bind", devices, "/sys/class/block");
    return devices;
  }

  /** Like btrfs, a tmpfs has a device number of its own, and keeps the source that it is given. */
  private NodePath mount(String device, NodePath point) {
    node.host().exec("mount", "--no-canonicalize", "-t", "tmpfs", device, point);
    return point;
  }
}
