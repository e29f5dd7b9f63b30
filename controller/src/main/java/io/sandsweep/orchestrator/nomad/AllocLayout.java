package io.sandsweep.orchestrator.nomad;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.sandsweep.linux.cgroup.Cgroup;
import io.sandsweep.linux.mount.MountTable;
import io.sandsweep.linux.sys.Directory;
import io.sandsweep.linux.sys.Errno;
import io.sandsweep.linux.sys.Fd;
import io.sandsweep.linux.sys.FileType;
import io.sandsweep.linux.sys.SystemCallException;
import io.sandsweep.model.Platform;
import io.sandsweep.orchestrator.HiddenMounts;
import io.sandsweep.orchestrator.Listing;
import io.sandsweep.sandbox.Layout;
import io.sandsweep.sandbox.Logs;
import io.sandsweep.sandbox.Part;
import io.sandsweep.sandbox.Sandbox;
import io.sandsweep.sandbox.Survey;
import io.sandsweep.sandbox.Symptom;
import io.sandsweep.util.HostPath;
import io.sandsweep.util.Uuids;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Where a Nomad client keeps its allocations. Uses no API. */
final class AllocLayout implements Layout {
  private static final String UUID = "(" + Uuids.REGEX + ")";
  private static final Pattern ID = Pattern.compile(UUID);
  private static final Pattern TASK_MOUNT = Pattern.compile(UUID + "-.+");

  /** With a task's name: an old client's {@code freezer/nomad/<uuid>} is no allocation's id. */
  private static final Pattern TASK_CGROUP = Pattern.compile(UUID + "\\..+");

  private static final List<String> CGROUP_PARENTS =
      List.of(
          "nomad.slice",
          "nomad.slice/share.slice",
          "nomad.slice/reserve.slice",
          "nomad",
          "nomad/share",
          "nomad/reserve");

  // The keys of a sandbox's evidence.
  private static final String DIRECTORY = "directory";
  private static final String WHOLE = "whole";
  private static final String ONLY_A_NAMESPACE = "onlyANamespace";

  /** The directories that the options name. */
  record Places(
      HostPath home,
      HostPath client,
      HostPath allocations,
      HostPath mounts,
      HostPath namespaces,
      HostPath cgroups) {}

  private final Places places;
  private volatile String nodeId = "";

  AllocLayout(Places places) {
    this.places = places;
  }

  static boolean isId(String name) {
    return ID.matcher(name).matches();
  }

  static boolean hasDirectory(Sandbox sandbox) {
    return sandbox.evidence().containsKey(DIRECTORY);
  }

  /** {@code alloc/<id>}, which is the last of its roots. */
  static Optional<HostPath> directoryOf(Sandbox sandbox) {
    return sandbox.roots().stream()
        .reduce((first, last) -> last)
        .filter(it -> hasDirectory(sandbox));
  }

  /** Nomad makes the shared directory before any mount, and removes it only to delete them all. */
  static boolean isWhole(Sandbox sandbox) {
    return sandbox.evidence().containsKey(WHOLE);
  }

  static boolean isOnlyANamespace(Sandbox sandbox) {
    return sandbox.evidence().containsKey(ONLY_A_NAMESPACE);
  }

  @Override
  public HostPath home() {
    return places.home;
  }

  @Override
  public Optional<HostPath> cgroupRoot() {
    return Optional.of(places.cgroups);
  }

  @Override
  public Platform platform() {
    return Platform.NOMAD;
  }

  @Override
  public Optional<Logs> logs() {
    return Optional.of(new AllocLogs(places.allocations, places.home));
  }

  HostPath nodeIdFile() {
    return places.client.resolve("client-id");
  }

  /** As the last survey found it; empty if there is none. Does no I/O. */
  String nodeId() {
    return nodeId;
  }

  void readNodeId() {
    try (Directory client = Directory.at(places.client)) {
      String text = new String(client.contentOf(nodeIdFile().name(), 256), UTF_8).strip();
      nodeId = ID.matcher(text).matches() ? text : "";
    } catch (SystemCallException unreadable) {
      nodeId = "";
    }
  }

  @Override
  public List<Sandbox> find(MountTable table) throws IOException {
    readNodeId();
    var namespaces = byId(ID, Listing.of(places.namespaces, FileType.REGULAR));
    var binds = byId(TASK_MOUNT, Listing.of(places.mounts, FileType.DIRECTORY));
    var volumes = byId(ID, csiDirectories());
    var directories = byId(ID, Listing.of(places.allocations, FileType.DIRECTORY));
    var cgroups = byId(TASK_CGROUP, cgroups());
    // The allocation's own directory goes last, since it is what ties the others to this client.
    var roots = List.of(namespaces, binds, volumes, directories);
    var ids = new TreeSet<>(cgroups.keySet());
    roots.forEach(kind -> ids.addAll(kind.keySet()));

    var found = new ArrayList<Sandbox>();
    try (Directory allocations = Directory.at(places.allocations)) {
      for (String id : ids) {
        List<HostPath> own =
            roots.stream().flatMap(kind -> kind.getOrDefault(id, List.of()).stream()).toList();
        var evidence = new HashMap<String, String>();
        if (directories.containsKey(id)) {
          evidence.put(DIRECTORY, "");
          if (hasSharedDirectory(allocations, HostPath.of(id))) {
            evidence.put(WHOLE, "");
          }
        } else if (own.equals(namespaces.get(id)) && !cgroups.containsKey(id)) {
          evidence.put(ONLY_A_NAMESPACE, "");
        }
        found.add(
            new Sandbox(id, id, own, cgroups.getOrDefault(id, List.of()), List.of(), evidence));
      }
    }
    return found;
  }

  /**
   * Nomad 2 cannot delete the logs while they are a mount point. They are then all that is left.
   */
  private static boolean hasSharedDirectory(Directory allocations, HostPath id) {
    try (Directory shared = allocations.descend(id.resolve(AllocFiles.SHARED))) {
      if (Listing.isAbsent(shared, HostPath.of("data"))
          && Listing.isAbsent(shared, HostPath.of("tmp"))) {
        return !isMountPoint(shared, AllocLogs.DIRECTORY.name());
      }
      return true;
    } catch (SystemCallException failure) {
      return !failure.is(Errno.ENOENT);
    }
  }

  private static boolean isMountPoint(Directory parent, HostPath name) {
    try {
      parent.requirePlain(name);
      return false;
    } catch (SystemCallException failure) {
      return failure.is(Errno.EXDEV);
    }
  }

  /** Not {@code staging}, which every allocation that uses a volume shares. */
  private List<HostPath> csiDirectories() throws IOException {
    var found = new ArrayList<HostPath>();
    for (String kind : List.of("csi/node", "csi/monolith")) {
      for (HostPath plugin : Listing.of(places.client.resolve(kind), FileType.DIRECTORY)) {
        HostPath perAllocation = plugin.resolve("per-alloc");
        // The plugin's container can write here, so a symlink is not the agent's doing.
        Listing.of(perAllocation, FileType.DIRECTORY).stream()
            .filter(real -> real.parent().equals(perAllocation))
            .forEach(found::add);
      }
    }
    return found;
  }

  private List<HostPath> cgroups() throws IOException {
    var found = new ArrayList<HostPath>();
    for (HostPath hierarchy : Cgroup.hierarchies(Fd.realPath(places.cgroups))) {
      for (String parent : CGROUP_PARENTS) {
        found.addAll(Cgroup.childrenOf(hierarchy.resolve(parent)));
      }
    }
    return found;
  }

  private static Map<String, List<HostPath>> byId(Pattern shape, List<HostPath> paths) {
    var found = new HashMap<String, List<HostPath>>();
    for (HostPath path : paths) {
      idIn(shape, path.name().toString())
          .ifPresent(id -> found.computeIfAbsent(id, key -> new ArrayList<>()).add(path));
    }
    return found;
  }

  private static Optional<String> idIn(Pattern shape, String name) {
    Matcher id = shape.matcher(name);
    return id.matches() ? Optional.of(id.group(1)) : Optional.empty();
  }

  @Override
  public List<Part> examine(Sandbox sandbox) throws IOException {
    var parts = new ArrayList<Part>();
    HostPath allocations = Fd.realPath(places.allocations);
    for (HostPath root : sandbox.roots()) {
      if (root.equals(allocations.resolve(sandbox.id()))) {
        parts.addAll(AllocFiles.ofAllocation(root));
      } else if (root.parent().name().toString().equals("per-alloc")) {
        parts.addAll(AllocFiles.ofCsi(root));
      } else {
        parts.addAll(AllocFiles.ofMountPoint(root));
      }
    }
    return parts;
  }

  @Override
  public Optional<String> ownerOfCgroup(String name) {
    return idIn(TASK_CGROUP, name);
  }

  /** An old client gives cgroups random names, and raw_exec can run with none. */
  @Override
  public boolean hasTasksWithoutCgroups() {
    return true;
  }

  @Override
  public List<Symptom> symptoms(Survey survey) throws IOException {
    return new LeftExecutors(survey, places.allocations).symptoms();
  }

  @Override
  public Optional<String> blindSpot(Survey survey) throws IOException {
    return HiddenMounts.of("the Nomad agent", Set.of("nomad"), survey);
  }
}
