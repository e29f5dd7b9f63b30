package io.sandsweep.cli.node;

import static org.assertj.core.api.Assertions.assertThat;

import io.sandsweep.cli.config.Converters;
import io.sandsweep.cli.config.NodeOptions;
import io.sandsweep.cli.config.OptionSources;
import io.sandsweep.model.Mode;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import picocli.CommandLine;

class ConfigFileTest {
  /** Notepad's has a BOM, CRLF and no last line end; PowerShell's is in UTF-16. */
  @ParameterizedTest
  @ValueSource(strings = {"clean", "notepad", "powershell", "quoted", "by-hand"})
  void readsTheSameHoweverItWasSaved(String name) throws Exception {
    Path file = Path.of(getClass().getResource("/config/" + name + ".yaml").toURI());
    var command = new RunCommand();
    CommandLine line = Converters.register(new CommandLine(command));
    line.parseArgs("--config", file.toString());

    OptionSources.apply(line, Map.of());

    NodeOptions options = command.options;
    assertThat(options.mode).isEqualTo(Mode.OBSERVE);
    assertThat(options.grace).hasMinutes(5);
    assertThat(options.retention).isEqualTo(Duration.ZERO);
    assertThat(options.diskPressure).hasValue(85);
    assertThat(options.deleteThreads).isEqualTo(4);
    assertThat(line.getCommandSpec().findOption("--node-condition").<Boolean>getValue()).isTrue();
    assertThat(options.nodeName).isEqualTo("nœud-1");
    assertThat(options.stateDir).hasToString("/var/lib/sand sweep");
    assertThat(options.listen.getPort()).isEqualTo(9847);
  }
}
