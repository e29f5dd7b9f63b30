package io.sandsweep.model.text;

import io.sandsweep.model.Filesystem;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Joins and starts sentences. */
final class Sentences {
  private Sentences() {}

  /** Fills in the format, and gives the result a capital letter. The product's name has none. */
  @SuppressWarnings("AnnotateFormatMethod") // The annotation is not worth a library.
  static String of(String format, Object... arguments) {
    String text = format.formatted(arguments);
    return text.isEmpty() || text.startsWith("sandsweep")
        ? text
        : Character.toUpperCase(text.charAt(0)) + text.substring(1);
  }

  static String join(Stream<String> sentences) {
    return sentences.filter(it -> !it.isEmpty()).distinct().collect(Collectors.joining(" "));
  }

  static String join(String... sentences) {
    return join(Stream.of(sentences));
  }

  /** "a, b, c and 4 more". */
  static String list(List<?> items, int most) {
    String named =
        items.stream().limit(most).map(String::valueOf).collect(Collectors.joining(", "));
    return items.size() > most ? named + " and " + (items.size() - most) + " more" : named;
  }

  /** "ext4 on /dev/sdb", or "nfs4". */
  static String describe(Filesystem filesystem) {
    return filesystem.origin().startsWith("/")
        ? filesystem.type() + " on " + filesystem.origin()
        : filesystem.type();
  }
}
