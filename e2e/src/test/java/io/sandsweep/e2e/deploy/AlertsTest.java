package io.sandsweep.e2e.deploy;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

class AlertsTest {
  private static final String ON = "--set=prometheusRule.enabled=true";
  private static final String CASES = "e2e/src/test/resources/deploy/alerts-test.yaml";
  private static final String SCENARIOS =
      "e2e/src/test/resources/deploy/alerts-scenarios-test.yaml";

  @Test
  void eachAlertFiresAndStaysQuietWhenItShould(@TempDir Path directory) throws IOException {
    var chart = Manifests.render(ON);
    Path rules = Files.writeString(directory.resolve("rules.yaml"), chart.ruleFile());
    Path cases = Files.copy(Checkout.file(CASES), directory.resolve("cases.yaml"));
    Path scenarios = Files.copy(Checkout.file(SCENARIOS), directory.resolve("scenarios.yaml"));

    Tool.PROMTOOL.run("check", "rules", rules).succeeds();
    Tool.PROMTOOL.run("test", "rules", cases, scenarios).succeeds();

    assertThat(alertsTested(true)).hasSameElementsAs(names(chart));
    assertThat(alertsTested(false)).hasSameElementsAs(names(chart));
  }

  @Test
  void eachAlertHasItsSectionInTheRunbook() {
    var sections =
        Pattern.compile("(?m)^## (Sandsweep\\w+)$")
            .matcher(Checkout.read("docs/runbook.md"))
            .results()
            .map(match -> match.group(1));

    assertThat(sections).containsExactlyInAnyOrderElementsOf(names(Manifests.render(ON)));
  }

  @Test
  void valuesShapeTheAlerts() {
    var chart =
        Manifests.render(
            Manifests.EVERYTHING,
            "--set=prometheusRule.alerts.cgroupStuck.enabled=false,resync=1h30m");
    var unmount = alert(chart, "SandsweepUnmountStuck");

    assertThat(names(chart)).hasSize(20).doesNotContain("SandsweepCgroupStuck");
    assertThat(unmount.get("for").asString()).isEqualTo("5m");
    assertThat(unmount.get("labels"))
        .isEqualTo(Manifests.YAML.readTree("{severity: critical, team: storage}"));
    assertThat(unmount.at("/annotations/runbook_url").asString())
        .isEqualTo("https://docs.example.com/sandsweep/runbook#sandsweepunmountstuck");
    assertThat(alert(chart, "SandsweepLoopNotRunning").get("expr").asString())
        .as("three periods of the full pass")
        .contains("> 16200 ");
    assertThat(alert(chart, "SandsweepFleetOutage").get("expr").asString())
        .contains(">= 10 ", "* 30 / 100");
    assertThat(chart.ruleFile())
        .contains("(k8s_cluster, node)")
        .doesNotContainPattern("[({.]cluster\\b");
  }

  private static List<String> alertsTested(boolean firing) {
    return Manifests.YAML.readTree(Checkout.read(CASES)).findParents("alertname").stream()
        .filter(test -> test.has("exp_alerts") == firing)
        .map(test -> test.get("alertname").asString())
        .toList();
  }

  private static List<String> names(Manifests chart) {
    return chart.alerts().stream().map(alert -> alert.get("alert").asString()).toList();
  }

  private static JsonNode alert(Manifests chart, String name) {
    return chart.alerts().get(names(chart).indexOf(name));
  }
}
