package io.sandsweep.e2e;

import static io.sandsweep.e2e.node.NodeAssertions.assertThat;

import io.sandsweep.e2e.node.Needs;
import io.sandsweep.e2e.node.Result;
import io.sandsweep.e2e.node.TestNode;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Bad input gets one line that names the cause, and changes nothing. The controller's UsageTest has
 * the mistakes that can be told without a node.
 */
class BadInputTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          clean --now                              | --now
          clean --dry-run=                         | --dry-run is empty
          clean no-such-pod                        | no-such-pod
          clean --kubelet-root=TREE/missing        | TREE/missing
          run --cgroup-root=TREE/missing           | TREE/missing
          clean --kubeconfig=TREE/missing          | TREE/missing
          """)
  void onTheCommandLine(String line, String cause, TestNode node) {
    String tree = node.host().tree().toString();
    var words = Stream.of(line.split(" ", -1)).map(word -> word.replace("TREE", tree)).toArray();

    assertRefused(node, () -> node.cli(words), cause.replace("TREE", tree));
  }

  @Test
  void anEmptyVariable(TestNode node) {
    node.option("mode", "");

    assertRefused(node, () -> node.cli("clean"), "SANDSWEEP_MODE is empty");
  }

  @ParameterizedTest
  @ValueSource(strings = {"clean", "run"})
  void readOnlyStateDirectory(String command, TestNode node) {
    node.stateDir().mkdirs().makeReadOnly();

    assertRefused(node, () -> node.cli(command), node.stateDir(), "ead-only");
  }

  @Test
  void missingPrivilege(TestNode node) {
    Needs.program("setpriv");
    Object[] command = {
      "setpriv", "--bounding-set=-sys_admin", "--inh-caps=-all", TestNode.builtLauncher(), "clean"
    };

    assertRefused(
        node, () -> node.host().start(node.variables(), command).await(), "CAP_SYS_ADMIN");
  }

  @Test
  void portInUse(TestNode node) {
    String taken = node.api().url().replace("http://", "");

    assertRefused(node, () -> node.cli("run", "--listen", taken), taken);
  }

  private static void assertRefused(TestNode node, Supplier<Result> command, Object... causes) {
    node.gonePod().secret("token");
    var before = node.snapshot();

    assertThat(command.get()).isRefused(causes);

    assertThat(node.snapshot()).isEqualTo(before);
  }
}
