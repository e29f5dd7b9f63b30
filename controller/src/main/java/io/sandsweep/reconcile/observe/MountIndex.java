package io.sandsweep.reconcile.observe;

import static java.util.Objects.requireNonNull;

import io.sandsweep.linux.mount.Location;
import io.sandsweep.linux.mount.Mount;
import io.sandsweep.linux.mount.MountTable;
import io.sandsweep.linux.mount.OwnershipIndex;
import io.sandsweep.linux.proc.Namespaces;
import io.sandsweep.reconcile.plan.UnmountOrder;
import io.sandsweep.sandbox.Layout;
import io.sandsweep.sandbox.Sandbox;
import io.sandsweep.sandbox.StagedCopies;
import io.sandsweep.sandbox.Survey;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Every namespace's mounts, by the sandbox that they are in, by the mount that they are a copy of,
 * and by device. Each index is made when it is first needed: the retry of an unmount needs only the
 * first.
 */
final class MountIndex {
  /** A mount in a sandbox and all its copies. */
  record Family(String id, Location anchor) {}

  /** A mount in any namespace. */
  record Row(Mount mount, Optional<Location> anchor, List<String> owners) {}

  private final Survey survey;
  private final Namespaces namespaces;
  private final Map<MountTable, Map<Mount, List<String>>> claims = new HashMap<>();

  private volatile @Nullable Map<Integer, List<Family>> familiesByMountId;
  private @Nullable Map<String, List<Row>> rowsByDevice;
  private UnmountOrder.@Nullable Receivers receivers;

  MountIndex(Survey survey, Namespaces namespaces) {
    this.survey = survey;
    this.namespaces = namespaces;
    namespaces.all().forEach(it -> claims.put(it.table(), survey.claimsIn(it.table())));
  }

  Survey survey() {
    return survey;
  }

  Namespaces namespaces() {
    return namespaces;
  }

  /** The sandboxes' mounts in one of the namespaces, each with its owners. */
  Map<Mount, List<String>> claimsIn(MountTable table) {
    return requireNonNull(claims.get(table));
  }

  /** {@code companions} are the sandboxes whose mounts its unmounts may take along. */
  UnmountOrder unmounts(Sandbox sandbox, Layout layout, Set<String> companions) {
    List<Mount> own = survey.mountsOf(sandbox);
    StagedCopies staged = StagedCopies.of(sandbox, survey, layout::isStaging);
    if (staged.copies().isEmpty()) {
      return UnmountOrder.of(sandbox.id(), own, survey.table(), this::receivers, companions);
    }
    // The staging mounts count as the sandbox's, so that an unmount may propagate between the two.
    // A driver that runs in a container then loses its copies too. They stay mounted themselves.
    List<Mount> all =
        Stream.of(own, staged.stagings(), staged.copies()).flatMap(List::stream).toList();
    UnmountOrder.Receivers widened = receiversWith(sandbox.id(), staged.stagings());
    return UnmountOrder.of(sandbox.id(), all, survey.table(), () -> widened, companions)
        .only(Stream.concat(own.stream(), staged.copies().stream()).collect(Collectors.toSet()));
  }

  private UnmountOrder.Receivers receiversWith(String id, List<Mount> stagings) {
    var places = new HashMap<Location, String>();
    stagings.forEach(
        staging -> survey.table().anchorOf(staging).ifPresent(at -> places.put(at, id)));
    var staged = new OwnershipIndex(places);
    var widened = new UnmountOrder.Receivers();
    for (Namespaces.Namespace namespace : namespaces.all()) {
      var owners = new HashMap<>(staged.claims(namespace.table()));
      // A copy inside another sandbox's volume is that sandbox's.
      owners.putAll(claimsIn(namespace.table()));
      widened.add(namespace.table(), owners);
    }
    return widened;
  }

  /** Few sandboxes have a mount on a shared mount of their own, and only those ask. */
  private UnmountOrder.Receivers receivers() {
    if (receivers == null) {
      receivers = new UnmountOrder.Receivers();
      for (Namespaces.Namespace namespace : namespaces.all()) {
        receivers.add(namespace.table(), claimsIn(namespace.table()));
      }
    }
    return receivers;
  }

  List<Family> familiesOf(Mount mount) {
    return families().getOrDefault(mount.id(), List.of());
  }

  private Map<Integer, List<Family>> families() {
    if (familiesByMountId == null) {
      var byId = new HashMap<Integer, List<Family>>();
      var distinct = new HashMap<List<Family>, List<Family>>();
      for (Namespaces.Namespace namespace : namespaces.all()) {
        MountTable table = namespace.table();
        claimsIn(table)
            .forEach(
                (mount, ids) ->
                    table
                        .anchorOf(mount)
                        .map(anchor -> ids.stream().map(id -> new Family(id, anchor)).toList())
                        .ifPresent(
                            families ->
                                byId.put(
                                    mount.id(),
                                    distinct.computeIfAbsent(families, first -> first))));
      }
      familiesByMountId = byId;
    }
    return familiesByMountId;
  }

  List<Row> rowsOn(String device) {
    return rows().getOrDefault(device, List.of());
  }

  Map<String, List<Row>> rows() {
    if (rowsByDevice == null) {
      rowsByDevice = new HashMap<>();
      for (Namespaces.Namespace namespace : namespaces.all()) {
        MountTable table = namespace.table();
        Map<Mount, List<String>> owners = claimsIn(table);
        for (Mount mount : table.mounts()) {
          rowsByDevice
              .computeIfAbsent(mount.source().device(), device -> new ArrayList<>())
              .add(new Row(mount, table.anchorOf(mount), owners.getOrDefault(mount, List.of())));
        }
      }
    }
    return rowsByDevice;
  }
}
