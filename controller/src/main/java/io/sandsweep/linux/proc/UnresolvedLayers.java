package io.sandsweep.linux.proc;

import io.sandsweep.linux.mount.Location;
import io.sandsweep.linux.mount.Mount;
import io.sandsweep.linux.mount.MountTable;
import io.sandsweep.linux.sys.FileStatus;
import io.sandsweep.linux.sys.FileType;
import io.sandsweep.linux.tree.TreeSearch;
import io.sandsweep.linux.tree.TreeWalk;
import io.sandsweep.util.HostPath;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/**
 * The layers of overlays whose paths lead nowhere. One may be in any directory that its namespace
 * can see, and that has a subdirectory which looks like it. An ordinary workload sees no other
 * sandbox, so its overlays hold up none.
 */
public final class UnresolvedLayers {
  /** The kernel makes this in every overlay's work directory, with no permissions. */
  private static final HostPath WORK = HostPath.of("work");

  /** {@code ending} is how the layer's path must end. If it has no name, any directory fits. */
  private record Clue(Holder holder, List<HostPath> ending, boolean isWork) {
    boolean fits(TreeWalk.Visit visit, FileStatus status) {
      if (isWork) {
        return status.permissions() == 0;
      }
      List<HostPath> names = visit.path().get().names();
      int start = names.size() - ending.size();
      return start >= 0 && names.subList(start, names.size()).equals(ending);
    }
  }

  private final MountTable host;
  private final Map<MountTable, List<Clue>> cluesByNamespace = new LinkedHashMap<>();

  UnresolvedLayers(MountTable host) {
    this.host = host;
  }

  /** An absolute path that has gone tells nothing, but the work directory is found by its mark. */
  void add(Namespaces.Namespace in, Holder layer, boolean isWork) {
    if (isWork || !layer.path().isAbsolute()) {
      List<HostPath> names =
          layer.path().names().stream().filter(name -> !name.equals(HostPath.DOT)).toList();
      List<HostPath> ending = names.subList(names.lastIndexOf(HostPath.DOT_DOT) + 1, names.size());
      cluesByNamespace
          .computeIfAbsent(in.table(), table -> new ArrayList<>())
          .add(new Clue(layer, isWork ? List.of(WORK) : ending, isWork));
    }
  }

  /** One that may be in this directory, beneath any mounts. */
  public Optional<Holder> possiblyIn(HostPath directory) throws IOException {
    return search(cluesSeeing(directory), directory.parent(), directory.name());
  }

  /** One that may be on the filesystem at this mount point. Only a local one is looked into. */
  public Optional<Holder> possiblyOn(HostPath point) throws IOException {
    List<Clue> clues = cluesSeeing(point);
    return host.at(point).filter(Mount::isLocal).isPresent()
        ? search(clues, point, HostPath.DOT)
        : clues.stream().findFirst().map(Clue::holder);
  }

  private List<Clue> cluesSeeing(HostPath directory) {
    Optional<Location> place = host.locate(directory);
    var clues = new ArrayList<Clue>();
    cluesByNamespace.forEach(
        (table, own) -> {
          if (table == host
              || table.mounts().stream()
                  .anyMatch(mount -> place.filter(it -> it.isWithin(mount.source())).isPresent())) {
            clues.addAll(own);
          }
        });
    return clues;
  }

  private static Optional<Holder> search(List<Clue> clues, HostPath parent, HostPath name)
      throws IOException {
    Optional<Clue> fitsAny = clues.stream().filter(clue -> clue.ending.isEmpty()).findFirst();
    if (clues.isEmpty() || fitsAny.isPresent()) {
      return fitsAny.map(Clue::holder);
    }
    Map<HostPath, List<Clue>> byName =
        clues.stream().collect(Collectors.groupingBy(it -> it.ending.get(it.ending.size() - 1)));
    var fitting = new ArrayList<Clue>();
    boolean sawAll =
        TreeSearch.visitAll(
            parent,
            name,
            (visit, status) -> {
              if (fitting.isEmpty() && status.type() == FileType.DIRECTORY) {
                byName.getOrDefault(visit.name(), List.of()).stream()
                    .filter(clue -> clue.fits(visit, status))
                    .findFirst()
                    .ifPresent(fitting::add);
              }
            });
    return (sawAll || !fitting.isEmpty() ? fitting : clues).stream().findFirst().map(Clue::holder);
  }
}
