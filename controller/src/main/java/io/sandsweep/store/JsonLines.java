package io.sandsweep.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.sandsweep.linux.sys.Directory;
import io.sandsweep.linux.sys.Errno;
import io.sandsweep.linux.sys.Fd;
import io.sandsweep.linux.sys.SystemCallException;
import io.sandsweep.util.HostPath;
import io.sandsweep.util.Json;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.Collection;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;

/**
 * The shape of every stored file: a header that gives the version, then one JSON value to a line. A
 * reader passes over any line that it cannot parse, and says how many it has lost.
 */
record JsonLines<T>(String format, int version, Class<T> type) {
  /** Readers pass over a longer line, so none is written. */
  private static final int MAX_LINE_BYTES = 16 << 20;

  private static final int WRITE_BYTES = 64 << 10;
  private static final int BLOCK_BYTES = 4096;

  /**
   * {@code entries} is known for a file that is replaced as a whole. It shows that one was cut off.
   */
  private record Header(String format, int version, @Nullable Integer entries) {}

  /** For a file that is appended to. */
  byte[] header() throws IOException {
    return line(new Header(format, version, null));
  }

  static byte[] line(Object value) throws IOException {
    byte[] line = (Json.MAPPER.writeValueAsString(value) + "\n").getBytes(UTF_8);
    if (line.length > MAX_LINE_BYTES) {
      throw new IOException("an entry of " + line.length + " bytes is too long to be read back");
    }
    return line;
  }

  /** Returns how many lines are damaged or missing. A file that does not exist has no entries. */
  int read(Directory directory, HostPath name, Consumer<T> entries) throws IOException {
    var reader =
        new LineReader() {
          /** Until the header is read: an empty file has lost at least that. */
          int damaged = 1;

          int expected;

          @Override
          public boolean read(byte[] line, boolean first) throws IOException {
            if (first) {
              requireKnownVersion(line, directory.path().resolve(name));
              Optional<JsonNode> header =
                  parse(line, JsonNode.class).filter(it -> it.has("version"));
              damaged = header.isPresent() ? 0 : 1;
              expected = header.map(it -> it.path("entries").asInt(0)).orElse(0);
            } else if (line.length > 0) {
              expected--;
              parse(line, type).ifPresentOrElse(entries, () -> damaged++);
            }
            return true;
          }
        };
    return forEachLine(directory, name, reader) ? reader.damaged + Math.max(0, reader.expected) : 0;
  }

  void requireKnownVersion(Directory directory, HostPath name) throws IOException {
    forEachLine(
        directory,
        name,
        (line, first) -> {
          requireKnownVersion(line, directory.path().resolve(name));
          return false;
        });
  }

  private void requireKnownVersion(byte[] header, HostPath file) throws NewerFormatException {
    int found = parse(header, JsonNode.class).map(json -> json.path("version").asInt(0)).orElse(0);
    if (found > version) {
      throw new NewerFormatException(file, found, version);
    }
  }

  /** Replaces the file as a whole: after a crash it is the old one or the new one. */
  void replace(Directory directory, HostPath name, Collection<T> entries) throws IOException {
    replace(directory, name, entries, true);
  }

  /** Like {@link #replace}, without waiting for the disk. A power cut may damage the file. */
  void replaceUnsynced(Directory directory, HostPath name, Collection<T> entries)
      throws IOException {
    replace(directory, name, entries, false);
  }

  private void replace(Directory directory, HostPath name, Collection<T> entries, boolean sync)
      throws IOException {
    HostPath draft = draftOf(name);
    try (Fd file = directory.appendTo(draft)) {
      // Truncating an empty draft would give up the room that was set aside in it.
      if (file.status().size() > 0) {
        file.truncate(0);
      }
      var content = new ByteArrayOutputStream();
      content.writeBytes(line(new Header(format, version, entries.size())));
      for (T entry : entries) {
        content.writeBytes(line(entry));
        if (content.size() > WRITE_BYTES) {
          file.write(content.toByteArray());
          content.reset();
        }
      }
      file.write(content.toByteArray());
      // Gives back what is left of that room, for the next draft.
      file.truncate(file.status().size());
      if (sync) {
        file.sync();
      }
    }
    directory.replace(draft, name);
    if (sync) {
      directory.sync();
    }
  }

  /** Lets the next {@link #replace} succeed on a full disk, if it is no larger than this. */
  static void reserve(Directory directory, HostPath name, long bytes) {
    // On a full disk, all that is free is what the last replacement gave back.
    for (long asked = bytes; asked >= BLOCK_BYTES; asked /= 2) {
      try (Fd draft = directory.appendTo(draftOf(name))) {
        draft.reserve(0, asked);
        return;
      } catch (SystemCallException fullOrUnsupported) {
        // With no room set aside, the next replacement needs free space, and says so if there is
        // none.
      }
    }
  }

  private static HostPath draftOf(HostPath name) {
    return HostPath.of(name + ".new");
  }

  private static <V> Optional<V> parse(byte[] line, Class<V> as) {
    try {
      return Optional.ofNullable(Json.MAPPER.readValue(line, as));
    } catch (JacksonException torn) {
      return Optional.empty();
    }
  }

  private interface LineReader {
    /** Returns whether to read on. */
    boolean read(byte[] line, boolean first) throws IOException;
  }

  /** Returns whether the file exists. */
  private static boolean forEachLine(Directory directory, HostPath name, LineReader reader)
      throws IOException {
    try (Fd file = directory.openFile(name)) {
      var line = new ByteArrayOutputStream();
      byte[] buffer = new byte[1 << 14];
      boolean first = true;
      for (int length = file.read(buffer); length > 0; length = file.read(buffer)) {
        for (int i = 0; i < length; i++) {
          if (buffer[i] == '\n') {
            if (!reader.read(line.toByteArray(), first)) {
              return true;
            }
            first = false;
            line.reset();
          } else if (line.size() < MAX_LINE_BYTES) {
            line.write(buffer[i]);
          }
        }
      }
      if (line.size() > 0) {
        reader.read(line.toByteArray(), first);
      }
      return true;
    } catch (SystemCallException failure) {
      if (!failure.is(Errno.ENOENT)) {
        throw failure;
      }
      return false;
    }
  }
}
