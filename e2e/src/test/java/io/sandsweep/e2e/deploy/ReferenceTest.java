package io.sandsweep.e2e.deploy;

import static io.sandsweep.e2e.node.NodeAssertions.assertThat;
import static org.assertj.core.api.Assertions.assertThat;

import io.sandsweep.e2e.node.TestNode;
import io.sandsweep.sandbox.Reason;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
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

    assertThat(find("--([a-z][a-z-]+)", page)).hasSameElementsAs(optionsBelow(List.of()));
  }

  @Test
  void everyOptionOfTheControllerIsAValueOfTheChart() {
    var configurable = new HashSet<>(options(help(List.of("run"))));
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

  private static Set<String> optionsBelow(List<String> command) {
    String help = help(command);
    var all = new HashSet<>(options(help));
    String subcommands = String.join("", find("(?ms)^Commands:$(.*?)(?:\\n\\n|\\z)", help));
    for (String name : find("(?m)^  ([a-z]+) ", subcommands)) {
      all.addAll(optionsBelow(Stream.concat(command.stream(), Stream.of(name)).toList()));
    }
    return all;
  }

  private static Set<String> options(String help) {
    return find("(?m)^  (?:-\\w,|   ) --([a-z-]+)", help);
  }

  private static String help(List<String> command) {
    var words = new ArrayList<Object>(List.of(TestNode.builtLauncher()));
    words.addAll(command);
    words.add("--help");
    return Exec.run(words.toArray()).succeeds().out();
  }

  private static Set<String> find(String regex, String text) {
    return Pattern.compile(regex)
        .matcher(text)
        .results()
        .map(match -> match.group(1))
        .collect(Collectors.toSet());
  }
}
