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

/** Bad input gets one line that names the cause, and changes nothing. */
class BadInputTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          clean --retension=1h                     | --retension
          claen                                    | claen
          clean --grace=soon                       | soon
          clean --retention=-1h                    | -1h
          clean --mode=tidy                        | tidy
          clean --allow=lazy,nuke                  | nuke
          clean --disk-pressure=150                | 150
          clean --now                              | --now
          clean --dry-run=                         | --dry-run is empty
          clean --state-dir=state                  | is relative
          clean no-such-pod                        | no-such-pod
          run --listen=nowhere                     | nowhere
          clean --kubelet-root=TREE/missing        | TREE/missing
          run --cgroup-root=TREE/missing           | TREE/missing
          clean --kubeconfig=TREE/missing          | TREE/missing
          clean --config=TREE/missing              | TREE/missing
          """)
  void onTheCommandLine(String line, String cause, TestNode node) {
    String tree = node.host().tree().toString();
    var words = Stream.of(line.split(" ", -1)).map(word -> word.replace("TREE", tree)).toArray();

    assertRefused(node, () -> node.cli(words), cause.replace("TREE", tree));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          stuck-afer: 1m     | stuck-afer
          stuck-after: often | often
          mode:              | 'mode' is empty
          stuck-after: [1m   | config.yaml
          """)
  void inTheConfigFile(String content, String cause, TestNode node) {
    var file = node.path("config.yaml").write(content + "\n");

    assertRefused(node, () -> node.cli("clean", "--config", file), cause, file);
  }

  @Test
  void inAVariable(TestNode node) {
    node.option("stuck-after", "often");

    assertRefused(node, () -> node.cli("clean"), "SANDSWEEP_STUCK_AFTER", "often");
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
