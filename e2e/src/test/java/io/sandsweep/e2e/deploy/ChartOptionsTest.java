package io.sandsweep.e2e.deploy;

import static io.sandsweep.e2e.node.NodeAssertions.assertThat;
import static org.assertj.core.api.Assertions.assertThat;

import io.sandsweep.e2e.node.TestNode;
import java.util.HashSet;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

/** The chart's values, against the controller's options. */
class ChartOptionsTest {
  /** They find the node, the API and the file itself, which in a pod the chart has settled. */
  private static final Set<String> WITHOUT_A_VALUE =
      Set.of("config", "kubeconfig", "node-name", "orchestrator", "help", "version");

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
