package io.sandsweep.reference;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A written page, with generated blocks between marker comments.
 *
 * @param blocks the Markdown that the code gives now, by the name in its marker
 */
record Page(Path file, Map<String, String> blocks) {
  private static final String MARKED = "<!-- generated: %s -->\n%s<!-- end -->";
  private static final Pattern BLOCK = Pattern.compile(MARKED.formatted("(.+)", "(?s:.*?)"));

  /** Fails unless the page has exactly one place for each block. */
  String withCurrentBlocks() throws IOException {
    String text = Files.readString(file);
    assertThat(BLOCK.matcher(text).results().map(block -> block.group(1)))
        .as(
            "%s needs these two lines for each block. Add or remove them, then run `make reference`:%n%s%n",
            this, MARKED.formatted("NAME", ""))
        .containsExactlyInAnyOrderElementsOf(blocks.keySet());
    return BLOCK.matcher(text).replaceAll(old -> Matcher.quoteReplacement(marked(old.group(1))));
  }

  /** Without the empty line, a table would take the end marker for a row. */
  private String marked(String name) {
    return MARKED.formatted(name, blocks.get(name).strip() + "\n\n");
  }

  @Override
  public String toString() {
    return "docs/reference/" + file.getFileName();
  }
}
