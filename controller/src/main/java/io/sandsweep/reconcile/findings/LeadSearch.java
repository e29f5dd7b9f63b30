package io.sandsweep.reconcile.findings;

import io.sandsweep.linux.mount.Location;
import io.sandsweep.linux.mount.Mount;
import io.sandsweep.linux.mount.MountFilter;
import io.sandsweep.linux.mount.MountTable;
import io.sandsweep.linux.proc.DetachedFilesystems;
import io.sandsweep.linux.proc.Holder;
import io.sandsweep.linux.proc.HolderQuery;
import io.sandsweep.linux.proc.HolderSearch;
import io.sandsweep.linux.proc.Namespaces;
import io.sandsweep.sandbox.Lead;
import io.sandsweep.util.HostPath;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Follows the symptoms' leads to their holders. It reads every descriptor on the node. */
final class LeadSearch {
  private static final int HOLDERS_NAMED = 20;

  private final Namespaces namespaces;
  private final MountTable host;
  private final HolderSearch.Result<Mount> ofMounts;
  private final Map<String, List<Holder>> ofDevices;

  /** {@code namespaces} must have been read with a filter that {@link #addTo} has had. */
  LeadSearch(List<Lead> leads, Namespaces namespaces) throws IOException {
    this.namespaces = namespaces;
    host = namespaces.host().table();
    var mounts = new ArrayList<Mount>();
    var devices = new HashSet<String>();
    for (Lead lead : leads) {
      if (lead instanceof Lead.Mounted mounted) {
        mounts.add(mounted.mount());
      } else if (lead instanceof Lead.Unmounted unmounted) {
        devices.add(unmounted.source().device());
      }
    }
    boolean anyDisk = leads.stream().anyMatch(Lead.NeverSeen.class::isInstance);
    Set<String> onHost =
        host.mounts().stream().map(it -> it.source().device()).collect(Collectors.toSet());
    ofMounts =
        mounts.isEmpty() ? HolderSearch.Result.none() : HolderQuery.intoMounts(mounts, namespaces);
    ofDevices =
        devices.isEmpty() && !anyDisk
            ? Map.of()
            : DetachedFilesystems.holders(
                namespaces,
                device ->
                    !onHost.contains(device)
                        && (devices.contains(device) || (anyDisk && isDisk(device))));
  }

  static void addTo(MountFilter filter, Lead lead) {
    if (lead instanceof Lead.Mounted mounted) {
      filter.inCopiesOf(mounted.mount().point().toString(), mounted.mount());
    } else if (lead instanceof Lead.Unmounted unmounted) {
      String owner = unmounted.directory().toString();
      filter
          .inDirectory(owner, unmounted.directory())
          .inFilesystem(owner, unmounted.source().device());
    } else if (lead instanceof Lead.NeverSeen unseen) {
      filter.inDirectory(unseen.directory().toString(), unseen.directory());
    }
  }

  List<Holder> holdersOf(Lead lead) {
    if (lead instanceof Lead.Mounted mounted) {
      return ofMounts.of(mounted.mount());
    }
    Stream<Holder> found;
    if (lead instanceof Lead.Unmounted unmounted) {
      found =
          Stream.concat(
              copies(unmounted.directory(), it -> it.source().isWithin(unmounted.source())),
              ofDevices.getOrDefault(unmounted.source().device(), List.of()).stream());
    } else {
      found =
          Stream.concat(
              copies(((Lead.NeverSeen) lead).directory(), it -> false),
              ofDevices.entrySet().stream()
                  .filter(held -> isDisk(held.getKey()))
                  .flatMap(held -> held.getValue().stream()));
    }
    return found.limit(HOLDERS_NAMED).toList();
  }

  /** One for each namespace that has a mount in the directory, or a mount of the volume. */
  private Stream<Holder> copies(HostPath directory, Predicate<Mount> isOfVolume) {
    Optional<Location> place = host.locate(directory);
    return namespaces.others().stream()
        .flatMap(
            namespace ->
                namespace.table().mounts().stream()
                    .filter(
                        mount ->
                            isOfVolume.test(mount)
                                || namespace
                                    .table()
                                    .anchorOf(mount)
                                    .flatMap(anchor -> place.filter(anchor::isWithin))
                                    .isPresent())
                    .limit(1)
                    .map(mount -> Holder.ofCopy(mount, namespace)));
  }

  /** The kernel gives major number 0 to filesystems that have no block device. */
  private static boolean isDisk(String device) {
    return !device.startsWith("0:");
  }
}
