package io.sandsweep.util.console;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.sandsweep.util.Json;
import io.sandsweep.util.Text;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.OutputStreamWriter;
import java.io.PrintWriter;
import java.io.Writer;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import tools.jackson.dataformat.yaml.YAMLMapper;
import tools.jackson.dataformat.yaml.YAMLWriteFeature;

/** The {@code -o} option. Results go to standard output, and everything else to standard error. */
public final class Output {
  private static final StandardOutput RESULTS = new StandardOutput();
  private static PrintWriter out = writer(RESULTS);
  private static PrintWriter err = writer(new FileOutputStream(FileDescriptor.err));

  /** Of every JSON document. */
  public static final int VERSION = 1;

  public enum Format {
    TEXT,
    /** Text with more detail. */
    WIDE,
    JSON,
    /** The same document as JSON. */
    YAML
  }

  @Option(
      names = {"-o", "--output"},
      paramLabel = "FORMAT",
      description =
          "The format of the result: text (the default) or json. The plugin also has wide and yaml.")
  private Format format = Format.TEXT;

  private static PrintWriter writer(OutputStream stream) {
    return new PrintWriter(new OutputStreamWriter(stream, UTF_8));
  }

  public static PrintWriter out() {
    return out;
  }

  public static PrintWriter err() {
    return err;
  }

  /** For a test that reads what is printed. */
  static void redirect(PrintWriter results, PrintWriter everythingElse) {
    out = results;
    err = everythingElse;
  }

  /** Prints {@code document} as JSON, or else lets {@code forPeople} print. */
  public void print(Object document, Runnable forPeople) {
    if (format == Format.JSON) {
      Json.MAPPER.writerWithDefaultPrettyPrinter().writeValue(new AsciiJson(), document);
      out.println();
    } else if (format == Format.YAML) {
      Yaml.print(document);
    } else {
      forPeople.run();
    }
  }

  /** Whether it prints a document for programs, also if that is spelt as YAML. */
  public boolean isJson() {
    return format == Format.JSON || format == Format.YAML;
  }

  public boolean isWide() {
    return format == Format.WIDE;
  }

  public static void json(String text) {
    new AsciiJson().write(text.toCharArray(), 0, text.length());
    out.println();
  }

  public static void line(String text) {
    out.println(Text.inert(text));
  }

  public static void warn(String text) {
    out.flush();
    err.println("sandsweep: " + Text.inert(text));
    err.flush();
  }

  public static void flush() {
    out.flush();
    err.flush();
  }

  /** Flushes, and returns whether every result was written. */
  public static boolean finish() {
    flush();
    String failure = RESULTS.failure;
    // A reader that stops early, such as head, needs no message.
    if (failure != null && !failure.equals("Broken pipe")) {
      warn("the output is incomplete: " + failure);
    }
    return failure == null;
  }

  public static String bytes(long count) {
    int unit = count < 1024 ? 0 : (63 - Long.numberOfLeadingZeros(count)) / 10;
    return unit == 0
        ? count + " B"
        : String.format(
            Locale.ROOT, "%.1f %ciB", count / Math.pow(1024, unit), "KMGTPE".charAt(unit - 1));
  }

  public static String time(Instant instant) {
    return instant.truncatedTo(ChronoUnit.SECONDS).toString();
  }

  /** A class of its own, so that only a command that prints YAML loads the library. */
  private static final class Yaml {
    /** Every string value is in double quotes, where JSON's escapes mean the same. */
    static void print(Object document) {
      YAMLMapper.builder()
          .disable(YAMLWriteFeature.SPLIT_LINES)
          .build()
          .writeValue(new AsciiJson(), Json.MAPPER.valueToTree(document));
    }
  }

  /** Remembers why a write failed, which a PrintWriter does not. */
  private static final class StandardOutput extends FileOutputStream {
    private volatile @Nullable String failure;

    StandardOutput() {
      super(FileDescriptor.out);
    }

    @Override
    public void write(byte[] bytes, int offset, int length) {
      try {
        super.write(bytes, offset, length);
      } catch (IOException lost) {
        failure = String.valueOf(lost.getMessage());
      }
    }
  }

  /** Jackson escapes the C0 controls; a terminal also obeys C1, and the bidirectional marks. */
  private static final class AsciiJson extends Writer {
    @Override
    public void write(char[] text, int offset, int length) {
      int start = offset;
      for (int at = offset; at < offset + length; at++) {
        if (text[at] >= 0x7F) {
          out.write(text, start, at - start);
          out.printf("\\u%04x", (int) text[at]);
          start = at + 1;
        }
      }
      out.write(text, start, offset + length - start);
    }

    @Override
    public void flush() {
      out.flush();
    }

    /** Jackson closes its writer, and standard output must stay open. */
    @Override
    public void close() {}
  }
}
