package io.sandsweep.e2e.deploy;

import static io.sandsweep.e2e.node.NodeAssertions.assertThat;
import static org.assertj.core.api.Assertions.assertThat;

import io.sandsweep.e2e.node.TestNode;
import io.sandsweep.model.Reason;
import java.util.HashSet;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The reference pages and the chart, against the code. {@link MonitoringTest} has the metrics. */
class ReferenceTest {
  /** They find the node, the API and the file itself, which in a pod the chart has settled. */
  private static final Set<String> WITHOUT_A_VALUE =
      Set.of("config", "kubeconfig", "node-name", "orchestrator", "help", "version");

  @Test
  void commandsPageNamesEveryOptionAndNoOther() {
    // Another program's option, quoted where the page says what `rm` is for.
    var page = Checkout.read("docs/commands.md").replace("--one-file-system", "");

    // The script has the options of every command, for the price of one launch.
    assertThat(find("--([a-z][a-z-]+)", page))
        .hasSameElementsAs(find("'--([a-z][a-z-]+)'", output("completion", "bash")));
  }

  @Test
  void everyOptionOfTheControllerIsAValueOfTheChart() {
    var configurable =
        new HashSet<>(find("(?m)^  (?:-\\w,|   ) --([a-z-]+)", output("run", "--help")));
    configurable.removeAll(WITHOUT_A_VALUE);
    configurable.removeIf(option -> option.matches("(nomad|mesos|marathon).*"));

    assertThat(Manifests.render(Manifests.EVERYTHING).config().propertyNames())
        .hasSameElementsAs(configurable);
  }

  /** The roots are overridden, since the chart's are the machine's own. */
  @Test
  void controllerAcceptsTheChartsConfigWithEverythingSet(TestNode node) {
    var chart = Manifests.render(Manifests.EVERYTHING);
    var file =
        node.path("config.yaml").write(chart.the("ConfigMap").at("/data/config.yaml").asString());

    assertThat(node.scan("--config", file)).isDone();
  }

  @Test
  void eventsPageHasARowForEachReason() {
    assertThat(
            find("(?m)^\\| `([A-Z]\\w+)` \\| (?:Warning|Normal) ", Checkout.read("docs/events.md")))
        .hasSameElementsAs(Stream.of(Reason.values()).map(Reason::label).toList());
  }

  private static String output(String command, String argument) {
    return Exec.run(TestNode.builtLauncher(), command, argument).succeeds().out();
  }

  private static Set<String> find(String regex, String text) {
    return Pattern.compile(regex)
        .matcher(text)
        .results()
        .map(match -> match.group(1))
        .collect(Collectors.toSet());
  }
}
