package io.sandsweep.linux;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** Parses {@code /proc/PID/mountinfo}. A table that is not wholly understood is an error. */
public final class MountInfo {
  private static final String DELETED = "//deleted";
  private static final int FIXED_FIELDS = 6;

  /** Rows repeat a few devices, types and options thousands of times. */
  private final Map<String, String> shared = new HashMap<>();

  /** The same, for the fields that are shown to people. */
  private final Map<String, String> words = new HashMap<>();

  private final HostPath root;

  private MountInfo(HostPath root) {
    this.root = root;
  }

  public static List<Mount> parse(byte[] table) throws IOException {
    return parse(table, HostPath.ROOT);
  }

  /** For a process whose root directory is {@code root} in its namespace. */
  static List<Mount> parse(byte[] table, HostPath root) throws IOException {
    var parser = new MountInfo(root);
    var mounts = new ArrayList<Mount>();
    var fields = new ArrayList<String>();
    int start = 0;
    for (int at = 0; at < table.length; at++) {
      if (table[at] == ' ' || table[at] == '\n') {
        fields.add(new String(table, start, at - start, ISO_8859_1));
        start = at + 1;
      }
      if (table[at] == '\n') {
        try {
          mounts.add(parser.row(fields));
        } catch (IllegalArgumentException malformed) {
          throw new IOException(
              "row " + (mounts.size() + 1) + " of the mount table is malformed", malformed);
        }
        fields.clear();
        Limit.MOUNTS_IN_A_TABLE.check(mounts.size());
      }
    }
    if (start < table.length || !fields.isEmpty()) {
      throw new IOException("the mount table is cut off in row " + (mounts.size() + 1));
    }
    return mounts;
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
    return new Mount(
        Integer.parseInt(fields.get(0)),
        Integer.parseInt(fields.get(1)),
        new Location(share(fields.get(2)), path(source)),
        root.isRoot() ? point : root.resolve(point.relativeTo(HostPath.ROOT)),
        peerGroup,
        master,
        words.computeIfAbsent(fields.get(separator + 1), MountInfo::text),
        words.computeIfAbsent(fields.get(separator + 2), MountInfo::text),
        share(fields.get(separator + 3)));
  }

  /** Every namespace's copy, every layer of a stack and every survey repeat the same paths. */
  private static HostPath path(String field) {
    return HostPath.ofOctets(unescapeOctets(field).intern());
  }

  private String share(String text) {
    return shared.computeIfAbsent(text, Function.identity());
  }

  private static String text(String field) {
    return Text.inert(Text.decode(unescapeOctets(field).getBytes(ISO_8859_1)));
  }

  static HostPath unescape(String field) {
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
