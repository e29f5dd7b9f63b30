package io.sandsweep.util;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A path or a single name on the host: bytes, which need not be UTF-8. Every operation is lexical,
 * and {@link #toString} is safe to print and names one path only.
 */
public final class HostPath implements Comparable<HostPath> {
  public static final HostPath ROOT = new HostPath("/");
  public static final HostPath DOT = new HostPath(".");
  public static final HostPath DOT_DOT = new HostPath("..");

  private static final Pattern ESCAPE = Pattern.compile("\\\\(?:\\\\|x(?!00)([0-9a-f]{2}))");

  /** One char for each byte: the JVM stores that compactly, and caches its hash. */
  private final String octets;

  private HostPath(String octets) {
    this.octets = octets;
  }

  public static HostPath of(String text) {
    boolean ascii = true;
    for (int i = 0; i < text.length() && ascii; i++) {
      ascii = text.charAt(i) < 0x80;
    }
    return ascii ? ofOctets(text) : of(Text.encode(text));
  }

  public static HostPath of(byte[] bytes) {
    return ofOctets(new String(bytes, ISO_8859_1));
  }

  /** The reverse of {@link #toString}, for a path that was stored as text. */
  public static HostPath parse(String shown) {
    if (shown.indexOf('\\') < 0) {
      return of(shown);
    }
    String octets = new String(Text.encode(shown), ISO_8859_1);
    return ofOctets(
        ESCAPE
            .matcher(octets)
            .replaceAll(
                escape ->
                    Matcher.quoteReplacement(
                        escape.group(1) == null
                            ? "\\"
                            : Character.toString(Integer.parseInt(escape.group(1), 16)))));
  }

  public static HostPath ofOctets(String octets) {
    // In one pass: a search makes two of these for every descriptor on the node.
    boolean doubleSlash = false;
    char previous = 0;
    for (int i = 0; i < octets.length(); i++) {
      char octet = octets.charAt(i);
      if (octet == 0) {
        throw new IllegalArgumentException("a path cannot hold a NUL byte");
      }
      doubleSlash |= octet == '/' && previous == '/';
      previous = octet;
    }
    String tidy = doubleSlash ? octets.replaceAll("/+", "/") : octets;
    boolean trailingSlash = tidy.length() > 1 && previous == '/';
    return new HostPath(trailingSlash ? tidy.substring(0, tidy.length() - 1) : tidy);
  }

  public HostPath resolve(String relative) {
    return resolve(of(relative));
  }

  public HostPath resolve(HostPath other) {
    if (other.isAbsolute() || equals(DOT)) {
      return other;
    }
    if (other.equals(DOT)) {
      return this;
    }
    return new HostPath((isRoot() ? octets : octets.concat("/")).concat(other.octets));
  }

  /** The root is its own parent, and a single name's is {@link #DOT}. */
  public HostPath parent() {
    int slash = octets.lastIndexOf('/');
    if (slash < 0) {
      return DOT;
    }
    return slash == 0 ? ROOT : new HostPath(octets.substring(0, slash));
  }

  public HostPath name() {
    return new HostPath(octets.substring(octets.lastIndexOf('/') + 1));
  }

  public List<HostPath> names() {
    var names = new ArrayList<HostPath>();
    for (int start = isAbsolute() ? 1 : 0; start < octets.length(); ) {
      int slash = octets.indexOf('/', start);
      int end = slash < 0 ? octets.length() : slash;
      names.add(new HostPath(octets.substring(start, end)));
      start = end + 1;
    }
    return names;
  }

  /** True for {@code ancestor} itself too. */
  public boolean isWithin(HostPath ancestor) {
    int length = ancestor.octets.length();
    return octets.startsWith(ancestor.octets)
        && (ancestor.isRoot() || octets.length() == length || octets.charAt(length) == '/');
  }

  /** In bytes. */
  public int length() {
    return octets.length();
  }

  /** This path or an ancestor, other than the root; null if none is that long. */
  public @Nullable HostPath ancestorOfLength(int length) {
    if (length == octets.length()) {
      return isRoot() ? null : this;
    }
    return length > 0 && length < octets.length() && octets.charAt(length) == '/'
        ? new HostPath(octets.substring(0, length))
        : null;
  }

  public HostPath relativeTo(HostPath ancestor) {
    if (!isWithin(ancestor)) {
      throw new IllegalArgumentException(this + " is not within " + ancestor);
    }
    if (equals(ancestor)) {
      return DOT;
    }
    return new HostPath(octets.substring(ancestor.isRoot() ? 1 : ancestor.octets.length() + 1));
  }

  /** By its bytes, not its names. */
  public boolean startsWith(String ascii) {
    return octets.startsWith(ascii);
  }

  public boolean isAbsolute() {
    return !octets.isEmpty() && octets.charAt(0) == '/';
  }

  public boolean isRoot() {
    return octets.length() == 1 && isAbsolute();
  }

  /** Whether it is the root, or right below it. */
  public boolean isAtTheTop() {
    return isAbsolute() && octets.indexOf('/', 1) < 0;
  }

  /** As procfs shows a file that has been unlinked. */
  public boolean isMarkedDeleted() {
    return octets.endsWith(" (deleted)");
  }

  public byte[] bytes() {
    return octets.getBytes(ISO_8859_1);
  }

  public byte[] cString() {
    return Arrays.copyOf(bytes(), octets.length() + 1);
  }

  @Override
  public int compareTo(HostPath other) {
    return octets.compareTo(other.octets);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof HostPath path && octets.equals(path.octets);
  }

  @Override
  public int hashCode() {
    return octets.hashCode();
  }

  /** UTF-8 as it is; a backslash doubled; anything invisible or undecodable as {@code \xNN}. */
  @Override
  public String toString() {
    for (int i = 0; i < octets.length(); i++) {
      char c = octets.charAt(i);
      if (c < ' ' || c > '~' || c == '\\') {
        return Text.inert(Text.decode(bytes()).replace("\\", "\\\\"));
      }
    }
    return octets;
  }
}
