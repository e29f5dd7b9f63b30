package io.sandsweep.orchestrator.mesos;

import io.sandsweep.linux.cgroup.Cgroup;
import io.sandsweep.linux.mount.MountTable;
import io.sandsweep.linux.proc.Supervisor;
import io.sandsweep.linux.sys.Directory;
import io.sandsweep.linux.sys.Errno;
import io.sandsweep.linux.sys.Fd;
import io.sandsweep.linux.sys.FileStatus;
import io.sandsweep.linux.sys.FileType;
import io.sandsweep.linux.sys.Limit;
import io.sandsweep.linux.sys.SystemCallException;
import io.sandsweep.model.NodeCause;
import io.sandsweep.model.Platform;
import io.sandsweep.orchestrator.ForeignMounts;
import io.sandsweep.orchestrator.HiddenMounts;
import io.sandsweep.orchestrator.Listing;
import io.sandsweep.sandbox.Layout;
import io.sandsweep.sandbox.Part;
import io.sandsweep.sandbox.Part.Fate;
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
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Where a Mesos agent keeps its executors' runs. A nested container lies inside its parent's
 * directory and cgroup, and so is part of that sandbox. No root is ever in {@code volumes} or
 * {@code meta}.
 */
final class RunLayout implements Layout {
  private static final HostPath LATEST = HostPath.of("latest");
  private static final HostPath NESTED = HostPath.of("containers");
  private static final HostPath RUNS = HostPath.of("runs");
  private static final HostPath PROVISIONED = HostPath.of("provisioner/containers");
  private static final int MAX_NESTING = 32;
  private static final Pattern CONTAINER = Pattern.compile(Uuids.REGEX);

  /** As the kernel shows them, cut to 15 characters. */
  private static final Pattern EXECUTOR = Pattern.compile("mesos-(executor|docker-ex|default-e)");

  private static final Set<String> AGENT_NAMES = Set.of("mesos-agent", "mesos-slave");

  static final HostPath USUAL_CGROUPS_ROOT = HostPath.of("mesos");

  // The keys of a sandbox's evidence.
  static final String AGENT = "agent";
  static final String SENTINEL = "sentinel";
  static final String MODIFIED = "modified";
  static final String STANDALONE = "standalone";

  /**
   * Whose directory this is.
   *
   * @param spellings the directory as it was named, and without symlinks
   */
  record Identity(String agentId, List<HostPath> spellings) {}

  private final HostPath workDir;
  private final HostPath cgroupRoot;
  private volatile Identity identity = new Identity("", List.of());
  private volatile HostPath cgroupsRoot = USUAL_CGROUPS_ROOT;
  private volatile HostPath surveyedCgroupsRoot = USUAL_CGROUPS_ROOT;

  RunLayout(HostPath workDir, HostPath cgroupRoot) {
    this.workDir = workDir;
    this.cgroupRoot = cgroupRoot;
  }

  @Override
  public HostPath home() {
    return workDir;
  }

  @Override
  public Optional<HostPath> cgroupRoot() {
    return Optional.of(cgroupRoot);
  }

  @Override
  public Platform platform() {
    return Platform.MESOS;
  }

  /** As the last survey found it. Does no I/O. */
  Identity identity() {
    return identity;
  }

  /** Later surveys look there. Returns whether the last one did. Does no I/O. */
  boolean useCgroupsRoot(HostPath agents) {
    cgroupsRoot = agents;
    return agents.equals(surveyedCgroupsRoot);
  }

  /** The directory that the agent's collector deletes. */
  static Optional<HostPath> directoryOf(Sandbox run) {
    return run.roots().stream().filter(root -> root.parent().name().equals(RUNS)).findFirst();
  }

  Identity readIdentity() throws SystemCallException {
    String agentId = latestIn("meta/slaves").or(() -> latestIn("slaves")).orElse("");
    return new Identity(agentId, List.of(workDir, Fd.realPath(workDir)));
  }

  private Optional<String> latestIn(String directory) {
    try (Directory agents = Directory.at(workDir.resolve(directory))) {
      return Optional.of(HostPath.of(agents.linkTarget(LATEST)).name().toString());
    } catch (SystemCallException none) {
      return Optional.empty();
    }
  }

  @Override
  public List<Sandbox> find(MountTable table) throws IOException {
    identity = readIdentity();
    HostPath root = cgroupsRoot;
    List<Sandbox> found = containers(root);
    surveyedCgroupsRoot = root;
    Survey survey = Survey.of("", table, found, 0);
    return found.stream().map(run -> withEmptiedVolumes(run, survey)).toList();
  }

  private static Sandbox withEmptiedVolumes(Sandbox run, Survey survey) {
    var evidence = new HashMap<String, String>();
    directoryOf(run)
        .ifPresent(
            directory ->
                evidence.putAll(
                    ExposedVolumes.evidence(
                        directory, ForeignMounts.in(survey, run, directory), survey.table())));
    if (evidence.isEmpty()) {
      return run;
    }
    evidence.putAll(run.evidence());
    return new Sandbox(run.id(), run.name(), run.roots(), run.cgroups(), run.volumes(), evidence);
  }

  /** Each container that has a directory, a root filesystem or a cgroup below {@code parent}. */
  List<Sandbox> containers(HostPath parent) throws IOException {
    var directories = new HashMap<String, Sandbox>();
    runs().forEach(run -> directories.put(run.id(), run));
    for (HostPath root : Listing.of(workDir.resolve(NESTED), FileType.DIRECTORY)) {
      String id = root.name().toString();
      directories.put(
          id, new Sandbox(id, id, List.of(root), List.of(), List.of(), Map.of(STANDALONE, "")));
    }
    var images = new HashMap<String, HostPath>();
    Listing.of(workDir.resolve(PROVISIONED), FileType.DIRECTORY)
        .forEach(root -> images.put(root.name().toString(), root));
    Map<String, List<HostPath>> cgroups = cgroups(parent);

    var ids = new TreeSet<>(directories.keySet());
    ids.addAll(images.keySet());
    ids.addAll(cgroups.keySet());
    var found = new ArrayList<Sandbox>();
    for (String id : ids) {
      Sandbox run =
          directories.getOrDefault(
              id, new Sandbox(id, id, List.of(), List.of(), List.of(), Map.of()));
      List<HostPath> roots =
          Stream.concat(run.roots().stream(), Stream.ofNullable(images.get(id))).toList();
      List<HostPath> own = cgroups.getOrDefault(id, List.of());
      found.add(new Sandbox(id, run.name(), roots, own, List.of(), run.evidence()));
    }
    return found;
  }

  /** {@code slaves/<agent>/frameworks/<framework>/executors/<executor>/runs/<container>}. */
  private List<Sandbox> runs() throws IOException {
    var runs = new ArrayList<Sandbox>();
    try (Directory slaves = Directory.at(Fd.realPath(workDir.resolve("slaves")))) {
      List<HostPath> level = List.of(HostPath.DOT);
      for (String below : List.of(".", "frameworks", "executors", "runs")) {
        var next = new ArrayList<HostPath>();
        for (HostPath above : level) {
          HostPath directory = above.resolve(below);
          Listing.eachIn(slaves, directory, (parent, name) -> next.add(directory.resolve(name)));
        }
        level = next;
      }
      for (HostPath relative : level) {
        run(slaves, relative).ifPresent(runs::add);
      }
    }
    return runs;
  }

  private Optional<Sandbox> run(Directory slaves, HostPath relative) throws IOException {
    var evidence = new HashMap<>(Map.of(AGENT, relative.names().get(0).toString()));
    try (Directory runs = slaves.descend(relative.parent())) {
      FileStatus status = runs.statusOf(relative.name());
      if (status.type() != FileType.DIRECTORY) {
        return Optional.empty();
      }
      evidence.put(MODIFIED, String.valueOf(status.modifiedEpochSecond()));
    } catch (SystemCallException failure) {
      if (failure.is(Errno.ENOENT)) {
        return Optional.empty();
      }
      // The run's directory may itself be a mount point. Its age shows once that is gone.
      if (!failure.is(Errno.EXDEV)) {
        throw failure;
      }
    }
    try (Directory twin = Directory.at(workDir.resolve("meta/slaves").resolve(relative))) {
      twin.requirePlain(HostPath.of("executor.sentinel"));
      evidence.put(SENTINEL, "");
    } catch (SystemCallException none) {
      // It has not ended, or its framework does not checkpoint.
    }
    return Optional.of(
        new Sandbox(
            relative.name().toString(),
            relative.parent().parent().name().toString(),
            List.of(slaves.path().resolve(relative)),
            List.of(),
            List.of(),
            evidence));
  }

  private Map<String, List<HostPath>> cgroups(HostPath parent) throws IOException {
    var found = new HashMap<String, List<HostPath>>();
    for (HostPath hierarchy : Cgroup.hierarchies(Fd.realPath(cgroupRoot))) {
      for (HostPath cgroup : Cgroup.childrenOf(hierarchy.resolve(parent))) {
        ownerOfCgroup(cgroup.name().toString())
            .ifPresent(id -> found.computeIfAbsent(id, key -> new ArrayList<>()).add(cgroup));
      }
    }
    return found;
  }

  /** The agent names a run with a UUID. {@code mesos/slave} is the agent itself. */
  @Override
  public Optional<String> ownerOfCgroup(String name) {
    return Optional.of(name).filter(CONTAINER.asMatchPredicate());
  }

  @Override
  public List<Part> examine(Sandbox sandbox) throws IOException {
    var parts = new ArrayList<Part>();
    for (HostPath root : sandbox.roots()) {
      if (!directoryOf(sandbox).equals(Optional.of(root))) {
        parts.add(new Part(root, Fate.KEEP, "its image's directory, which is the agent's record"));
        continue;
      }
      try (Directory runs = Directory.at(root.parent())) {
        Listing.eachIn(runs, root.name(), (run, name) -> examine(run, name, 0, parts));
      }
      parts.add(new Part(root, Fate.PRUNE, "the run's directory"));
    }
    return parts;
  }

  /** Entry by entry, so that a former mount point can be told from the rest. */
  private static void examine(Directory run, HostPath name, int depth, List<Part> parts)
      throws IOException {
    // A task can make directories that look like nested containers, each with a full listing.
    Limit.LISTED.check(parts.size());
    Listing.Visitor nested =
        (containers, id) -> {
          if (!Listing.eachIn(
              containers, id, (child, entry) -> examine(child, entry, depth + 1, parts))) {
            Limit.LISTED.check(parts.size());
            parts.add(scratch(containers, id));
          }
        };
    if (!name.equals(NESTED) || depth == MAX_NESTING || !Listing.eachIn(run, name, nested)) {
      parts.add(scratch(run, name));
    }
  }

  private static Part scratch(Directory parent, HostPath name) throws IOException {
    return Listing.part(parent, name, Fate.DELETE, "a sandbox's files, which the agent collects");
  }

  /** The posix launcher makes none. */
  @Override
  public boolean hasTasksWithoutCgroups() {
    return true;
  }

  /** An executor starts in its run's directory. While a run is there, its teardown reports it. */
  @Override
  public List<Symptom> symptoms(Survey survey) throws IOException {
    HostPath slaves = Fd.realPath(workDir.resolve("slaves"));
    Set<String> onTheNode =
        survey.sandboxes().stream().map(Sandbox::id).collect(Collectors.toSet());
    var symptoms = new ArrayList<>(ExposedVolumes.behindCovers(survey, AGENT_NAMES));
    Supervisor.launchesOf(Supervisor.named(EXECUTOR))
        .forEach(
            (executor, launch) ->
                launch
                    .removedDirectory()
                    .filter(run -> run.isWithin(slaves) && run.parent().name().equals(RUNS))
                    .filter(run -> !onTheNode.contains(run.name().toString()))
                    .ifPresent(
                        run ->
                            symptoms.add(
                                Symptom.of(new NodeCause.ExecutorLeft(), run)
                                    .heldBy(executor.tasks()))));
    return symptoms;
  }

  @Override
  public Optional<String> blindSpot(Survey survey) throws IOException {
    return HiddenMounts.of("the Mesos agent", AGENT_NAMES, survey);
  }
}
