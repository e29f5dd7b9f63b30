package io.sandsweep.reconcile.observe;

import io.sandsweep.linux.mount.Location;
import io.sandsweep.linux.mount.LoopDevice;
import io.sandsweep.linux.mount.Mount;
import io.sandsweep.linux.mount.MountFilter;
import io.sandsweep.linux.mount.MountTable;
import io.sandsweep.linux.proc.DetachedHolds;
import io.sandsweep.linux.proc.Holder;
import io.sandsweep.linux.proc.HolderSearch;
import io.sandsweep.linux.proc.UnlistedMounts;
import io.sandsweep.model.ForceRefusal;
import io.sandsweep.reconcile.observe.MountIndex.Row;
import io.sandsweep.reconcile.plan.MountSharing;
import io.sandsweep.reconcile.plan.Step;
import io.sandsweep.sandbox.Layout;
import io.sandsweep.sandbox.Sandbox;
import io.sandsweep.sandbox.Survey;
import io.sandsweep.store.Detached;
import io.sandsweep.util.HostPath;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Finds the {@link MountSharing} and loop devices of a batch of sandboxes. It only reads, and
 * nothing at all for a sandbox that has neither.
 */
final class SharingSearch {

  private final Layout layout;
  private final MountIndex index;
  private final Survey survey;

  private final List<Detached> detached;

  // Each is made for the first sandbox that needs it.

  private @Nullable List<MountSharing.Unreleased> unreleased;
  private @Nullable List<LoopDevice> loops;

  SharingSearch(Layout layout, MountIndex index, List<Detached> detached) {
    this.layout = layout;
    this.index = index;
    this.survey = index.survey();

    this.detached = detached;
  }

  /** Adds the mounts that {@link #of} must see in every namespace, if an escalation is near. */
  static void addToFilter(MountFilter filter, Survey survey, Sandbox sandbox) {
    Set<String> served =
        survey.mountsOf(sandbox).stream()
            .filter(Mount::hasServer)
            .map(mount -> mount.source().device())
            .collect(Collectors.toSet());
    served.forEach(device -> filter.inFilesystem(sandbox.id(), device));
    if (!served.isEmpty()) {
      survey.table().mounts().stream()
          .filter(mount -> served.contains(mount.source().device()))
          .filter(mount -> !survey.claims().containsKey(mount))
          .forEach(staging -> filter.inCopiesOf(sandbox.id(), staging));
    }
  }

  static void addToFilter(MountFilter filter, Detached mount) {
    filter.inFilesystem(mount.id(), mount.device()).inMountIds(mount.mountIds());
  }

  MountSharing of(Sandbox sandbox, boolean mayEscalate) throws IOException {
    if (!mayEscalate && detached.isEmpty()) {
      return MountSharing.NONE;
    }
    String id = sandbox.id();
    var copies = new HashMap<Integer, List<Integer>>();
    var sharing = new HashMap<String, MountSharing.Sharing>();
    var families = new HashMap<String, Map<Optional<Location>, List<Integer>>>();
    for (Mount mount : mayEscalate ? survey.mountsOf(sandbox) : List.<Mount>of()) {
      String device = mount.source().device();
      copies.put(
          mount.id(),
          families
              .computeIfAbsent(device, key -> families(id, key))
              .getOrDefault(survey.table().anchorOf(mount), List.of(mount.id())));
      if (mount.hasServer() && !sharing.containsKey(device)) {
        sharing.put(device, sharingOf(id, device));
      }
    }
    return new MountSharing(
        copies,
        sharing,
        detached.stream().anyMatch(each -> each.id().equals(id))
            ? unreleased().stream().filter(each -> each.mount().id().equals(id)).toList()
            : List.of());
  }

  /** The loop devices whose backing file is a bind on one of the sandbox's roots, in any view. */
  List<Step> loopsOf(Sandbox sandbox) throws IOException {
    if (survey.mountsOf(sandbox).isEmpty()) {
      return List.of();
    }
    MountTable table = survey.table();
    Set<Optional<Location>> roots =
        sandbox.roots().stream().map(table::locate).collect(Collectors.toSet());
    var binds = new HashMap<HostPath, Mount>();
    for (Mount mount : survey.mountsOf(sandbox)) {
      if (roots.contains(table.anchorOf(mount))) {
        binds.put(mount.point(), mount);
      }
    }
    if (binds.isEmpty()) {
      return List.of();
    }
    if (loops == null) {
      loops = LoopDevice.attached();
    }
    var steps = new ArrayList<Step>();
    for (LoopDevice loop : loops) {
      Mount bind = binds.get(loop.backingFile());
      if (bind != null) {
        steps.add(new Step.DetachLoop(bind, loop));
      }
    }
    return steps;
  }

  private Map<Optional<Location>, List<Integer>> families(String id, String device) {
    return index.rowsOn(device).stream()
        .filter(row -> row.owners().contains(id))
        .collect(
            Collectors.groupingBy(
                Row::anchor, Collectors.mapping(row -> row.mount().id(), Collectors.toList())));
  }

  private MountSharing.Sharing sharingOf(String id, String device) throws IOException {
    List<Row> others =
        index.rowsOn(device).stream().filter(row -> !row.owners().contains(id)).toList();
    Set<Location> staging =
        others.stream()
            .filter(row -> survey.table().byId(row.mount().id()).isPresent())
            .filter(row -> row.owners().isEmpty() && layout.isStaging(row.mount().point()))
            .flatMap(row -> row.anchor().stream())
            .collect(Collectors.toSet());
    if (others.stream().anyMatch(row -> row.anchor().filter(staging::contains).isEmpty())) {
      return new MountSharing.Shared(new ForceRefusal(ForceRefusal.User.OTHER_MOUNT));
    }
    if (detached.stream().anyMatch(each -> each.device().equals(device) && !each.id().equals(id))) {
      return new MountSharing.Shared(new ForceRefusal(ForceRefusal.User.OTHER_SANDBOX));
    }
    if (isHeldThroughAStrangersDetachedMount(device)) {
      return new MountSharing.Shared(new ForceRefusal(ForceRefusal.User.DETACHED_MOUNT));
    }
    Set<Integer> ids = others.stream().map(row -> row.mount().id()).collect(Collectors.toSet());
    HolderSearch.Result<Integer> found = UnlistedMounts.holders(ids, Set.of(device));
    if (!found.holders().isEmpty()) {
      return new MountSharing.Shared(new ForceRefusal(ForceRefusal.User.STAGING_MOUNT));
    }
    return found.hidden().isEmpty()
        ? new MountSharing.Alone()
        : new MountSharing.Shared(
            new ForceRefusal(ForceRefusal.User.UNSEEN_PROCESS, found.hidden().get(0)));
  }

  private boolean isHeldThroughAStrangersDetachedMount(String device) throws IOException {
    var mountIds = new HashSet<Integer>();
    DetachedHolds.forEach(index.namespaces(), device::equals, hold -> mountIds.add(hold.mountId()));
    detached.forEach(ours -> ours.mountIds().forEach(mountIds::remove));
    return !mountIds.isEmpty();
  }

  private List<MountSharing.Unreleased> unreleased() throws IOException {
    if (unreleased != null) {
      return unreleased;
    }
    var ids = new HashSet<Integer>();
    detached.forEach(each -> ids.addAll(each.mountIds()));
    // An id that a table lists has been released and reused, or is that of a copy that stayed.
    index.rows().values().forEach(rows -> rows.forEach(row -> ids.remove(row.mount().id())));
    HolderSearch.Result<Integer> byId =
        UnlistedMounts.holders(
            ids, detached.stream().map(Detached::device).collect(Collectors.toSet()));
    var found = new ArrayList<MountSharing.Unreleased>();
    for (Detached each : detached) {
      List<Holder> holders = each.mountIds().stream().flatMap(id -> byId.of(id).stream()).toList();
      if (!holders.isEmpty()
          || !byId.hidden().isEmpty()
          || (index.rowsOn(each.device()).isEmpty()
              && each.sysfsEntry() != 0
              && each.sysfsEntry() == UnlistedMounts.sysfsEntry(each.type(), each.device()))) {
        found.add(
            new MountSharing.Unreleased(
                each,
                holders.isEmpty()
                    ? byId.hidden().stream().map(Holder::ofHidden).toList()
                    : holders));
      }
    }
    unreleased = found;
    return found;
  }
}
