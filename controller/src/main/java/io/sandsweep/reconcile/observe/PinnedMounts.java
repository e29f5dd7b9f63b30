package io.sandsweep.reconcile.observe;

import io.sandsweep.linux.mount.Location;
import io.sandsweep.linux.mount.Mount;
import io.sandsweep.linux.mount.MountTable;
import io.sandsweep.linux.proc.Holder;
import io.sandsweep.linux.proc.Namespaces;
import io.sandsweep.linux.proc.OverlayLayers;
import io.sandsweep.sandbox.Sandbox;
import io.sandsweep.sandbox.Survey;
import io.sandsweep.util.HostPath;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * What is left of the sandboxes' mounts that the host no longer has: copies in other namespaces,
 * and overlays that were built on them.
 */
public final class PinnedMounts {
  private static final int HOLDERS_NAMED = 20;

  private final Survey survey;
  private final Map<String, Map<Location, List<Holder>>> bySandbox = new HashMap<>();

  public PinnedMounts(Survey survey, Namespaces namespaces) {
    this.survey = survey;
    Set<Location> onHost = new HashSet<>();
    survey.mounts().values().stream()
        .flatMap(List::stream)
        .forEach(mount -> survey.table().anchorOf(mount).ifPresent(onHost::add));
    for (Namespaces.Namespace namespace : namespaces.others()) {
      MountTable table = namespace.table();
      for (Mount mount : table.mounts()) {
        Location anchor = table.anchorOf(mount).orElse(null);
        // A layer on top of a copy is anchored in that copy, and adds nothing.
        if (anchor != null && !onHost.contains(anchor) && !isOwned(mount.source())) {
          for (String id : survey.ownership().ownersOf(anchor)) {
            add(id, anchor, Holder.ofCopy(mount, namespace));
          }
        }
      }
    }
    for (OverlayLayers.Layer layer : new OverlayLayers(namespaces).resolved()) {
      for (String id : survey.ownership().ownersOf(layer.hold().file())) {
        if (!survey.mounts().getOrDefault(id, List.of()).contains(layer.overlay())) {
          add(id, layer.hold().file(), layer.hold().holder());
        }
      }
    }
  }

  /** A mount of a sandbox's own files is use of that sandbox, and pins no volume. */
  private boolean isOwned(Location source) {
    return !survey.ownership().ownersOf(source).isEmpty();
  }

  private void add(String id, Location place, Holder holder) {
    List<Holder> holders =
        bySandbox
            .computeIfAbsent(id, key -> new LinkedHashMap<>())
            .computeIfAbsent(place, key -> new ArrayList<>());
    if (holders.size() < HOLDERS_NAMED) {
      holders.add(holder);
    }
  }

  /** By the host's path of each place. */
  public Map<HostPath, List<Holder>> of(Sandbox sandbox) {
    var pins = new LinkedHashMap<HostPath, List<Holder>>();
    bySandbox
        .getOrDefault(sandbox.id(), Map.of())
        .forEach(
            (place, holders) -> {
              for (HostPath root : sandbox.roots()) {
                survey
                    .table()
                    .locate(root)
                    .filter(place::isWithin)
                    .map(base -> root.resolve(place.path().relativeTo(base.path())))
                    .ifPresent(path -> pins.put(path, List.copyOf(holders)));
              }
            });
    return pins;
  }
}
