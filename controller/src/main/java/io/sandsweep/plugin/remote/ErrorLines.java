package io.sandsweep.plugin.remote;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.sandsweep.util.console.Progress;
import java.io.ByteArrayOutputStream;
import java.io.OutputStream;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.function.Consumer;

/**
 * Takes a node command's standard error apart: its progress is passed on, and its last lines are
 * kept.
 */
final class ErrorLines extends OutputStream {
  private static final int MOST_LINES = 200;
  private static final int MOST_LINE_BYTES = 4096;

  /** kubectl exec adds this after the command's own last line. */
  private static final String KUBECTLS_OWN = "command terminated with exit code ";

  private final Consumer<String> progress;
  private final ByteArrayOutputStream line = new ByteArrayOutputStream();
  private final Deque<String> kept = new ArrayDeque<>();

  ErrorLines(Consumer<String> progress) {
    this.progress = progress;
  }

  @Override
  public synchronized void write(int next) {
    if (next == '\n') {
      endLine();
    } else if (line.size() < MOST_LINE_BYTES) {
      line.write(next);
    }
  }

  @Override
  public synchronized void write(byte[] bytes, int offset, int length) {
    for (int at = offset; at < offset + length; at++) {
      write(bytes[at]);
    }
  }

  /** They are not inert yet. */
  synchronized List<String> lines() {
    endLine();
    return List.copyOf(kept);
  }

  private void endLine() {
    String text = line.toString(UTF_8).strip();
    line.reset();
    if (text.startsWith(Progress.MARK)) {
      progress.accept(text.substring(Progress.MARK.length()));
    } else if (!text.isEmpty() && !text.startsWith(KUBECTLS_OWN)) {
      kept.add(text);
      if (kept.size() > MOST_LINES) {
        kept.remove();
      }
    }
  }
}
