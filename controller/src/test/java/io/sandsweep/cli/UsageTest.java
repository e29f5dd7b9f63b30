package io.sandsweep.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.sandsweep.cli.config.OptionSources;
import io.sandsweep.plugin.Plugin;
import io.sandsweep.util.console.Exit;
import io.sandsweep.util.console.Printed;
import io.sandsweep.util.console.Program;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import picocli.CommandLine;

/**
 * Wrong usage gets exit code 2 and one line that names the cause. Only the options are read here:
 * no command is called, since it would look at this machine.
 */
class UsageTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          clean --retension=1h          | --retension
          claen                         | did you mean clean
          clean --grace=soon            | soon
          clean --retention=-1h         | -1h
          clean --mode=tidy             | tidy
          clean --allow=lazy,nuke       | nuke
          clean --disk-pressure=150     | 150
          clean --dry-run=              | --dry-run is empty
          clean --state-dir=state       | is relative
          run --listen=nowhere          | nowhere
          clean --config=/no/such/file  | /no/such/file
          quarantine                    | purge
          """)
  void onTheCommandLine(String line, String cause) {
    assertThat(refusalOnANode(Map.of(), line.split(" ", -1))).contains(cause);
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
  void inTheConfigFile(String content, String cause, @TempDir Path directory) throws IOException {
    String file = Files.writeString(directory.resolve("config.yaml"), content + "\n").toString();

    assertThat(refusalOnANode(Map.of(), "clean", "--config", file)).contains(cause, file);
  }

  @Test
  void inAVariable() {
    assertThat(refusalOnANode(Map.of("SANDSWEEP_STUCK_AFTER", "often"), "clean"))
        .contains("SANDSWEEP_STUCK_AFTER", "often");
    assertThat(refusalOnANode(Map.of("SANDSWEEP_MODE", ""), "clean"))
        .contains("SANDSWEEP_MODE is empty");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          wyh db-0                     | did you mean why?
          clean                        | POD
          clean db-0 --dry-run=        | --dry-run is empty
          status -o xml                | xml
          history --since=yesterday    | yesterday
          """)
  void inThePlugin(String line, String cause) {
    Program.Caller nothing = (parsed, command) -> Exit.DONE;

    assertThat(refusal(Plugin.commandLine(""), nothing, line.split(" ", -1))).contains(cause);
  }

  private static String refusalOnANode(Map<String, String> variables, String... words) {
    Program.Caller readOptions =
        (parsed, command) -> {
          OptionSources.apply(parsed, variables);
          return Exit.DONE;
        };
    return refusal(Main.commandLine(words[0]), readOptions, words);
  }

  private static String refusal(CommandLine line, Program.Caller caller, String[] words) {
    Printed printed =
        Printed.by(() -> assertThat(Program.run(line, words, caller)).isEqualTo(Exit.USAGE));
    assertThat(printed.out()).isEmpty();
    assertThat(printed.err()).hasLineCount(1);
    return printed.err();
  }
}
