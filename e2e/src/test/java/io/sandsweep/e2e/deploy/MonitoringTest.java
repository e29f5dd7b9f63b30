package io.sandsweep.e2e.deploy;

import static org.assertj.core.api.Assertions.assertThat;

import io.sandsweep.e2e.api.Fault;
import io.sandsweep.e2e.node.TestNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The dashboard, the alerts and the metrics' reference, against what the controller exports. */
class MonitoringTest {
  @Test
  void everyDashboardQueryHasDataAfterABusyVolumeAndAnApiOutage(TestNode node) throws Exception {
    Tool.PROMETHEUS.path();
    var pod = node.runningPod().csi("data", node.volumeWithCanaries()).emptyDir("scratch");
    var holder = node.openFileIn(pod.mount("data"));
    var controller = node.run("--stuck-after=1s", "--resync=1s");
    var rules =
        Manifests.render(
            "--set=prometheusRule.enabled=true",
            "--set=prometheusRule.alerts.unmountStuck.for=0s",
            "--set=prometheusRule.alerts.cannotKnow.for=0s");
    var prometheus =
        new Prometheus(node, Map.of(TestNode.NAME, controller.address()), rules.ruleFile());

    pod.forceDelete();
    prometheus.await(
        "ALERTS{alertname='SandsweepUnmountStuck', alertstate='firing', namespace!='sandsweep', pod!=''}");
    prometheus.await(
        "(%s) and on (holder) label_replace(vector(1), 'holder', 'a process of the node', '', '')"
            .formatted(Dashboard.query("Open findings")));
    holder.exit();
    prometheus.await("sandsweep_removed_sandboxes_total == 1");
    node.api().fail(Fault.DOWN);
    prometheus.await("ALERTS{alertname='SandsweepCannotKnow', alertstate='firing'}");

    assertThat(Dashboard.JSON.findValuesAsString("expr"))
        .isNotEmpty()
        .allSatisfy(
            query -> assertThat(prometheus.history(Dashboard.fill(query))).as(query).isNotEmpty());
    assertThat(
            prometheus.history(
                "(" + Dashboard.query("Problems") + ") and on () ALERTS{alertstate='firing'}"))
        .isNotEmpty()
        .doesNotContain(0.0);
    assertThat(prometheus.history(Dashboard.query("Stuck unmounts")))
        .containsOnly(0.0, 1.0)
        .endsWith(0.0);
    assertThat(prometheus.history(Dashboard.query("Blind nodes")))
        .containsOnly(0.0, 1.0)
        .endsWith(1.0);
    for (String title : List.of("Oldest", "Retries by errno", "Reclaimed", "Time to teardown")) {
      assertThat(Collections.max(prometheus.history(Dashboard.query(title))))
          .as(title)
          .isPositive();
    }
    // An alert rightly starts before the first scrape, and after one that times out.
    String others =
        """
        ALERTS{alertname!~'Sandsweep(UnmountStuck|CannotKnow)'}
        and on () sandsweep_removed_sandboxes_total == 1
        unless (ALERTS{alertname='SandsweepLoopNotRunning'} and on () min_over_time(up[5s]) == 0)
        """;
    assertThat(prometheus.history(others)).as("alerts with no cause, even pending").isEmpty();
  }

  @Test
  void aMountInAnEmptyDirIsANearLossOnlyOnceItsPodEndsUnprotected(TestNode node) {
    var pod = node.runningPod().emptyDir("scratch");
    pod.mount("scratch").resolve("share").bind(node.volumeWithCanaries().directory());
    var controller = node.run("--mode=observe", "--resync=1s");
    controller.awaitMetric(1, "sandsweep_open_findings", "reason=DataAtRisk", "loss_near=false");

    pod.terminating();

    controller.awaitMetric(1, "sandsweep_open_findings", "reason=DataAtRisk", "loss_near=true");
  }

  @Test
  void scrapePassesPromtoolAndHasEveryMetricThatIsNamedElsewhere(
      TestNode node, @TempDir Path directory) throws IOException {
    node.openFileIn(node.gonePod().csi("data", node.volumeWithCanaries()).mount("data"));
    var controller = node.run("--stuck-after=1s");
    controller.awaitMetric(1, "sandsweep_holders");
    String scrape = controller.awaitMetric(1, "sandsweep_stuck_unmounts").metrics().text();
    Set<String> exported = metricsIn(scrape);

    assertThat(metricsIn(Dashboard.JSON.toString())).isNotEmpty().isSubsetOf(exported);
    assertThat(metricsIn(Checkout.read("deploy/helm/alerts.yaml")))
        .isNotEmpty()
        .isSubsetOf(exported);

    Path file = Files.writeString(directory.resolve("scrape"), scrape);
    Exec.run(Tool.PROMTOOL.command("check", "metrics").redirectInput(file.toFile())).succeeds();
  }

  /** A histogram's series count as the histogram. */
  private static Set<String> metricsIn(String text) {
    return Pattern.compile("\\bsandsweep_[a-z_]+")
        .matcher(text)
        .results()
        .map(match -> match.group().replaceFirst("(?<=_seconds)_(bucket|count|sum)$", ""))
        .collect(Collectors.toSet());
  }
}
