package io.sandsweep.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.sandsweep.plugin.Plugin;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import picocli.CommandLine;
import picocli.CommandLine.Help.Ansi;
import picocli.CommandLine.Model.OptionSpec;

class HelpTest {
  static Stream<CommandLine> commands() {
    return Stream.of(Main.commandLine(""), Plugin.commandLine(""))
        .flatMap(HelpTest::withSubcommands);
  }

  @ParameterizedTest
  @MethodSource("commands")
  void namesEveryOptionOfItsCommand(CommandLine command) {
    assertThat(command.getUsageMessage(Ansi.OFF))
        .contains(
            command.getCommandSpec().options().stream()
                .filter(it -> !it.hidden())
                .map(OptionSpec::longestName)
                .toList());
  }

  private static Stream<CommandLine> withSubcommands(CommandLine command) {
    return Stream.concat(
        Stream.of(command),
        command.getSubcommands().values().stream().flatMap(HelpTest::withSubcommands));
  }
}
