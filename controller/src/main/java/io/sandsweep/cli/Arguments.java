package io.sandsweep.cli;

import io.sandsweep.cli.config.OptionSources;
import io.sandsweep.util.Text;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;

/** The words of the command line, before picocli parses them. */
final class Arguments {
  private Arguments() {}

  /**
   * An empty value is usually a shell variable that was not set. picocli would take {@code
   * --dry-run=} for false.
   */
  static void requireValues(String[] words) {
    for (int i = 0; i < words.length; i++) {
      if (words[i].matches("--?[\\w-]+=")) {
        throw OptionSources.emptyValue(words[i].replace("=", ""));
      }
      if (words[i].isEmpty()) {
        throw OptionSources.emptyValue(
            i == 0 ? "the command" : "the argument after " + words[i - 1]);
      }
    }
  }

  /** The JVM decodes arguments by the locale, and loses bytes; a path must keep every one. */
  static String[] exact(String[] decoded) {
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
