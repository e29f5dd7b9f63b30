package io.sandsweep.util.console;

import io.sandsweep.util.Text;
import io.sandsweep.util.Threads;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One line on standard error that keeps itself up to date: only on a terminal, and only for long
 * work.
 */
public final class Progress implements AutoCloseable {
  /** Begins each line of progress that a node prints for the plugin. */
  public static final String MARK = "sandsweep: progress: ";

  private static final int DELAY_MILLIS = 500;
  private static final int PERIOD_MILLIS = 200;
  private static final int WIDTH = 78;
  private static final int FILE_TYPE = 0xF000;
  private static final int CHARACTER_DEVICE = 0x2000;
  private static final String ERASE = "\r\u001b[K";

  private final Supplier<String> text;
  private final @Nullable String linePrefix;
  private String lastLine = "";
  private boolean shown;
  private boolean closed;

  /** Draws nothing unless standard error is a terminal. */
  public Progress(Supplier<String> text) {
    this(text, null);
  }

  @SuppressWarnings("FutureReturnValueIgnored") // It draws until it is closed.
  private Progress(Supplier<String> text, @Nullable String linePrefix) {
    this.text = text;
    this.linePrefix = linePrefix;
    if (linePrefix != null || canRedraw()) {
      Threads.scheduler("progress")
          .scheduleWithFixedDelay(
              this::draw,
              linePrefix == null ? DELAY_MILLIS : 0,
              PERIOD_MILLIS,
              TimeUnit.MILLISECONDS);
    }
  }

  /** Prints a new line whenever the text changes, for a log or another program. */
  public static Progress inLines(String prefix, Supplier<String> text) {
    return new Progress(text, prefix);
  }

  /** Redraws on a terminal, and prints lines anywhere else. */
  public static Progress anywhere(Supplier<String> text) {
    return new Progress(text, canRedraw() ? null : "sandsweep: ");
  }

  private static boolean canRedraw() {
    return isTerminal(2) && !"dumb".equals(System.getenv("TERM"));
  }

  public static boolean isTerminal(int descriptor) {
    try {
      String target = Files.readSymbolicLink(Path.of("/proc/self/fd/" + descriptor)).toString();
      return Stream.of("/dev/pts/", "/dev/tty", "/dev/console").anyMatch(target::startsWith);
    } catch (IOException closedOrNotLinux) {
      return !Files.exists(Path.of("/proc/self/fd")) && isDevice(descriptor);
    }
  }

  /** For macOS, where the plugin also runs: a pipe or a file is no character device. */
  private static boolean isDevice(int descriptor) {
    try {
      int mode = (Integer) Files.getAttribute(Path.of("/dev/fd/" + descriptor), "unix:mode");
      return (mode & FILE_TYPE) == CHARACTER_DEVICE;
    } catch (IOException | UnsupportedOperationException unknown) {
      return false;
    }
  }

  private synchronized void draw() {
    if (closed) {
      return;
    }
    String line = Text.inert(text.get());
    if (linePrefix == null) {
      shown = true;
      Output.err().append(ERASE).append(line, 0, Math.min(line.length(), WIDTH)).flush();
    } else if (!line.equals(lastLine)) {
      Output.err().append(linePrefix + line + "\n").flush();
    }
    lastLine = line;
  }

  @Override
  public synchronized void close() {
    closed = true;
    if (shown) {
      Output.err().append(ERASE).flush();
    }
  }
}
