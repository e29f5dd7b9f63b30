package io.sandsweep.reconcile.observe;

import io.sandsweep.linux.proc.DetachedUsers;
import io.sandsweep.linux.proc.Holder;
import io.sandsweep.linux.proc.KernelHolds;
import io.sandsweep.linux.proc.OverlayLayers;
import io.sandsweep.sandbox.Sandbox;
import io.sandsweep.sandbox.Survey;
import io.sandsweep.util.HostPath;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * What uses the files of a sandbox with no mount to show for it: overlays, loop devices, swap, and
 * processes that come through a detached bind. No unmount harms those, so only a removal asks.
 */
final class IndirectUsers {
  private static final int USERS_NAMED = 20;

  private final Map<String, List<Holder>> byId = new HashMap<>();

  IndirectUsers(List<Sandbox> toRemove, MountIndex index) throws IOException {
    if (toRemove.isEmpty()) {
      return;
    }
    Survey survey = index.survey();
    for (KernelHolds.Hold hold : KernelHolds.files(survey.table())) {
      if (!hold.holder().path().isMarkedDeleted()) {
        survey.ownership().ownersOf(hold.file()).forEach(id -> add(id, hold.holder()));
      }
    }
    var layers = new OverlayLayers(index.namespaces());
    for (OverlayLayers.Layer layer : layers.resolved()) {
      for (String id : survey.ownership().ownersOf(layer.hold().file())) {
        // An overlay that is mounted in the sandbox itself goes before its files do.
        if (index.familiesOf(layer.overlay()).stream().noneMatch(it -> it.id().equals(id))) {
          add(id, layer.hold().holder());
        }
      }
    }
    Map<HostPath, List<Holder>> detached =
        DetachedUsers.of(
            toRemove.stream().flatMap(sandbox -> sandbox.roots().stream()).toList(),
            index.namespaces());
    for (Sandbox sandbox : toRemove) {
      for (HostPath root : sandbox.roots()) {
        detached.getOrDefault(root, List.of()).forEach(holder -> add(sandbox.id(), holder));
        if (of(sandbox.id()).isEmpty()) {
          layers.unresolved().possiblyIn(root).ifPresent(holder -> add(sandbox.id(), holder));
        }
      }
    }
  }

  private void add(String id, Holder holder) {
    List<Holder> found = byId.computeIfAbsent(id, key -> new ArrayList<>());
    if (found.size() < USERS_NAMED) {
      found.add(holder);
    }
  }

  List<Holder> of(String id) {
    return byId.getOrDefault(id, List.of());
  }
}
