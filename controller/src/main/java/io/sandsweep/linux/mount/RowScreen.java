package io.sandsweep.linux.mount;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.sandsweep.util.HostPath;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Tells from a row's bytes that it has nothing to do with a {@link MountFilter}, so that it need
 * not be parsed. The containers of a node have ten thousand rows, of which a dozen matter. It
 * compares hashes, so it can only err by letting a row through. Immutable.
 *
 * <p>A <em>word</em> is a run of bytes between separators. A row that has a name in one of its
 * paths has every word of that name.
 */
final class RowScreen {
  private static final boolean[] SEPARATES = new boolean[256];

  static {
    " /:,=\n".chars().forEach(separator -> SEPARATES[separator] = true);
  }

  /** The row of a bound namespace, and that of a source whose path has a suffix. */
  private static final List<HostPath> ALWAYS = List.of(HostPath.of("nsfs"), HostPath.of("deleted"));

  private static final byte[] OVERLAY = "overlay".getBytes(ISO_8859_1);

  private final int[] words;

  /** A bit for the length of each word, modulo 64. It spares most words the search. */
  private final long lengths;

  private final int[] sources;
  private final Set<String> hostOverlays;

  /** A name of nothing but separators has no word to look for. */
  private final boolean passesAll;

  /**
   * Lets through the rows that have one of the {@code names} anywhere, that mount exactly one of
   * the {@code exactSources}, or that mount any part of the {@code devices}; and every overlay
   * whose device is not one of the {@code hostOverlays}.
   */
  RowScreen(
      Stream<HostPath> names,
      Stream<Location> exactSources,
      Collection<String> devices,
      Set<String> hostOverlays) {
    this.hostOverlays = hostOverlays;
    byte[][] longest =
        Stream.concat(names, ALWAYS.stream())
            .map(HostPath::bytes)
            .filter(name -> name.length > 0)
            .map(RowScreen::longestWord)
            .toArray(byte[][]::new);
    passesAll = Arrays.stream(longest).anyMatch(word -> word.length == 0);
    words =
        Arrays.stream(longest).mapToInt(word -> hash(0, word, 0, word.length)).sorted().toArray();
    lengths =
        Arrays.stream(longest).mapToLong(word -> 1L << word.length).reduce(0, (a, b) -> a | b);
    sources =
        IntStream.concat(
                devices.stream().mapToInt(String::hashCode), exactSources.mapToInt(RowScreen::hash))
            .sorted()
            .toArray();
  }

  private static byte[] longestWord(byte[] name) {
    byte[] longest = {};
    for (int start = 0, at = 0; at <= name.length; at++) {
      if (at == name.length || SEPARATES[name[at] & 0xFF]) {
        longest = at - start > longest.length ? Arrays.copyOfRange(name, start, at) : longest;
        start = at + 1;
      }
    }
    return longest;
  }

  private static int hash(Location source) {
    byte[] path = source.path().bytes();
    return hash((source.device() + " ").hashCode(), path, 0, path.length);
  }

  /** Goes on from {@code hash} as {@link String#hashCode} would. */
  private static int hash(int hash, byte[] text, int from, int to) {
    int result = hash;
    for (int at = from; at < to; at++) {
      result = 31 * result + (text[at] & 0xFF);
    }
    return result;
  }

  /** What is known of a row that was not parsed. The next begins at {@code end}. */
  record Skipped(int id, int parentId, boolean isAtRoot, int end) {}

  /**
   * Null if the row at {@code start} may matter, has an escape, or does not end before {@code
   * limit}.
   */
  @Nullable Skipped skip(byte[] text, int start, int limit) {
    int[] fieldEnds = new int[5];
    int fields = 0;
    int wordStart = start;
    boolean[] separates = SEPARATES;
    for (int at = start; at < limit && !passesAll; at++) {
      byte next = text[at];
      if (next == '\\') {
        return null;
      }
      if (separates[next & 0xFF]) {
        if ((lengths >>> (at - wordStart) & 1) != 0 && has(words, hash(0, text, wordStart, at))) {
          return null;
        }
        if (at - wordStart == OVERLAY.length
            && fields == fieldEnds.length
            && isOwnOverlay(text, wordStart, fieldEnds)) {
          return null;
        }
        wordStart = at + 1;
        if (next == ' ' && fields < fieldEnds.length) {
          fieldEnds[fields++] = at;
        } else if (next == '\n') {
          return fields < fieldEnds.length ? null : byFields(text, start, fieldEnds, at + 1);
        }
      }
    }
    return null;
  }

  private boolean isOwnOverlay(byte[] text, int word, int[] ends) {
    return Arrays.equals(text, word, word + OVERLAY.length, OVERLAY, 0, OVERLAY.length)
        && !hostOverlays.contains(new String(text, ends[1] + 1, ends[2] - ends[1] - 1, ISO_8859_1));
  }

  /** The first five are the id, the parent's id, the device, the source's path and the point. */
  private @Nullable Skipped byFields(byte[] text, int start, int[] ends, int end) {
    int id = number(text, start, ends[0]);
    int parentId = number(text, ends[0] + 1, ends[1]);
    int device = hash(0, text, ends[1] + 1, ends[2]);
    return id < 0
            || parentId < 0
            || has(sources, device)
            || has(sources, hash(device, text, ends[2], ends[3]))
        ? null
        : new Skipped(id, parentId, ends[4] - ends[3] == 2, end);
  }

  /** Negative if it is none. */
  private static int number(byte[] text, int from, int to) {
    int number = from < to && to - from < 10 ? 0 : -1;
    for (int at = from; at < to && number >= 0; at++) {
      number = text[at] >= '0' && text[at] <= '9' ? 10 * number + text[at] - '0' : -1;
    }
    return number;
  }

  private static boolean has(int[] sorted, int hash) {
    return Arrays.binarySearch(sorted, hash) >= 0;
  }
}
