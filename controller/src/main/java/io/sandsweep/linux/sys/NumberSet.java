package io.sandsweep.linux.sys;

import io.sandsweep.util.HostPath;
import java.util.HashMap;
import java.util.Map;

/** The kernel hands out inode numbers in runs, so a set of them takes about a byte for each. */
public final class NumberSet {
  private final Map<Long, Long> words = new HashMap<>();

  /** The number in a link such as {@code mnt:[4026531841]}; 0 if it has another shape. */
  public static long inodeIn(HostPath link, String kind) {
    if (!link.startsWith(kind)) {
      return 0;
    }
    String text = link.toString();
    try {
      return text.startsWith(kind + ":[") && text.endsWith("]")
          ? Long.parseLong(text, kind.length() + 2, text.length() - 1, 10)
          : 0;
    } catch (NumberFormatException other) {
      return 0;
    }
  }

  /** False if it was there already. */
  public synchronized boolean add(long number) {
    boolean isNew = !contains(number);
    words.merge(number >> 6, 1L << number, (old, bit) -> old | bit);
    return isNew;
  }

  public synchronized void addAll(NumberSet other) {
    other.words.forEach((key, word) -> words.merge(key, word, (old, bits) -> old | bits));
  }

  public synchronized void remove(long number) {
    words.computeIfPresent(number >> 6, (key, word) -> word & ~(1L << number));
  }

  public synchronized boolean contains(long number) {
    return !words.isEmpty() && (words.getOrDefault(number >> 6, 0L) & 1L << number) != 0;
  }
}
