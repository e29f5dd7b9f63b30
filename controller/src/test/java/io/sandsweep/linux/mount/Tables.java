package io.sandsweep.linux.mount;

import io.sandsweep.util.HostPath;
import java.util.Arrays;

/** Mount tables from lines of "id parent source point tags", where a source is "device:path". */
public final class Tables {
  private Tables() {}

  public static MountTable of(String spec) {
    return new MountTable(spec.lines().map(Tables::mount).toList());
  }

  private static Mount mount(String line) {
    String[] words = line.strip().split(" +", -1);
    String[] source = words[2].split(":", -1);
    return new Mount(
        Integer.parseInt(words[0]),
        Integer.parseInt(words[1]),
        new Location(source[0], HostPath.of(source[1])),
        HostPath.of(words[3]),
        tag(words, "shared:"),
        tag(words, "master:"),
        "ext4",
        source[0],
        "rw");
  }

  private static int tag(String[] words, String prefix) {
    return Arrays.stream(words)
        .filter(word -> word.startsWith(prefix))
        .mapToInt(word -> Integer.parseInt(word.substring(prefix.length())))
        .sum();
  }
}
