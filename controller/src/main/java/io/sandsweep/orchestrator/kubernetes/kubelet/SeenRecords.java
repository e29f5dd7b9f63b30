package io.sandsweep.orchestrator.kubernetes.kubelet;

import io.sandsweep.linux.sys.Directory;
import io.sandsweep.orchestrator.Listing;
import io.sandsweep.orchestrator.kubernetes.csi.VolumeRecord;
import io.sandsweep.sandbox.Sandbox;
import io.sandsweep.util.HostPath;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Keeps the {@code vol_data.json} of each volume among its pod's remembered facts, so that it can
 * be written back if it is lost.
 */
public final class SeenRecords {
  private static final String SEEN = "record ";
  private static final String MISSING = "no record ";

  private SeenRecords() {}

  /**
   * For a survey of a pod that has a cgroup, and so is one that the kubelet still works on.
   *
   * @param mounted the records of its mounted volumes, which need not be read again
   */
  static Map<String, String> evidence(Directory pods, String id, List<VolumeRecord> mounted) {
    var evidence = new HashMap<String, String>();
    mounted.forEach(record -> evidence.put(SEEN + record.volume().name(), record.content()));
    try {
      Listing.eachIn(
          pods,
          HostPath.parse(id).resolve("volumes").resolve(PodFiles.CSI),
          (plugin, name) -> {
            if (!evidence.containsKey(SEEN + name)) {
              PodFiles.metadata(plugin, name)
                  .ifPresentOrElse(
                      record -> evidence.put(SEEN + name, record.content()),
                      () -> evidence.put(MISSING + name, ""));
            }
          });
    } catch (IOException unreadable) {
      // The pod's inspection reports that.
    }
    return Map.copyOf(evidence);
  }

  /** The volumes whose record is not there, and has not been seen since they were mounted. */
  public static List<String> missingIn(Sandbox pod) {
    return pod.evidence().keySet().stream()
        .filter(key -> key.startsWith(MISSING))
        .map(key -> key.substring(MISSING.length()))
        .sorted()
        .toList();
  }

  /** What was seen earlier, and what the survey shows now. */
  public static Map<String, String> facts(Map<String, String> remembered, Sandbox pod) {
    var facts = new HashMap<>(remembered);
    facts.putAll(pod.evidence());
    facts.keySet().removeIf(key -> !key.startsWith(SEEN));
    return facts;
  }

  public static Optional<String> contentOf(String volume, Map<String, String> facts) {
    return Optional.ofNullable(facts.get(SEEN + volume));
  }
}
