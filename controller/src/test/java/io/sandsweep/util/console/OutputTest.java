package io.sandsweep.util.console;

import static org.assertj.core.api.Assertions.assertThat;

import io.sandsweep.util.Json;
import java.util.Map;
import org.junit.jupiter.api.Test;
import picocli.CommandLine;
import tools.jackson.dataformat.yaml.YAMLMapper;

class OutputTest {
  /** With the two sequences that clear a terminal, a line end, and a right-to-left override. */
  private static final String HOSTILE = "db\u001b[2J\u009b2J\n\u202e-0";

  private static final String ONLY_PRINTABLE_ASCII = "[ -~\n]*";

  @Test
  void tableAlignsItsColumnsAndANoteWidensNone() {
    var table = new Table("POD", "STATE", "HELD BY");
    table.row("shop/db-0", "stuck", "");
    table.note("A note that is wider than any cell.");
    table.row("café", "gone", "backup");

    assertThat(Printed.by(table::print).out())
        .isEqualTo(
            """
            POD         STATE   HELD BY
            shop/db-0   stuck   -
              A note that is wider than any cell.
            café        gone    backup
            """);
  }

  @Test
  void aWorkloadsNameStaysTextInACellANoteAndAWarning() {
    var table = new Table("POD");
    table.row(HOSTILE);
    table.note(HOSTILE);

    assertThat(Printed.by(table::print).out()).matches(ONLY_PRINTABLE_ASCII).hasLineCount(3);
    assertThat(Printed.by(() -> Output.warn(HOSTILE)).err())
        .matches(ONLY_PRINTABLE_ASCII)
        .hasLineCount(1);
  }

  @Test
  void jsonAndYamlAreAsciiAndKeepTheValue() {
    String json = printedAs("JSON");
    String yaml = printedAs("YAML");

    assertThat(json + yaml).matches(ONLY_PRINTABLE_ASCII);
    assertThat(Json.MAPPER.readTree(json).get("name").asString()).isEqualTo(HOSTILE);
    assertThat(new YAMLMapper().readTree(yaml)).isEqualTo(Json.MAPPER.readTree(json));
  }

  private static String printedAs(String format) {
    Output output = CommandLine.populateCommand(new Output(), "-o", format);
    return Printed.by(() -> output.print(Map.of("name", HOSTILE), () -> {})).out();
  }
}
