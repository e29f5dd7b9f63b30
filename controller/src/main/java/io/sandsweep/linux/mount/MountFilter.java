package io.sandsweep.linux.mount;

import io.sandsweep.linux.sys.NumberSet;
import io.sandsweep.util.HostPath;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The directories, mounts and filesystems that one look at the node is about, each with its owner.
 * Any workload can fill the tables of its own namespaces, so only the rows that bear on these are
 * kept. A row is judged by itself: whatever is mounted in a directory, through any bind of an
 * ancestor, has that directory's name in its path.
 */
public final class MountFilter {
  private record Watched(String owner, HostPath path, Location location) {}

  private final MountTable host;

  private final Map<Location, Watched> directories = new HashMap<>();
  private final Map<HostPath, List<Watched>> directoriesByName = new HashMap<>();
  private final Set<Location> aboveDirectories = new HashSet<>();

  /** Files that are mounted on, and the roots of whole filesystems. */
  private final Map<Location, Set<String>> places = new HashMap<>();

  private final Set<HostPath> namesOfPlaces = new HashSet<>();
  private final Set<Location> abovePlaces = new HashSet<>();

  /** Of the paths of both kinds. Ids are of one length, so there are few. */
  private final Set<Integer> lengths = new TreeSet<>();

  private final Set<Integer> mountIds = new HashSet<>();

  /** The devices of the host's overlays, whose layers are known from the host's own table. */
  private final Set<String> hostOverlays;

  /** Made for the first table that is read. */
  private @Nullable RowScreen screen;

  public MountFilter(MountTable host) {
    this.host = host;
    hostOverlays =
        host.mounts().stream()
            .filter(mount -> mount.type().equals("overlay"))
            .map(mount -> mount.source().device())
            .collect(Collectors.toSet());
  }

  /** Mounts in it, mounts of it, and mounts through which it can be reached. */
  public MountFilter inDirectory(String owner, HostPath path) {
    host.locate(path)
        .ifPresent(
            location -> {
              var directory = new Watched(owner, path, location);
              directories.put(location, directory);
              directoriesByName
                  .computeIfAbsent(path.name(), name -> new ArrayList<>(1))
                  .add(directory);
              index(location, aboveDirectories);
            });
    return this;
  }

  /** Whatever sits on the same file as this mount of the host, and the mounts on those. */
  public MountFilter inCopiesOf(String owner, Mount mount) {
    Location anchor = host.anchorOf(mount).orElse(mount.source());
    namesOfPlaces.add(anchor.path().name());
    namesOfPlaces.add(mount.point().name());
    return inPlace(owner, anchor);
  }

  /** Every mount of it. */
  public MountFilter inFilesystem(String owner, String device) {
    return inPlace(owner, new Location(device, HostPath.ROOT));
  }

  public MountFilter inMountIds(Collection<Integer> ids) {
    mountIds.addAll(ids);
    return this;
  }

  private MountFilter inPlace(String owner, Location place) {
    places.computeIfAbsent(place, key -> new HashSet<>(2)).add(owner);
    index(place, abovePlaces);
    return this;
  }

  private void index(Location location, Set<Location> ancestors) {
    screen = null;
    lengths.add(location.path().length());
    HostPath path = location.path().parent();
    while (ancestors.add(new Location(location.device(), path))) {
      path = path.parent();
    }
  }

  /** Whether a look with this interest has kept every row that the other needs. */
  public boolean covers(MountFilter other) {
    return directories.keySet().containsAll(other.directories.keySet())
        && places.keySet().containsAll(other.places.keySet())
        && namesOfPlaces.containsAll(other.namesOfPlaces)
        && mountIds.containsAll(other.mountIds);
  }

  /** It lets through every row that {@link Sorter#keeps} would keep for its own fields. */
  synchronized RowScreen screen() {
    if (screen == null) {
      List<Location> watched =
          Stream.concat(directories.keySet().stream(), places.keySet().stream()).toList();
      screen =
          new RowScreen(
              Stream.of(
                      directoriesByName.keySet().stream(),
                      namesOfPlaces.stream(),
                      watched.stream().map(it -> it.path().name()))
                  .flatMap(names -> names),
              Stream.concat(aboveDirectories.stream(), abovePlaces.stream()),
              watched.stream().filter(it -> it.path().isRoot()).map(Location::device).toList(),
              hostOverlays);
    }
    return screen;
  }

  /** Whether it is about more than directories: the copies of a mount, or a whole filesystem. */
  public boolean followsCopies() {
    return !places.isEmpty();
  }

  public MountTable host() {
    return host;
  }

  /** Whether one of the directories lies below this mount's root. */
  public boolean isReachedThrough(Mount mount) {
    return aboveDirectories.contains(mount.source());
  }

  /** For a path whose mount is not known: the host's path, if it names one of the directories. */
  public Optional<HostPath> guessHostPath(HostPath path) {
    List<HostPath> names = path.names();
    for (int i = 0; i < names.size(); i++) {
      List<Watched> named = directoriesByName.get(names.get(i));
      if (named != null) {
        return Optional.of(
            names.subList(i + 1, names.size()).stream()
                .reduce(named.get(0).path, HostPath::resolve));
      }
    }
    return Optional.empty();
  }

  /** Sorts the rows of one table, and sums up which owners they are tied to. */
  final class Sorter {
    private final Set<String> used = new HashSet<>();
    private final Set<String> copied = new HashSet<>();
    private final Set<Location> reached = new HashSet<>();

    /** The mounts whose root is in a directory or a place. What sits on one is in there too. */
    private final NumberSet inside = new NumberSet();

    /** The roots of the mounts through which a directory can be reached. */
    private final Set<Location> views = new HashSet<>();

    private boolean hasOwnOverlay;
    private boolean droppedOwnOverlay;

    boolean keeps(Mount row) {
      Set<String> named = new HashSet<>();
      boolean keep = isNamed(row.point(), named);
      if (isReachedThrough(row)) {
        views.add(row.source());
      }
      if (row.type().equals("overlay") && !hostOverlays.contains(row.source().device())) {
        for (HostPath layer : OverlayOptions.layersIn(row.options())) {
          keep |= isNamed(layer, named);
        }
        // Where a directory can be reached, a layer may be in it under any other spelling.
        keep |= !views.isEmpty();
        hasOwnOverlay = true;
        droppedOwnOverlay |= !keep;
      }
      copied.addAll(named);
      Location source = row.source();
      boolean isInside = reaches(new Location(source.device(), HostPath.ROOT));
      for (int length : lengths) {
        HostPath ancestor = source.path().ancestorOfLength(length);
        if (ancestor != null) {
          var location = new Location(source.device(), ancestor);
          Watched directory = directories.get(location);
          if (directory != null && !named.contains(directory.owner)) {
            used.add(directory.owner);
          }
          isInside |= reaches(location) || directory != null;
        }
      }
      if (isInside) {
        inside.add(row.id());
      }
      if (abovePlaces.contains(source)) {
        reached.add(source);
        keep = true;
      }
      return keep || isInside || isReachedThrough(row) || keepsByIds(row.id(), row.parentId());
    }

    /** Whether, since the last call, an overlay was dropped that a later row has made matter. */
    boolean takeMissedAnOverlay() {
      boolean missed = droppedOwnOverlay && !views.isEmpty();
      droppedOwnOverlay = false;
      return missed;
    }

    boolean keepsByIds(int id, int parentId) {
      return isInside(parentId) || (!mountIds.isEmpty() && mountIds.contains(id));
    }

    boolean isInside(int mountId) {
      return inside.contains(mountId);
    }

    private boolean reaches(Location location) {
      boolean isPlace = places.containsKey(location);
      if (isPlace) {
        reached.add(location);
      }
      return isPlace;
    }

    private boolean isNamed(HostPath path, Set<String> owners) {
      boolean found = false;
      for (HostPath name : path.names()) {
        for (Watched directory : directoriesByName.getOrDefault(name, List.of())) {
          owners.add(directory.owner);
          found = true;
        }
        found |= namesOfPlaces.contains(name);
      }
      return found;
    }

    /** The owners whose files the table mounts, or whose unmounts may reach into it. */
    Set<String> used() {
      var owners = new HashSet<>(used);
      if (!reached.isEmpty()) {
        places.forEach(
            (place, ids) -> {
              if (reached.stream().anyMatch(place::isWithin)) {
                owners.addAll(ids);
              }
            });
      }
      return owners;
    }

    /** The owners in whose directories the table has a mount, or may have a layer. */
    Set<String> copied() {
      var owners = new HashSet<>(copied);
      if (hasOwnOverlay) {
        directories.values().stream()
            .filter(directory -> views.stream().anyMatch(directory.location::isWithin))
            .forEach(directory -> owners.add(directory.owner));
      }
      return owners;
    }
  }
}
