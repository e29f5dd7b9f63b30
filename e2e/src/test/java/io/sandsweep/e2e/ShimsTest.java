package io.sandsweep.e2e;

import static io.sandsweep.e2e.node.Wait.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.sandsweep.e2e.node.Findings;
import io.sandsweep.e2e.node.IdleProcess;
import io.sandsweep.e2e.node.NodePath;
import io.sandsweep.e2e.node.TestNode;
import io.sandsweep.e2e.node.TestPod;
import java.time.Instant;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Shims that keep a pod from stopping, and shims that outlive their containers. */
class ShimsTest {
  private static final String RUNC = "containerd-shim-runc-v2";

  private TestNode node;

  @BeforeEach
  void on(TestNode given) {
    node = given;
  }

  @Test
  void stoppedShimIsTheOneCauseAndItsRemedyResumesIt() {
    var pod = overduePod();
    var shim = shimOf(pod);
    var bystander = shimOf(node.runningPod());
    Findings.of(node).only("ProcessesStillRun");

    node.host().sh("kill -STOP $1 $2", shim.pid(), bystander.pid());

    var finding = Findings.of(node).only("ShimStopped");
    assertThat(finding.field("kind")).isEqualTo("PodOverdue");
    assertThat(finding.field("sandbox")).isEqualTo(pod.name());
    assertThat(finding.pids()).containsExactly(shim.pid());
    finding.followRemedy();
    eventually(() -> assertThat(shim.state()).isEqualTo("S"));
  }

  @Test
  void stoppedConmonWithNoChildIsTracedByItsBundle() {
    var pod = overduePod();
    var config = "{\"linux\": {\"cgroupsPath\": \"/kubepods/burstable/pod%s/c0ffee\"}}";
    var bundle = node.path("run/userdata/config.json").write(config.formatted(pod.id())).parent();
    var conmon = IdleProcess.alone(node, "conmon", node.path("elsewhere"), "-b", bundle);

    node.host().sh("kill -STOP $1", conmon.pid());

    assertThat(Findings.of(node).only("ShimStopped").pids()).containsExactly(conmon.pid());
  }

  @Test
  void shimThatDoesNotReapItsContainerHangs() {
    var shim = shimOf(overduePod());

    node.host().sh("kill -KILL $1", shim.child());

    var finding = Findings.of(node).only("ShimHung");
    assertThat(finding.pids()).containsExactly(shim.pid());
    finding.followRemedy();
    eventually(() -> assertThat(shim.state()).isEqualTo("X"));
  }

  @Test
  void frozenShimIsToBeThawedAndNotKilled() {
    var shim = shimOf(overduePod());
    var service = node.cgroupRoot().resolve("containerd.service").mkdirs();

    node.host()
        .sh("echo $1 >\"$2/cgroup.procs\"; echo 1 >\"$2/cgroup.freeze\"", shim.pid(), service);

    var finding = Findings.of(node).only("ShimHung");
    assertThat(finding.pids()).containsExactly(shim.pid());
    assertThat(finding.remedies()).containsExactly("UndoHold");
  }

  /** containerd#12344. */
  @Test
  void shimsWhoseContainersHaveGoneAreOneFindingWhoseRemedyEndsOnlyThem() {
    var live = node.runningPod();
    String gone = UUID.randomUUID().toString();
    var withoutBundle = bundleOf(gone);
    var leaked =
        List.of(
            IdleProcess.alone(node, RUNC, withoutBundle),
            IdleProcess.alone(node, RUNC, bundleOf(gone)));
    IdleProcess.withChild(node, RUNC, withoutBundle);
    IdleProcess.alone(node, RUNC, bundleOf(live.id()));
    IdleProcess.alone(node, RUNC, node.host().path("/"));
    IdleProcess.alone(node, "containerd-shim-kata-v2", bundleOf(gone));
    IdleProcess.alone(node, RUNC, node.path("run/moby/1/config.json").write("{}").parent());
    var impostor = node.process("nested").cd(withoutBundle);
    impostor.run(
        "{ unshare --pid --fork %s %<s.fifo >/dev/null 2>&1 & }"
            .formatted(node.path("bin/" + RUNC)));
    node.host().exec("rm", "-r", withoutBundle);

    var finding = Findings.of(node).only("ManyLeaks");

    assertThat(finding.field("kind")).isEqualTo("LeakedProcess");
    assertThat(finding.pids()).isEqualTo(leaked.stream().map(IdleProcess::pid).toList());
    finding.followRemedy();
    assertThat(Findings.of(node).all()).isEmpty();
  }

  private TestPod overduePod() {
    return node.runningPod()
        .withCgroups()
        .secret("token")
        .deletedAt(Instant.now().minusSeconds(600));
  }

  private IdleProcess shimOf(TestPod pod) {
    return IdleProcess.withChild(node, RUNC, bundleOf(pod.id())).withChildIn(pod);
  }

  private NodePath bundleOf(String pod) {
    return node.path(
            "run/io.containerd.runtime.v2.task/k8s.io/" + UUID.randomUUID() + "/config.json")
        .write("{\"annotations\": {\"io.kubernetes.cri.sandbox-uid\": \"%s\"}}".formatted(pod))
        .parent();
  }
}
