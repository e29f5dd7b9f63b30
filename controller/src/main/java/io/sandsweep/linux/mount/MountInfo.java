package io.sandsweep.linux.mount;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.sandsweep.linux.sys.Fd;
import io.sandsweep.linux.sys.Limit;
import io.sandsweep.linux.sys.Lines;
import io.sandsweep.linux.sys.SystemCallException;
import io.sandsweep.util.HostPath;
import io.sandsweep.util.Text;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;

/** Parses {@code /proc/PID/mountinfo}. A table that is not wholly understood is an error. */
public final class MountInfo {
  private static final String DELETED = "//deleted";
  private static final int FIXED_FIELDS = 6;

  private static final int MAX_FIELDS = 64;
  private static final ThreadLocal<byte[]> BUFFER = ThreadLocal.withInitial(() -> new byte[8192]);
  private static final int MAX_UNTRUSTED_FIELD_BYTES = 64 << 10;

  /** A filesystem's type and origin are only shown, and whoever mounts it chooses them. */
  private static final int MAX_WORD_BYTES = 256;

  interface Rows {
    void add(Mount row) throws IOException;

    /** Takes the row at {@code start} unparsed if it can, and returns where the next begins. */
    default int skip(byte[] text, int start, int limit) {
      return start;
    }
  }

  /** Rows repeat a few devices, types and options thousands of times. */
  private final Map<String, String> shared = new HashMap<>();

  private final HostPath root;
  private final Rows rows;

  /** Whether the table is kept whole. If not, nothing here grows with its size. */
  private final boolean whole;

  private final List<String> fields = new ArrayList<>();

  /** The beginning of a field that one read has left unfinished. */
  private final StringBuilder unfinished = new StringBuilder();

  private int count;

  private MountInfo(HostPath root, boolean whole, Rows rows) {
    this.root = root;
    this.whole = whole;
    this.rows = rows;
  }

  public static List<Mount> parse(byte[] table) throws IOException {
    return parse(List.of(table), row -> row);
  }

  /** {@code reuse} may give an equal row back. */
  static List<Mount> parse(List<byte[]> pieces, UnaryOperator<Mount> reuse) throws IOException {
    var mounts = new ArrayList<Mount>();
    var parser = new MountInfo(HostPath.ROOT, true, row -> mounts.add(reuse.apply(row)));
    for (byte[] piece : pieces) {
      parser.feed(piece, piece.length);
    }
    parser.finish();
    return mounts;
  }

  /** As {@link #parse}, without holding the text. */
  static List<Mount> read(Fd table, UnaryOperator<Mount> reuse) throws IOException {
    var mounts = new ArrayList<Mount>();
    new MountInfo(HostPath.ROOT, true, row -> mounts.add(reuse.apply(row))).feedAll(table);
    return mounts;
  }

  /**
   * For a table of any size, from a process whose root directory is {@code root} in its namespace.
   * Very long fields are cut, and only an overlay has its options.
   */
  static void streamUntrusted(Fd table, HostPath root, Rows rows) throws IOException {
    new MountInfo(root, false, rows).feedAll(table);
  }

  /** Parses only the rows whose text passes the test. One that is too long to read is left out. */
  public static void forEachMatching(HostPath table, Predicate<String> test, Consumer<Mount> action)
      throws SystemCallException {
    Lines.forEach(
        table,
        row -> {
          try {
            if (test.test(row)) {
              parse((row + "\n").getBytes(ISO_8859_1)).forEach(action);
            }
          } catch (IOException cutShort) {
            // Lines cuts a row of more than a few kilobytes.
          }
        });
  }

  public static Optional<Mount> firstRow(Fd table) throws IOException {
    var mounts = new ArrayList<Mount>();
    var parser = new MountInfo(HostPath.ROOT, false, mounts::add);
    byte[] buffer = new byte[256];
    for (int length; mounts.isEmpty() && (length = table.read(buffer)) > 0; ) {
      parser.feed(buffer, length);
    }
    return mounts.stream().findFirst();
  }

  private void feedAll(Fd table) throws IOException {
    byte[] buffer = BUFFER.get();
    long bytes = 0;
    for (int length = table.read(buffer); length > 0; length = table.read(buffer)) {
      bytes += length;
      if (whole) {
        Limit.TABLE_BYTES.check(bytes);
      }
      feed(buffer, length);
    }
    finish();
  }

  private void feed(byte[] text, int length) throws IOException {
    int start = fields.isEmpty() && unfinished.isEmpty() ? skipRows(text, 0, length) : 0;
    for (int at = start; at < length; at++) {
      if (text[at] == ' ' || text[at] == '\n') {
        String piece = piece(text, start, at);
        if (fields.size() < MAX_FIELDS) {
          fields.add(unfinished.isEmpty() ? piece : unfinished + piece);
        }
        unfinished.setLength(0);
        start = at + 1;
      }
      if (text[at] == '\n') {
        endRow();
        start = skipRows(text, start, length);
        at = start - 1;
      }
    }
    unfinished.append(piece(text, start, length));
  }

  private int skipRows(byte[] text, int from, int length) {
    int start = from;
    for (int next; (next = rows.skip(text, start, length)) > start; start = next) {
      count++;
    }
    return start;
  }

  private String piece(byte[] text, int start, int end) {
    int room = whole ? Integer.MAX_VALUE : MAX_UNTRUSTED_FIELD_BYTES - unfinished.length();
    return new String(text, start, Math.min(end - start, room), ISO_8859_1);
  }

  private void endRow() throws IOException {
    count++;
    Mount row;
    try {
      row = row(fields);
    } catch (IllegalArgumentException malformed) {
      throw new IOException("row " + count + " of the mount table is malformed", malformed);
    }
    fields.clear();
    if (whole) {
      Limit.MOUNTS_IN_A_TABLE.check(count);
    }
    rows.add(row);
  }

  private void finish() throws IOException {
    if (!unfinished.isEmpty() || !fields.isEmpty()) {
      throw new IOException("the mount table is cut off in row " + (count + 1));
    }
  }

  private Mount row(List<String> fields) {
    int separator = FIXED_FIELDS;
    int peerGroup = 0;
    int master = 0;
    for (; separator < fields.size() && !fields.get(separator).equals("-"); separator++) {
      String tag = fields.get(separator);
      if (tag.startsWith("shared:")) {
        peerGroup = Integer.parseInt(tag.substring("shared:".length()));
      } else if (tag.startsWith("master:")) {
        master = Integer.parseInt(tag.substring("master:".length()));
      }
    }
    if (separator + 3 >= fields.size() || !fields.get(4).startsWith("/")) {
      throw new IllegalArgumentException("missing fields");
    }
    String source = fields.get(3);
    if (source.endsWith(DELETED)) {
      source = source.substring(0, source.length() - DELETED.length());
    }
    HostPath point = path(fields.get(4));
    String type = word(fields.get(separator + 1));
    return new Mount(
        Integer.parseInt(fields.get(0)),
        Integer.parseInt(fields.get(1)),
        new Location(share(fields.get(2)), path(source)),
        root.isRoot() ? point : root.resolve(point.relativeTo(HostPath.ROOT)),
        peerGroup,
        master,
        type,
        word(fields.get(separator + 2)),
        whole || type.equals("overlay") ? share(fields.get(separator + 3)) : "",
        fields.get(5).startsWith("ro"));
  }

  /** Every layer of a stack and every survey repeat the same paths. */
  private HostPath path(String field) {
    String octets = unescapeOctets(field);
    return HostPath.ofOctets(whole ? octets.intern() : octets);
  }

  private String share(String text) {
    return whole ? shared.computeIfAbsent(text, Function.identity()) : text;
  }

  private String word(String field) {
    String octets = unescapeOctets(field.substring(0, Math.min(field.length(), MAX_WORD_BYTES)));
    for (int i = 0; i < octets.length(); i++) {
      if (octets.charAt(i) > '~') {
        return share(Text.inert(Text.decode(octets.getBytes(ISO_8859_1))));
      }
    }
    return share(Text.inert(octets));
  }

  public static HostPath unescape(String field) {
    return HostPath.ofOctets(unescapeOctets(field));
  }

  private static String unescapeOctets(String field) {
    if (field.indexOf('\\') < 0) {
      return field;
    }
    var octets = new StringBuilder(field.length());
    int at = 0;
    while (at < field.length()) {
      if (isEscape(field, at)) {
        octets.append((char) Integer.parseInt(field, at + 1, at + 4, 8));
        at += 4;
      } else {
        octets.append(field.charAt(at++));
      }
    }
    return octets.toString();
  }

  private static boolean isEscape(String field, int at) {
    return field.charAt(at) == '\\'
        && at + 3 < field.length()
        && field.charAt(at + 1) <= '3'
        && field.substring(at + 1, at + 4).chars().allMatch(c -> c >= '0' && c <= '7');
  }
}
