package io.sandsweep.e2e.node;

import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Somebody's data: a directory of canary files that no test may lose. */
public final class Volume {
  /** The canary that a holder opens. */
  public static final String LOG = "wal/0001.log";

  private static final List<String> CANARIES = List.of(LOG, "table.db", ".hidden", "a/b/c/deep");

  private final NodePath directory;
  private final Map<String, String> canaries = new TreeMap<>();

  private Volume(NodePath directory) {
    this.directory = directory;
    CANARIES.forEach(name -> canaries.put(name, "the only copy of " + directory.resolve(name)));
  }

  /** Writes canaries. Unlike {@link TestNode#volumeWithCanaries()}, nobody checks them later. */
  public static Volume plantIn(NodePath directory) {
    var volume = new Volume(directory);
    volume.canaries.forEach((name, content) -> directory.resolve(name).write(content));
    return volume;
  }

  public NodePath directory() {
    return directory;
  }

  public int size() {
    return canaries.size();
  }

  /** The canaries that are missing or changed in the volume, or in a copy of it. */
  public List<String> lostIn(NodePath place) {
    return canaries.keySet().stream()
        .filter(
            name ->
                !place.resolve(name).exists()
                    || !place.resolve(name).read().equals(canaries.get(name)))
        .toList();
  }

  @Override
  public String toString() {
    return "volume " + directory;
  }
}
