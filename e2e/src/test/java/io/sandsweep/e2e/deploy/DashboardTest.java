package io.sandsweep.e2e.deploy;

import static io.sandsweep.e2e.api.Json.text;
import static io.sandsweep.e2e.node.Wait.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.sandsweep.e2e.node.TestNode;
import io.sandsweep.model.Cause;
import io.sandsweep.model.DataCause;
import io.sandsweep.model.Diagnosis;
import io.sandsweep.model.Finding;
import io.sandsweep.model.HolderKind;
import io.sandsweep.model.Mode;
import io.sandsweep.model.Notice;
import io.sandsweep.model.Place;
import io.sandsweep.model.Platform;
import io.sandsweep.model.ProcessRole;
import io.sandsweep.model.Rank;
import io.sandsweep.model.Reason;
import io.sandsweep.model.Subject;
import io.sandsweep.model.TracedHolder;
import io.sandsweep.report.Endpoints;
import io.sandsweep.report.Metrics;
import io.sandsweep.sandbox.status.NodeStatus;
import io.sandsweep.util.HostPath;
import java.io.IOException;
import java.lang.reflect.Array;
import java.lang.reflect.Constructor;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Every alert against the dashboard's first row, in a real Prometheus. Each node has one cause, and
 * is named after it. The exporter is the controller's own, given a status: some causes, such as a
 * thousand dying cgroups, cannot be made in a test. {@link MonitoringTest} has a real controller.
 */
class DashboardTest {
  private static final String HEALTHY = "healthy";
  private static final Pattern SELECTOR = Pattern.compile("\\b(sandsweep_\\w+|up|ALERTS)\\b(\\{)?");

  private final Instant now = Instant.now();
  private final List<Endpoints> exporters = new ArrayList<>();
  private final Map<String, String> targets = new TreeMap<>();
  private final List<String> findingReasons = new ArrayList<>();

  @AfterEach
  void stopExporters() {
    exporters.forEach(Endpoints::close);
  }

  @Test
  void eachAlertHasItsCauseInTheFirstRowAndTurnsItRed(TestNode host) throws Exception {
    Tool.PROMETHEUS.path();
    exportOneNodeForEachCause();
    var rules =
        Manifests.render(
            "--set=prometheusRule.enabled=true,prometheusRule.alerts.fleetOutage.enabled=false");
    var prometheus =
        new Prometheus(host, targets, rules.ruleFile().replaceAll("(?m)^( +)for: .*", "$1for: 0s"));
    prometheus.await("count(up) == %d".formatted(targets.size()));
    eventually(
        () ->
            assertThat(prometheus.now("count by (alertname) (ALERTS{alertstate='firing'})"))
                .hasSameSizeAs(rules.alerts()));

    assertThat(Dashboard.firstRow())
        .extracting(panel -> text(panel, "/title"))
        .containsSubsequence(
            "Problems",
            "Open findings",
            "Causes by node",
            "Top holders",
            "Steps done",
            "Steps that would be done");
    // A scrape that times out on a busy machine makes any node NotScraped, until the next one.
    for (String node : targets.keySet()) {
      if (!node.equals(HEALTHY)) {
        eventually(() -> assertShown(prometheus, node));
      }
    }
    eventually(() -> assertThat(problems(prometheus, HEALTHY)).isZero());
    eventually(() -> assertThat(causes(prometheus, HEALTHY)).isEmpty());
    assertThat(problems(prometheus, "no-such-node")).isPositive();
    assertThat(causes(prometheus, "no-such-node")).containsExactly("NothingIsScraped");
  }

  @Test
  void aLossShowsForAnHourAlsoOneFromBeforeItsAgentsFirstScrape(@TempDir Path directory)
      throws IOException {
    String cases =
        """
        tests:
          - interval: 1m
            input_series:
              - {series: 'up{job="sandsweep", node="old"}', values: 1x200}
              - {series: 'sandsweep_data_losses_total{node="old"}', values: 0x100 1x100}
              - {series: 'sandsweep_data_losses_total{node="new"}', values: _x101 1x100}
            promql_expr_test:
              - {eval_time: 100m, expr: &causes '%s', exp_samples: []}
              - eval_time: 101m
                expr: *causes
                exp_samples: &both
                  - {labels: '{node="old", cause="DataLost"}', value: 1}
                  - {labels: '{node="new", cause="DataLost"}', value: 1}
              - {eval_time: 155m, expr: *causes, exp_samples: *both}
              - {eval_time: 165m, expr: *causes, exp_samples: []}
              - {eval_time: 100m, expr: &problems '%s', exp_samples: [{value: 0}]}
              - {eval_time: 101m, expr: *problems, exp_samples: [{value: 2}]}
              - {eval_time: 165m, expr: *problems, exp_samples: [{value: 0}]}
        """
            .formatted(
                "round(" + Dashboard.query("Causes by node") + ")", Dashboard.query("Problems"));

    Tool.PROMTOOL
        .run("test", "rules", Files.writeString(directory.resolve("cases.yaml"), cases))
        .succeeds();
  }

  @Test
  void everyQueryKeepsToTheChosenClusterAndKeepsItsNodesApart() {
    for (String query : Dashboard.JSON.findValuesAsString("expr")) {
      assertThat(SELECTOR.matcher(query).results())
          .isNotEmpty()
          .allMatch(it -> query.startsWith("$cluster_label=~\"$cluster\"", it.end()), query);
      assertThat(query).doesNotContain("by (node");
    }
  }

  @Test
  void onlyTheFigureThatCountsEveryProblemCanBeGreen() {
    assertThat(
            Dashboard.JSON
                .get("panels")
                .valueStream()
                .filter(it -> it.toString().contains("\"green\"")))
        .singleElement()
        .satisfies(
            panel -> {
              assertThat(text(panel, "/title")).isEqualTo("Problems");
              assertThat(panel.at("/fieldConfig/defaults/thresholds/steps/1"))
                  .isEqualTo(Manifests.YAML.readTree("{color: red, value: 1}"));
            });
  }

  @Test
  void aFloodOfOneReasonIsCappedAndHidesNoOther() {
    var findings = new ArrayList<Finding>();
    for (int pod = 0; pod < 50; pod++) {
      findings.add(finding(Reason.UNMOUNT_STUCK, "shop/\"db\n-" + pod + "x".repeat(1000)));
    }
    findings.add(finding(Reason.VOLUME_NOT_STAGED, "shop/db"));
    var metrics = new Metrics("test");

    metrics.observed(status(findings, null, 0, now));
    assertThat(metrics.scrape().lines().filter(line -> line.startsWith("sandsweep_finding_start")))
        .hasSize(21)
        .allMatch(line -> line.length() < 500)
        .anyMatch(line -> line.contains("VolumeNotStaged"));

    metrics.observed(status(List.of(), null, 0, now));
    assertThat(metrics.scrape()).doesNotContain("sandsweep_finding_start_timestamp_seconds{");
  }

  private void assertShown(Prometheus prometheus, String cause) throws Exception {
    assertThat(problems(prometheus, cause)).as("Problems, with only %s", cause).isPositive();
    assertThat(causes(prometheus, cause)).containsExactly(cause);
    if (findingReasons.contains(cause)) {
      assertThat(prometheus.now(only(cause, "Open findings")))
          .singleElement()
          .satisfies(
              row -> {
                assertThat(text(row, "/metric/reason")).isEqualTo(cause);
                assertThat(text(row, "/metric/name")).isEqualTo("shop/db-0");
                assertThat(text(row, "/metric/holder")).isEqualTo("pod logging/filebeat");
                assertThat(Double.valueOf(text(row, "/value/1"))).isBetween(600.0, 900.0);
              });
    }
  }

  private static int problems(Prometheus prometheus, String node) throws Exception {
    return Integer.parseInt(text(prometheus.now(only(node, "Problems")).get(0), "/value/1"));
  }

  private static List<String> causes(Prometheus prometheus, String node) throws Exception {
    return prometheus.now(only(node, "Causes by node")).stream()
        .map(row -> text(row, "/metric/cause"))
        .toList();
  }

  /** A panel's query in a cluster of that node alone, so that no other cause can make it red. */
  private static String only(String node, String panel) {
    return SELECTOR
        .matcher(Dashboard.query(panel))
        .replaceAll(it -> it.group(1) + "{node='" + node + "'" + (it.group(2) == null ? "}" : ","));
  }

  private void exportOneNodeForEachCause() throws IOException {
    for (Reason reason : Reason.values()) {
      if (reason.kind() == Reason.Kind.STUCK || reason.kind() == Reason.Kind.FINDING) {
        findingReasons.add(reason.label());
        export(reason.label(), status(List.of(finding(reason, "shop/db-0")), null, 0, now));
      }
    }
    export(HEALTHY, status(List.of(), null, 0, now));
    export("CannotKnow", status(List.of(), "the API is down", 0, now));
    export("DataQuarantined", status(List.of(), null, 1, now));
    export("LoopNotRunning", status(List.of(), null, 0, now.minusSeconds(301)));
    var losing = new Metrics("test");
    losing.observed(status(List.of(), null, 0, now));
    var loss =
        new Notice(
            new Subject("id", "shop/db-0", true),
            Place.at(HostPath.ROOT),
            new Notice.FilesLost(new DataCause.NotMounted()));
    losing.happened(loss);
    export("DataLost", losing.scrape());
    export("NotScraped", "not metrics {");
  }

  private void export(String node, NodeStatus status) throws IOException {
    var metrics = new Metrics("test");
    metrics.observed(status);
    metrics.showUnprotected(Set.of("id"));
    export(node, metrics.scrape());
  }

  private void export(String node, String scrape) throws IOException {
    var anyPort = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);
    Endpoints exporter = Endpoints.start(anyPort, () -> scrape, () -> true, () -> true);
    exporters.add(exporter);
    targets.put(node, "127.0.0.1:" + exporter.address().getPort());
  }

  private NodeStatus status(List<Finding> findings, String unknown, int quarantined, Instant pass) {
    int mounts = (int) findings.stream().filter(it -> it.reason() == Reason.UNMOUNT_STUCK).count();
    int cgroups = (int) findings.stream().filter(it -> it.reason() == Reason.CGROUP_STUCK).count();
    return new NodeStatus(
        now,
        Platform.KUBERNETES,
        Mode.OBSERVE,
        unknown,
        Map.of(),
        mounts,
        cgroups,
        findings,
        0,
        0,
        quarantined,
        pass);
  }

  private Finding finding(Reason reason, String pod) {
    var owner =
        new TracedHolder.Owner(
            4121, "filebeat", "id", "logging/filebeat", null, new ProcessRole.Ordinary());
    var holder =
        new TracedHolder(HolderKind.FILE, HostPath.of("wal"), HostPath.of("/wal"), null, owner);
    var diagnosis =
        new Diagnosis(
            anyCauseOf(reason), Place.at(HostPath.of("/mount")), List.of(holder), List.of());
    return new Finding(
        new Subject("id", pod, true),
        now.minusSeconds(600),
        reason.kind() == Reason.Kind.STUCK,
        diagnosis,
        List.of(),
        null);
  }

  /** With null or zero in each field, since no metric reads one. */
  private static Cause anyCauseOf(Reason reason) {
    Constructor<?> first =
        Stream.of(Cause.class.getPermittedSubclasses())
            .flatMap(family -> Stream.of(family.getPermittedSubclasses()))
            .filter(type -> type.getAnnotation(Rank.class).reason() == reason)
            .findFirst()
            .orElseThrow()
            .getConstructors()[0];
    Object[] blanks =
        Stream.of(first.getParameterTypes())
            .map(type -> Array.get(Array.newInstance(type, 1), 0))
            .toArray();
    try {
      return (Cause) first.newInstance(blanks);
    } catch (ReflectiveOperationException failure) {
      throw new LinkageError(reason.label(), failure);
    }
  }
}
