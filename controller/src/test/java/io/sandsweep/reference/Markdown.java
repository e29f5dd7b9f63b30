package io.sandsweep.reference;

import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/** The pieces of Markdown that the generated blocks are made of. */
final class Markdown {
  private Markdown() {}

  static String code(String text) {
    return "`" + text + "`";
  }

  static String codeList(Stream<String> items) {
    return items.map(Markdown::code).collect(joining(", "));
  }

  static String codeBlock(Stream<String> lines) {
    return lines.collect(joining("\n", "```\n", "\n```"));
  }

  /** Breaks the text at spaces, so that no line has more than 120 characters. */
  static String paragraph(String text) {
    return text.replaceAll("(.{1,118})(?: |$)", "$1\n").strip();
  }

  static String quote(String text) {
    return paragraph(text).replaceAll("(?m)^", "> ");
  }

  static String table(List<String> headings, Stream<List<String>> rows) {
    return Stream.concat(
            Stream.of(row(headings), "|---".repeat(headings.size()) + "|"), rows.map(Markdown::row))
        .collect(joining("\n"));
  }

  /** The anchor that GitHub gives a heading. */
  static String anchor(String heading) {
    return heading.toLowerCase(Locale.ROOT).replaceAll("[^\\p{L}\\d _-]", "").replace(' ', '-');
  }

  private static String row(List<String> cells) {
    return cells.stream().map(cell -> cell.replace("|", "\\|")).collect(joining(" | ", "| ", " |"));
  }
}
