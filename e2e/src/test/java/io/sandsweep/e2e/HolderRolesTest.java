package io.sandsweep.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.sandsweep.e2e.node.Findings;
import io.sandsweep.e2e.node.Holder;
import io.sandsweep.e2e.node.Needs;
import io.sandsweep.e2e.node.NodePath;
import io.sandsweep.e2e.node.Python;
import io.sandsweep.e2e.node.TestNode;
import io.sandsweep.e2e.node.Volume;
import io.sandsweep.model.ProcessRole;
import io.sandsweep.model.Remedy;
import io.sandsweep.model.text.Reader;
import io.sandsweep.model.text.RemedyText;
import java.util.LinkedHashMap;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** The advice depends on who the holder is. Others need some holders, so those must be spared. */
class HolderRolesTest {
  private TestNode node;

  @BeforeEach
  void on(TestNode given) {
    node = given;
  }

  /** kubernetes#85585. */
  @Test
  void fuseDaemonIsSparedAndThePodThatItServesIsNamed() {
    var stuck = node.terminatingPod().csi("data", node.volumeWithCanaries());
    var served = node.pod("shop/billing").running().unmountedCsi("ledger");
    var daemon = serve(node.openFileIn(stuck.mount("data")), served.mount("ledger"));

    var finding = Findings.of(node).only("HeldMount");

    assertThat(finding.pids()).containsExactly(daemon.pid());
    assertThat(finding.remedies()).containsExactly("SpareProcess");
    assertThat(finding.field("advice")).contains(served.name());
  }

  @Test
  void fuseDaemonThatStandsInAGonePodsDirectoryIsSparedToo() {
    var gone = node.gonePod();
    var served = node.runningPod().unmountedCsi("ledger");
    serve(node.process("glusterfs").cd(gone.directory()), served.mount("ledger"));

    node.run("--stuck-after=0s", "--resync=500ms");

    var spare = new Remedy.SpareProcess(new ProcessRole.FilesystemDaemon(List.of(served.name())));
    assertThat(node.awaitCause("HeldDirectory").note())
        .contains(RemedyText.of(spare, Reader.withKubectl(node.name())));
  }

  /** It answers nothing, and need not: sandsweep sends a live pod's mount no request. */
  private static Holder serve(Holder process, NodePath point) {
    Needs.root("to mount FUSE");
    return Python.run(
        process,
        point,
        """
        options = f"fd={os.open('/dev/fuse', os.O_RDWR)},rootmode=40000,user_id=0,group_id=0"
        assert libc.mount(b'server', path.encode(), b'fuse.test', 0, options.encode()) == 0
        """);
  }

  @Test
  void onlyAnOrdinaryHolderIsToBeStoppedOrRestarted() {
    var driverPod = node.runningPod();
    var expected = new LinkedHashMap<Integer, String>();
    expected.put(holder("kubelet").pid(), "SpareProcess");
    expected.put(inService(holder("du"), "kubelet").pid(), "SpareProcess");
    expected.put(inService(holder("du"), "rke2-agent").pid(), "SpareProcess");
    expected.put(holder("containerd-shim").pid(), "SpareProcess");
    var driver = holder("ebs-driver").in(driverPod);
    driver.run("exec sh -c 'echo ok; read -r line' --endpoint=unix:/csi/csi.sock");
    expected.put(driver.pid(), "SpareProcess");
    expected.put(holder("kubelet").in(node.runningPod()).pid(), "RestartSandbox");
    expected.put(inService(holder("filebeat"), "filebeat").pid(), "RestartService");
    expected.put(holder("less").pid(), "StopProcess");

    var advised = new LinkedHashMap<Integer, String>();
    for (JsonNode json : Findings.of(node).all()) {
      var finding = new Findings.One(node, json);
      advised.put(finding.pids().get(0), finding.remedies().get(finding.remedies().size() - 1));
    }

    assertThat(advised).isEqualTo(expected);
  }

  /** Of the volume of a Terminating pod of its own. */
  private Holder holder(String command) {
    var pod = node.terminatingPod().csi("data", node.volumeWithCanaries());
    return node.process(command).open(pod.mount("data").resolve(Volume.LOG));
  }

  private Holder inService(Holder process, String name) {
    return process.inCgroup(
        node.cgroups().hierarchies().get(0).resolve("system.slice/" + name + ".service").mkdirs());
  }
}
