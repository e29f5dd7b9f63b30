package io.sandsweep.linux.sys;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.sandsweep.util.HostPath;

/** Reads one of the kernel's files whose size a workload decides, a line at a time. */
public final class Lines {
  /** The rest of a line is dropped. Only a path makes one so long, and its beginning tells most. */
  private static final int MAX_LINE_BYTES = 8192;

  private static final int PAGE = 4096;

  public interface Action {
    /** {@code line} has one char for each byte. */
    void accept(String line) throws SystemCallException;
  }

  private Lines() {}

  public static void forEach(HostPath path, Action action) throws SystemCallException {
    // Most are short, and a search reads one for each process.
    byte[] buffer = new byte[512];
    var line = new StringBuilder();
    try (Fd file = Fd.open(path)) {
      for (int length = file.read(buffer); length > 0; length = file.read(buffer)) {
        int start = 0;
        for (int at = 0; at <= length; at++) {
          if (at == length || buffer[at] == '\n') {
            int taken = Math.min(at - start, MAX_LINE_BYTES - line.length());
            String piece = new String(buffer, start, taken, ISO_8859_1);
            start = at + 1;
            if (at < length) {
              action.accept(line.isEmpty() ? piece : line + piece);
              line.setLength(0);
            } else {
              line.append(piece);
            }
          }
        }
        buffer = length == buffer.length && length < PAGE ? new byte[PAGE] : buffer;
      }
    }
    if (!line.isEmpty()) {
      action.accept(line.toString());
    }
  }
}
