package io.sandsweep.e2e;

import static io.sandsweep.e2e.api.Json.text;
import static io.sandsweep.e2e.node.NodeAssertions.assertThat;

import io.sandsweep.e2e.node.Needs;
import io.sandsweep.e2e.node.Result;
import io.sandsweep.e2e.node.TestNode;
import java.util.List;
import org.junit.jupiter.api.Test;

class CommandLineTest {
  private static final List<String> COMMANDS =
      List.of("run", "scan", "clean", "why", "rm", "quarantine", "history");

  @Test
  void flagBeatsVariableBeatsFile(TestNode node) {
    node.option("node-name", null);
    node.option("config", node.path("config.yaml").write("node-name: from-file\n"));
    node.variable("NODE_NAME", "from-downward-api");
    assertThat(nodeName(node.scan())).isEqualTo("from-file");

    node.option("node-name", "from-variable");
    assertThat(nodeName(node.scan())).isEqualTo("from-variable");
    assertThat(nodeName(node.scan("--node-name=from-flag"))).isEqualTo("from-flag");

    node.option("node-name", null).option("config", null);
    assertThat(nodeName(node.scan())).isEqualTo("from-downward-api");
  }

  @Test
  void helpListsTheCommandsAndGivesExamples(TestNode node) {
    assertThat(node.cli("--help")).isDone().prints(COMMANDS.toArray()).prints("Examples");
    assertThat(node.cli("clean", "--help")).isDone().prints("--dry-run", "--grace", "Examples");
  }

  @Test
  void versionIsTheBuilds(TestNode node) {
    var version = System.getProperty("sandsweep.version");

    assertThat(node.cli("--version")).isDone().prints("sandsweep " + version);
  }

  @Test
  void completionCompletesCommandsInBash(TestNode node) {
    Needs.program("bash");
    var completion = node.cli("completion");
    assertThat(completion).isDone();
    var script = node.path("completion.bash").write(completion.out());
    var pressTab =
        """
        . "$1"
        COMP_LINE='sandsweep qua' COMP_WORDS=(sandsweep qua) COMP_CWORD=1
        $(complete -p sandsweep | sed 's/.*-F \\([^ ]*\\).*/\\1/')
        echo "${COMPREPLY[@]}"
        """;

    assertThat(node.host().exec("bash", "-c", pressTab, "bash", script)).isEqualTo("quarantine\n");
  }

  @Test
  void thePluginRunsNoNodeCommand(TestNode node) {
    var notes = node.path("shop/db-0/notes").write("mine");
    node.useLauncher(TestNode.builtLauncher().resolveSibling("kubectl-sandsweep"));

    for (String command : List.of("run", "scan", "logs", "volumes")) {
      assertThat(node.cli(command, "--help")).isRefused("the plugin has no command " + command);
    }
    assertThat(node.cli("rm", notes.parent())).isRefused("the plugin has no command rm");
    assertThat(notes).exists();
  }

  @Test
  void outputThatCannotBeWrittenIsAFailure(TestNode node) {
    var result =
        node.host()
            .start(
                node.variables(),
                "sh",
                "-c",
                "exec \"$0\" history -o json >/dev/full",
                TestNode.builtLauncher())
            .await();

    assertThat(result).exitedWith(3).logs("the output is incomplete", "No space left");
  }

  private static String nodeName(Result scan) {
    return text(scan.json(), "/node");
  }
}
