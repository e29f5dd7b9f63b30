package io.sandsweep.orchestrator;

import io.sandsweep.sandbox.Part;
import io.sandsweep.sandbox.Part.Fate;
import io.sandsweep.sandbox.Verdict;
import io.sandsweep.util.HostPath;
import java.util.List;
import java.util.Map;

/**
 * Where a task may mount a volume anywhere in its scratch space, only the mount table tells which
 * directory was one. So mount points are remembered, and files that turn up beneath one are
 * quarantined instead of deleted. Pure.
 */
public final class FormerMounts {
  private static final int MAX_REMEMBERED = 256;
  private static final int MAX_CHARACTERS = 64 << 10;

  /** Stands for those that were too many or too long to remember: every path lies below it. */
  private static final String ANYWHERE = Verdict.MOUNTED + HostPath.ROOT;

  private FormerMounts() {}

  /** Adds a fact for each of these mount points. */
  public static void remember(Map<String, String> facts, List<HostPath> points) {
    int characters = facts.keySet().stream().mapToInt(String::length).sum();
    for (HostPath point : points) {
      String key = Verdict.MOUNTED + point;
      if (!facts.containsKey(key)) {
        characters += key.length();
        facts.put(isFull(facts) || characters > MAX_CHARACTERS ? ANYWHERE : key, "");
      }
    }
  }

  private static boolean isFull(Map<String, String> facts) {
    return facts.size() >= MAX_REMEMBERED || facts.containsKey(ANYWHERE);
  }

  public static Part guard(Part part, Map<String, String> facts) {
    String own = Verdict.MOUNTED + part.path();
    boolean wasMounted =
        isFull(facts) || facts.keySet().stream().anyMatch(key -> (key + "/").startsWith(own + "/"));
    return part.fate() == Fate.DELETE && wasMounted
        ? part.with(Fate.QUARANTINE, "files at a former mount point")
        : part;
  }
}
