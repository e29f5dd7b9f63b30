package io.sandsweep.cli.node;

import io.sandsweep.linux.mount.Location;
import io.sandsweep.linux.mount.Mount;
import io.sandsweep.linux.mount.MountFilter;
import io.sandsweep.linux.mount.MountTable;
import io.sandsweep.linux.mount.OwnershipIndex;
import io.sandsweep.linux.proc.Holder;
import io.sandsweep.linux.proc.KernelHolds;
import io.sandsweep.linux.proc.Namespaces;
import io.sandsweep.linux.proc.OverlayLayers;
import io.sandsweep.linux.proc.TaskSearch;
import io.sandsweep.linux.sys.Fd;
import io.sandsweep.model.Report;
import io.sandsweep.model.ReportFilter;
import io.sandsweep.model.Standing;
import io.sandsweep.model.text.HolderText;
import io.sandsweep.sandbox.Layout;
import io.sandsweep.sandbox.Sandbox;
import io.sandsweep.util.HostPath;
import io.sandsweep.util.console.Exit;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;

/**
 * Finds why {@code rm} must not remove some paths. The walk stops at this namespace's mounts by
 * itself; this looks for what it cannot see.
 *
 * @param targets absolute, with no symlink before the last name
 */
record RemovalGuard(ThisNode node, List<HostPath> targets) {
  /** The first reason, as a sentence that begins with the path. */
  Optional<String> objection() throws IOException {
    Layout layout = node.anyLayout();
    Optional<String> inUse = node.host().call(() -> useByProcesses(layout));
    return inUse.isPresent() ? inUse : sandboxThatIsNotOver();
  }

  /** It needs no orchestrator and no option, so it also holds where those are wrong. */
  private Optional<String> useByProcesses(Layout layout) throws IOException {
    MountTable host = MountTable.read();
    var filter = new MountFilter(host);
    var owners = new HashMap<Location, String>();
    for (HostPath target : targets) {
      filter.inDirectory(target.toString(), target);
      host.locate(target).ifPresent(location -> owners.put(location, target.toString()));
    }
    Set<String> seen = ConcurrentHashMap.newKeySet();
    var tasks =
        new TaskSearch(
            cgroup -> {
              Optional<String> id = layout.ownerOf(List.of(cgroup));
              id.ifPresent(seen::add);
              return id;
            },
            1);
    Namespaces namespaces = Namespaces.read(filter, tasks, Namespaces.Extent.ALL);
    for (String id : seen) {
      for (HostPath target : targets) {
        if (touches(target, HostPath.parse(id)) && !tasks.of(id).isEmpty()) {
          return Optional.of(
              "%s: %s %s is running, as pid %d"
                  .formatted(target, layout.noun(), id, tasks.of(id).get(0).pid()));
        }
      }
    }
    var ownership = new OwnershipIndex(owners);
    Optional<String> mounted =
        namespaces.all().stream()
            .flatMap(namespace -> mountThatNeedsIt(namespace, host, ownership).stream())
            .findFirst()
            .or(() -> unreadNamespace(namespaces));
    return mounted.isPresent() ? mounted : indirectUse(namespaces, ownership);
  }

  /** Whether it is in the directory that bears a sandbox's id, or is that directory's parent. */
  private static boolean touches(HostPath target, HostPath id) {
    return target.names().contains(id) || Fd.exists(target.resolve(id));
  }

  private static Optional<String> mountThatNeedsIt(
      Namespaces.Namespace namespace, MountTable host, OwnershipIndex ownership) {
    MountTable table = namespace.table();
    Map<Mount, List<String>> inside = ownership.claims(table);
    Set<Location> hostsMountPoints =
        inside.isEmpty()
            ? Set.of()
            : ownership.claims(host).keySet().stream()
                .flatMap(mount -> host.anchorOf(mount).stream())
                .collect(Collectors.toSet());
    for (Mount mount : table.mounts()) {
      // The walk stops at the host's own mounts, and so never reaches what is mounted on those.
      Optional<String> detached =
          table
              .anchorOf(mount)
              .filter(anchor -> !hostsMountPoints.contains(anchor))
              .flatMap(anchor -> ownership.ownersOf(anchor).stream().findFirst());
      if (detached.isPresent()) {
        return Optional.of(
            "%s: that would detach the mount at %s%s"
                .formatted(detached.get(), mount.point(), where(namespace)));
      }
      List<String> shown = ownership.ownersOf(mount.source());
      if (!shown.isEmpty() && !inside.containsKey(mount)) {
        return Optional.of(
            "%s: its files are mounted at %s%s"
                .formatted(shown.get(0), mount.point(), where(namespace)));
      }
    }
    return Optional.empty();
  }

  private static String where(Namespaces.Namespace namespace) {
    Holder keeper = namespace.keeper();
    if (keeper == null) {
      return "";
    }
    return keeper.pid() == 0
        ? " in another mount namespace"
        : " in the mount namespace of pid " + keeper.pid();
  }

  /** Overlays, loop devices and swap use files with no mount to show for it. */
  private Optional<String> indirectUse(Namespaces namespaces, OwnershipIndex ownership)
      throws IOException {
    var layers = new OverlayLayers(namespaces);
    var holds = new ArrayList<>(KernelHolds.files(namespaces.host().table()));
    layers.resolved().forEach(layer -> holds.add(layer.hold()));
    for (KernelHolds.Hold hold : holds) {
      List<String> owners = ownership.ownersOf(hold.file());
      if (!owners.isEmpty() && !hold.holder().path().isMarkedDeleted()) {
        return Optional.of(owners.get(0) + ": it contains the " + describe(hold.holder()));
      }
    }
    for (HostPath target : targets) {
      Optional<Holder> layer = layers.unresolved().possiblyIn(target);
      if (layer.isPresent()) {
        return Optional.of(target + ": it may contain the " + describe(layer.get()));
      }
    }
    return Optional.empty();
  }

  private static String describe(Holder holder) {
    return HolderText.hold(holder.how(), holder.path(), holder.detail());
  }

  private Optional<String> unreadNamespace(Namespaces namespaces) {
    return targets.stream()
        .map(HostPath::toString)
        .flatMap(
            target ->
                namespaces
                    .possibleCopyOf(target)
                    .or(() -> namespaces.possibleUserOf(target))
                    .map(
                        keeper ->
                            "%s: the mounts of pid %d cannot be read, and one of them may use this path"
                                .formatted(target, keeper.pid()))
                    .stream())
        .findFirst();
  }

  /**
   * One that is starting, or kept, has no process. Only its orchestrator and the store can tell.
   */
  private Optional<String> sandboxThatIsNotOver() throws IOException {
    Layout layout;
    try {
      layout = node.layout();
    } catch (IOException noOrchestratorHere) {
      return Optional.empty();
    }
    var touched = new LinkedHashMap<String, HostPath>();
    for (Sandbox sandbox : node.host().call(() -> layout.find(MountTable.read()))) {
      for (HostPath target : targets) {
        if (sandbox.roots().stream()
            .anyMatch(root -> root.isWithin(target) || target.isWithin(root))) {
          touched.putIfAbsent(sandbox.id(), target);
        }
      }
    }
    if (touched.isEmpty()) {
      return Optional.empty();
    }
    String cannotTell =
        "%s: sandsweep cannot tell whether its %s has ended, because "
            .formatted(touched.values().iterator().next(), layout.noun());
    Report report;
    try {
      report =
          CurrentReport.scanned(
              node.options(),
              new ReportFilter(List.copyOf(touched.keySet()), List.of()),
              warning -> {});
    } catch (IOException | Exit.Failure failure) {
      return Optional.of(cannotTell + failure.getMessage());
    }
    if (!report.known()) {
      return Optional.of(cannotTell + report.unknown());
    }
    return report.sandboxes().stream()
        .filter(it -> it.isWanted() || it.standing().equals(Standing.UNKNOWN.label()))
        .findFirst()
        .map(
            it ->
                "%s: %s %s may still need it (%s)"
                    .formatted(touched.get(it.id()), layout.noun(), it.name(), it.reason()));
  }
}
