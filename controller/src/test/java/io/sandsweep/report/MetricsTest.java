package io.sandsweep.report;

import static io.sandsweep.sandbox.Reports.finding;
import static io.sandsweep.sandbox.Reports.manyStuck;
import static io.sandsweep.sandbox.Reports.pod;
import static io.sandsweep.sandbox.Reports.status;
import static io.sandsweep.sandbox.Reports.stuck;
import static org.assertj.core.api.Assertions.assertThat;

import io.sandsweep.linux.sys.Errno;
import io.sandsweep.model.Action;
import io.sandsweep.model.Finding;
import io.sandsweep.model.Notice;
import io.sandsweep.model.Place;
import io.sandsweep.model.Reason;
import io.sandsweep.model.Subject;
import io.sandsweep.model.VolumeCause;
import io.sandsweep.model.Workload;
import io.sandsweep.sandbox.Outcome;
import io.sandsweep.sandbox.Reports;
import io.sandsweep.sandbox.status.Reporter.Deliveries;
import io.sandsweep.util.HostPath;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class MetricsTest {
  private final Metrics metrics = new Metrics("1.2.3");

  @Test
  void holdersBeyondTheTwentiethAreAddedUp() {
    var held = new HashMap<Workload, Integer>();
    for (int n = 1; n <= 23; n++) {
      held.put(new Workload("DaemonSet", "ns", "w" + n), n);
    }
    metrics.recorded(Map.of(), held);

    assertThat(metrics.scrape().lines().filter(line -> line.startsWith("sandsweep_holders{")))
        .hasSize(21)
        .anyMatch(line -> line.matches(".*workload=\"w23\".* 23.0"))
        .anyMatch(line -> line.matches(".*kind=\"Other\".* 6.0"));
  }

  @Test
  void processesAreAddedUpWithoutTheirNames() {
    metrics.recorded(
        Map.of(),
        Map.of(
            new Workload(Workload.PROCESS, "", "db -psecret"),
            1,
            new Workload(Workload.PROCESS, "", "tar"),
            2));

    assertThat(series("sandsweep_holders{"))
        .containsExactly("sandsweep_holders{kind=\"Process\",namespace=\"\",workload=\"\",} 3.0");
  }

  @Test
  void beforeTheFirstPassAllButTheBuildIsZero() {
    assertThat(series("sandsweep_"))
        .contains(
            "sandsweep_desired_state_known 0.0",
            "sandsweep_retries_total 0.0",
            "sandsweep_attempts_total{errno=\"EBUSY\",step=\"unmount\",} 0.0",
            "sandsweep_events_total{result=\"dropped\",} 0.0",
            "sandsweep_findings{kind=\"UnmountStuck\",} 0.0")
        .filteredOn(line -> !line.endsWith(" 0.0"))
        .containsExactly("sandsweep_build_info{version=\"1.2.3\",} 1.0");
  }

  @Test
  void gaugesShowTheLastStatus() {
    metrics.observed(status(List.of(stuck(0), stuck(1), finding(Reason.CGROUP_STUCK, pod(0)))));

    assertThat(series("sandsweep_"))
        .contains(
            "sandsweep_stuck_unmounts 2.0",
            "sandsweep_stuck_cgroups 3.0",
            "sandsweep_queue_depth 4.0",
            "sandsweep_hung_calls 5.0",
            "sandsweep_quarantine_entries 6.0",
            "sandsweep_sandboxes{standing=\"gone\",} 7.0",
            "sandsweep_desired_state_known 1.0",
            "sandsweep_mode{mode=\"clean\",} 1.0",
            "sandsweep_mode{mode=\"observe\",} 0.0",
            "sandsweep_findings{kind=\"UnmountStuck\",} 2.0",
            "sandsweep_findings{kind=\"CgroupStuck\",} 1.0",
            "sandsweep_last_pass_timestamp_seconds 1.772366592E9");
    assertThat(series("sandsweep_stuck_sandbox_info")).hasSize(2);

    metrics.observed(status("the API is down", List.of()));

    assertThat(series("sandsweep_"))
        .contains("sandsweep_desired_state_known 0.0", "sandsweep_oldest_stuck_seconds 0.0");
    assertThat(series("sandsweep_stuck_sandbox_info")).isEmpty();
  }

  @Test
  void theOldestStuckTeardownAgesByTheClock() {
    Instant since = Instant.now().minus(Duration.ofDays(1));
    var old = new Finding(pod(0), since, true, Reports.stuck(0).diagnosis(), List.of(), null);
    metrics.observed(status(List.of(old)));

    String line = series("sandsweep_oldest_stuck_seconds").get(0);
    assertThat(Double.parseDouble(line.substring(line.indexOf(' ')))).isBetween(86_400d, 90_000d);
  }

  @Test
  void countersCount() {
    metrics.attempted(new Outcome.Failed(Action.UNMOUNT, HostPath.ROOT, Errno.ESTALE, "stale"));
    metrics.attempted(new Outcome.Done(Action.REMOVE_DIRECTORY, HostPath.ROOT, 4096, ""));
    metrics.attempted(new Outcome.Done(Action.QUARANTINE, HostPath.ROOT, 512, "entry"));
    metrics.happened(Reports.notice(pod(0), new Notice.DirectoryRemoved()));
    metrics.happened(Reports.notice(pod(0), new Notice.TmpfsDetached()));
    metrics.retried();
    metrics.tornDown(Duration.ofSeconds(20));
    metrics.count(Deliveries.Result.FAILED);

    assertThat(series("sandsweep_"))
        .contains(
            "sandsweep_attempts_total{errno=\"ESTALE\",step=\"unmount\",} 1.0",
            "sandsweep_attempts_total{errno=\"OK\",step=\"quarantine\",} 1.0",
            "sandsweep_freed_bytes_total 4096.0",
            "sandsweep_quarantined_bytes_total 512.0",
            "sandsweep_removed_sandboxes_total 1.0",
            "sandsweep_retries_total 1.0",
            "sandsweep_teardown_seconds_bucket{le=\"15.0\",} 0.0",
            "sandsweep_teardown_seconds_bucket{le=\"30.0\",} 1.0",
            "sandsweep_events_total{result=\"failed\",} 1.0");
  }

  @Test
  void namesOnlyTheTwentyOldestSandboxes() {
    metrics.observed(status(manyStuck(0, 500)));

    assertThat(series("sandsweep_stuck_sandbox_info"))
        .hasSize(20)
        .allMatch(line -> line.matches(".*id=\"uid-1?\\d\".*"));
  }

  @Test
  void aFloodOfStuckPodsIsCountedWithoutNamesAndAPodKeepsItsPlaceWhenItsReasonChanges() {
    var findings = new ArrayList<>(manyStuck(0, 500));
    findings.set(0, finding(Reason.WAITING_FOR_KUBELET, pod(0)));
    findings.set(499, finding(Reason.POD_OVERDUE, pod(499)));
    metrics.observed(status(findings));

    assertThat(series("sandsweep_open_findings{"))
        .hasSize(22)
        .contains(
            "sandsweep_open_findings{cause=\"WaitingForKubelet\",loss_near=\"false\",pod_name=\"db-0\",pod_namespace=\"shop\",reason=\"WaitingForKubelet\",stuck=\"true\",} 1.0",
            "sandsweep_open_findings{cause=\"HeldMount\",loss_near=\"false\",pod_name=\"\",pod_namespace=\"\",reason=\"UnmountStuck\",stuck=\"true\",} 479.0");
  }

  @Test
  void aNearLossIsNamedHoweverManyPodsAreAtRisk() {
    metrics.observed(
        status(
            IntStream.range(0, 50).mapToObj(n -> finding(Reason.DATA_AT_RISK, pod(n))).toList()));
    metrics.showUnprotected(Set.of("uid-49"));

    assertThat(series("sandsweep_open_findings{"))
        .filteredOn(line -> line.contains("loss_near=\"true\""))
        .singleElement()
        .asString()
        .contains("pod_name=\"db-49\"");
  }

  @Test
  void noLabelHoldsAQuotedMessage() {
    var cause = new VolumeCause.MountFails("password=hunter2");
    metrics.observed(status(List.of(finding(cause, pod(0), Place.at(HostPath.of("/hunter2"))))));

    assertThat(metrics.scrape()).contains("cause=\"MountFails\"").doesNotContain("hunter2");
  }

  @Test
  void anOutageResetsHowLongTheDesiredStateHasBeenKnown() {
    String zero = "sandsweep_desired_state_known_seconds 0.0";
    metrics.observed(status(List.of()));
    assertThat(series("sandsweep_")).doesNotContain(zero);

    metrics.observed(status("the API is down", List.of()));
    assertThat(series("sandsweep_")).contains(zero);
  }

  @Test
  void aNameCannotForgeASeries() {
    var hostile = new Subject("id", "a\"} 1\nforged\033[2J", false);
    metrics.observed(status(List.of(finding(Reason.UNMOUNT_STUCK, hostile))));

    assertThat(metrics.scrape()).contains("name=\"a\\\"} 1\\\\x0aforged\\\\x1b[2J\"");
  }

  private List<String> series(String prefix) {
    return metrics.scrape().lines().filter(line -> line.startsWith(prefix)).toList();
  }
}
