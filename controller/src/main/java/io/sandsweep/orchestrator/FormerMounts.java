package io.sandsweep.orchestrator;

import io.sandsweep.linux.HostPath;
import io.sandsweep.sandbox.Part;
import io.sandsweep.sandbox.Part.Fate;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Where a task may mount a volume anywhere in its scratch space, only the mount table tells which
 * directory was one. So mount points are remembered, and files that turn up beneath one are
 * quarantined instead of deleted. Pure.
 */
public final class FormerMounts {
  private static final String KEY = "mounted ";
  private static final int MAX_REMEMBERED = 256;

  private FormerMounts() {}

  /** Adds a fact for each of these mount points. */
  public static void remember(Map<String, String> facts, Stream<HostPath> points) {
    points.forEach(
        point -> {
          if (facts.size() < MAX_REMEMBERED) {
            facts.put(KEY + point, "");
          }
        });
  }

  public static Part guard(Part part, Map<String, String> facts) {
    String own = KEY + part.path();
    boolean wasMounted =
        facts.size() >= MAX_REMEMBERED
            || facts.keySet().stream().anyMatch(key -> (key + "/").startsWith(own + "/"));
    return part.fate() == Fate.DELETE && wasMounted
        ? part.with(Fate.QUARANTINE, "files at a former mount point")
        : part;
  }
}
