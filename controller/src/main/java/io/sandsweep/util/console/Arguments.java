package io.sandsweep.util.console;

import io.sandsweep.util.Text;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;
import java.util.Set;
import java.util.stream.Stream;

/** The words of the command line, before picocli parses them. */
public final class Arguments {
  private Arguments() {}

  /**
   * An empty value is usually a shell variable that was not set. picocli would take {@code
   * --dry-run=} for false.
   */
  static void requireValues(String[] words) {
    for (int i = 0; i < words.length; i++) {
      if (words[i].matches("--?[\\w-]+=")) {
        throw OptionValues.empty(words[i].replace("=", ""));
      }
      if (words[i].isEmpty()) {
        throw OptionValues.empty(i == 0 ? "the command" : "the argument after " + words[i - 1]);
      }
    }
  }

  /** "help why" means "why --help", and "version" means "--version". */
  static String[] withHelpAndVersionAsOptions(String[] words) {
    if (words.length == 0 || !Set.of("help", "version").contains(words[0])) {
      return words;
    }
    return Stream.concat(Arrays.stream(words).skip(1), Stream.of("--" + words[0]))
        .toArray(String[]::new);
  }

  /** The JVM decodes arguments by the locale, and loses bytes; a path must keep every one. */
  public static String[] exact(String[] decoded) {
    if (Arrays.stream(decoded).allMatch(argument -> argument.chars().allMatch(c -> c < 0x80))) {
      return decoded;
    }
    try (InputStream in = new FileInputStream("/proc/self/cmdline")) {
      String[] all = Text.decode(in.readAllBytes()).split("\0", -1);
      int end = all.length - 1;
      return end < decoded.length ? decoded : Arrays.copyOfRange(all, end - decoded.length, end);
    } catch (IOException notLinux) {
      return decoded;
    }
  }
}
