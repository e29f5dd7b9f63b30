package io.sandsweep.e2e;

import static io.sandsweep.e2e.node.NodeAssertions.assertThat;
import static io.sandsweep.e2e.node.Wait.eventually;

import io.sandsweep.e2e.api.Fault;
import io.sandsweep.e2e.node.TestNode;
import io.sandsweep.model.Status;
import io.sandsweep.model.text.StepText;
import org.junit.jupiter.api.Test;

/** What must stand before a step: a fresh read, and an entry in the journal. */
class AuthorizationTest {

  @Test
  void firstStepAndRemovalEachWaitForAFreshReadThatAStaleWatchCannotStandIn(TestNode node) {
    var used = node.gonePod().secret("token");
    var container = node.process("app").in(used);
    var busy = node.gonePod().csi("data", node.volumeWithCanaries());
    var holder = node.openFileIn(busy.mount("data"));
    var controller = node.run("--stuck-after=0s");
    node.awaitEvent("UnmountStuck");
    node.api().fail(Fault.STALE_CACHE);

    busy.starting();
    holder.exit();
    controller.awaitMetric(1, "sandsweep_sandboxes", "standing=wanted");
    assertThat(busy.etcHosts().exists()).isTrue();

    used.starting();
    container.exit();
    controller.awaitMetric(2, "sandsweep_sandboxes", "standing=wanted");
    assertThat(used.mount("token")).isMounted();
  }

  @Test
  void aReadThatFoundTasksPermitsTheCgroupsRemovalAndNothingElse(TestNode node) {
    var bare = node.gonePod();
    var task = node.process("app").in(bare);
    var later = node.gonePod();
    var container = node.process("app").in(later);
    var controller = node.run("--stuck-after=0s").awaitMetric(2, "sandsweep_stuck_cgroups");
    node.api().fail(Fault.STALE_CACHE);

    later.secret("token").starting();
    container.exit();
    controller.awaitMetric(1, "sandsweep_sandboxes", "standing=wanted");
    assertThat(later.mount("token")).isMounted();

    bare.starting();
    task.exit();
    controller.awaitMetric(2, "sandsweep_sandboxes", "standing=wanted");
    assertThat(bare).hasNoCgroups();
    assertThat(bare.etcHosts()).exists();
  }

  @Test
  void stepThatCannotBeJournaledIsNotTaken(TestNode node) {
    var pod = node.runningPod().secret("token");
    node.run();
    var journal = node.stateDir().resolve("journal.jsonl").makeReadOnly();

    pod.forceDelete();

    assertThat(node.awaitEvent("TeardownFailed").note())
        .contains(StepText.notJournaled(""), "EROFS");
    assertThat(pod.mount("token")).isMounted();
    journal.unmount();
    eventually(() -> assertThat(pod).isRemoved());
  }

  @Test
  void wrongCgroupRootDoesNotHideAContainer(TestNode node) {
    var pod = node.gonePod().secret("token");
    node.process("app").in(pod);

    var result = node.clean("--timeout=0s", "--cgroup-root", node.path("elsewhere").mkdirs());

    assertThat(result).isStuck().changedNothing();
    assertThat(result).hasStatus(pod, Status.ProcessesStillRun.class);
  }
}
