package io.sandsweep.linux.mount;

import io.sandsweep.linux.sys.Sys;
import io.sandsweep.util.HostPath;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Reads the directories of an overlay from its mount options. Pure. */
public final class OverlayOptions {
  private static final Set<String> LAYERS = Set.of("upperdir", "workdir", "lowerdir+", "datadir+");

  private OverlayOptions() {}

  public static Optional<HostPath> workDirectoryIn(String options) {
    return Stream.of(options.split(",", -1))
        .filter(option -> option.startsWith("workdir="))
        .flatMap(option -> layersIn(option).stream())
        .findFirst();
  }

  /** As they were typed, so some may be relative. */
  public static List<HostPath> layersIn(String options) {
    var layers = new ArrayList<HostPath>();
    for (String option : options.split(",", -1)) {
      String[] pair = option.split("=", 2);
      if (pair.length == 2 && LAYERS.contains(pair[0])) {
        layers.add(MountInfo.unescape(pair[1]));
      } else if (pair.length == 2 && pair[0].equals("lowerdir")) {
        lowerLayersIn(pair[1]).forEach(layer -> layers.add(MountInfo.unescape(layer)));
      }
    }
    layers.removeIf(layer -> layer.length() == 0 || layer.length() > Sys.PATH_MAX);
    return layers;
  }

  /** Below the table's escapes lie the overlay's own: a backslash before a colon or a comma. */
  private static Stream<String> lowerLayersIn(String list) {
    return list.indexOf('\\') < 0
        ? Stream.of(list.split(":", -1))
        : Stream.of(list.split("(?<!\\\\134):", -1))
            .map(layer -> layer.replaceAll("\\\\134(\\\\134)?", "$1"));
  }
}
