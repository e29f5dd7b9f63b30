package io.sandsweep.orchestrator.mesos;

import io.sandsweep.linux.cgroup.Cgroup;
import io.sandsweep.linux.mount.Location;
import io.sandsweep.linux.mount.MountFilter;
import io.sandsweep.linux.mount.MountTable;
import io.sandsweep.linux.proc.HolderSearch;
import io.sandsweep.linux.proc.Namespaces;
import io.sandsweep.linux.proc.StandingProcesses;
import io.sandsweep.linux.sys.Directory;
import io.sandsweep.linux.sys.Errno;
import io.sandsweep.linux.sys.Limit;
import io.sandsweep.linux.sys.SystemCallException;
import io.sandsweep.orchestrator.Listing;
import io.sandsweep.sandbox.Sandbox;
import io.sandsweep.sandbox.Survey;
import io.sandsweep.util.HostPath;
import java.io.IOException;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * What the runs that are not over have mounted, or have links to: the agent's default isolator
 * mounts nothing, and puts a symlink to the volume at the top of the sandbox.
 */
final class VolumeUsers {
  enum Use {
    USED,
    /** The links of some run could not be read. */
    UNSURE,
    UNUSED
  }

  private final MountTable table;
  private final Set<Location> mounted = new HashSet<>();
  private final Set<HostPath> linked = new HashSet<>();
  private Use otherwise = Use.UNUSED;

  private VolumeUsers(MountTable table) {
    this.table = table;
  }

  /** On a host thread. */
  static VolumeUsers find(RunLayout layout, AgentState state) throws IOException {
    var users = new VolumeUsers(MountTable.read());
    Survey survey = Survey.of("", users.table, layout.containers(state.cgroupsRoot()), 0);
    var verdicts = new RunVerdicts(state, survey);
    HolderSearch.Result<String> standing =
        standingIn(survey.sandboxes().stream().filter(verdicts::hasEnded).toList(), survey);
    for (Sandbox run : survey.sandboxes()) {
      if (!verdicts.hasEnded(run) || hasTasks(run) || !standing.of(run.id()).isEmpty()) {
        survey.mountsOf(run).forEach(mount -> users.mounted.add(mount.source()));
        run.roots().forEach(users::readLinks);
      }
    }
    return users;
  }

  /** A task of the posix launcher has no cgroup, and can outlive its run. */
  private static HolderSearch.Result<String> standingIn(List<Sandbox> runs, Survey survey)
      throws IOException {
    if (runs.isEmpty()) {
      return HolderSearch.Result.none();
    }
    var filter = new MountFilter(survey.table());
    runs.forEach(run -> run.roots().forEach(root -> filter.inDirectory(run.id(), root)));
    return StandingProcesses.in(
        runs.stream().map(Sandbox::id).collect(Collectors.toSet()),
        survey.ownership(),
        Namespaces.readInhabited(filter));
  }

  private static boolean hasTasks(Sandbox run) throws IOException {
    for (HostPath cgroup : run.cgroups()) {
      if (Cgroup.read(cgroup).filter(Cgroup::populated).isPresent()) {
        return true;
      }
    }
    return false;
  }

  /** No link is followed, since a task can point one at a mount that hangs. */
  private void readLinks(HostPath root) {
    try (Directory run = Directory.at(root)) {
      Listing.eachIn(run, HostPath.DOT, this::readLink);
    } catch (SystemCallException failure) {
      otherwise = failure.is(Errno.ENOENT) ? otherwise : Use.UNSURE;
    } catch (IOException tooMany) {
      otherwise = Use.UNSURE;
    }
  }

  private void readLink(Directory run, HostPath name) throws IOException {
    Limit.PARTS.check(linked.size());
    try {
      linked.add(HostPath.of(run.linkTarget(name)));
    } catch (SystemCallException failure) {
      if (!failure.is(Errno.EINVAL, Errno.ENOENT)) {
        throw failure;
      }
    }
  }

  /** {@code spellings} are the volume's directory without symlinks, and as the agent names it. */
  Use of(String persistenceId, Set<HostPath> spellings) {
    HostPath id = HostPath.of(persistenceId);
    boolean isLinked =
        linked.stream()
            .anyMatch(
                target ->
                    target.names().contains(id) || spellings.stream().anyMatch(target::isWithin));
    boolean isMounted =
        spellings.stream()
            .map(table::locate)
            .flatMap(Optional::stream)
            .anyMatch(volume -> mounted.stream().anyMatch(source -> source.isWithin(volume)));
    return isLinked || isMounted ? Use.USED : otherwise;
  }
}
