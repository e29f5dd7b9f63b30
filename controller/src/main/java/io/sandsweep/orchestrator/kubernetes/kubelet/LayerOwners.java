package io.sandsweep.orchestrator.kubernetes.kubelet;

import io.sandsweep.util.HostPath;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Knows which pod each of CRI-O's layers is mounted for. It mounts the pause image for every pod
 * and runs nothing in it, and keeps exited containers mounted, so no process shows that they are in
 * use.
 */
final class LayerOwners {
  private static final Pattern MOUNTED_LAYER =
      Pattern.compile("(.*/overlay)/([0-9a-f]{64})/merged");

  /** A container's config.json never changes. Replaced whole: an abandoned audit may still run. */
  private volatile Map<HostPath, RuntimeFiles.Bundle> byContainer = Map.of();

  /** The pod's id, for those of these mount points that are a container's root. */
  Map<HostPath, String> of(List<HostPath> points, RuntimeFiles files) {
    var pointsByLayer = new HashMap<String, List<HostPath>>();
    var stores = new HashSet<HostPath>();
    for (HostPath point : points) {
      Matcher layer = MOUNTED_LAYER.matcher(point.toString());
      if (layer.matches()) {
        stores.add(HostPath.parse(layer.group(1) + "-containers"));
        pointsByLayer.computeIfAbsent(layer.group(2), id -> new ArrayList<>()).add(point);
      }
    }
    var bundles = new HashMap<HostPath, RuntimeFiles.Bundle>();
    for (HostPath container :
        stores.stream().flatMap(it -> files.entriesOf(it).stream()).toList()) {
      Optional.ofNullable(byContainer.get(container))
          .or(() -> files.bundleIn(container.resolve("userdata")))
          .ifPresent(bundle -> bundles.put(container, bundle));
    }
    byContainer = bundles;
    var owners = new HashMap<HostPath, String>();
    for (RuntimeFiles.Bundle bundle : bundles.values()) {
      Matcher root = MOUNTED_LAYER.matcher(bundle.root());
      if (root.matches()) {
        pointsByLayer
            .getOrDefault(root.group(2), List.of())
            .forEach(it -> owners.put(it, bundle.pod()));
      }
    }
    return owners;
  }
}
