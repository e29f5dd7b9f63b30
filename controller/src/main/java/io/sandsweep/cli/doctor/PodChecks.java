package io.sandsweep.cli.doctor;

import io.sandsweep.linux.mount.MountTable;
import io.sandsweep.linux.proc.Proc;
import io.sandsweep.model.doctor.Check;
import io.sandsweep.orchestrator.kubernetes.probe.NodeProbe.RunningPod;
import io.sandsweep.sandbox.Layout;
import io.sandsweep.sandbox.Sandbox;
import io.sandsweep.util.HostPath;
import io.sandsweep.util.Text;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/**
 * Compares the configured roots with the pods that the API says are running. Each of those has a
 * directory, a cgroup and a process, so a root in which none is found is the wrong one.
 */
final class PodChecks {
  static final String KUBELET_ROOT = "kubelet-root";
  static final String PROCESSES = "processes";
  static final String POD_LOGS = "pod-logs-dir";

  private final List<RunningPod> running;
  private final Layout layout;
  private final MountTable table;
  private final List<Sandbox> found;

  /** Empty if this process runs in none. */
  private final String ownPod;

  /** For each pod with a process that sandsweep can see, that process's cgroup. */
  private final Map<String, HostPath> cgroupOfAProcess = new HashMap<>();

  /** On a host thread. {@code found} is empty if the node could not be surveyed. */
  PodChecks(List<RunningPod> running, Layout layout, List<Sandbox> found) throws IOException {
    this.running = running;
    this.layout = layout;
    this.found = found;
    this.table = MountTable.read();
    this.ownPod = layout.ownerOf(new Proc(0, HostPath.of("/proc/self")).cgroups()).orElse("");
    for (int pid : Proc.numbersIn(HostPath.of("/proc"))) {
      for (HostPath cgroup : Proc.of(pid).cgroups()) {
        layout.ownerOf(List.of(cgroup)).ifPresent(id -> cgroupOfAProcess.putIfAbsent(id, cgroup));
      }
    }
  }

  Check directories() {
    Set<String> present = idsOf(sandbox -> !sandbox.roots().isEmpty());
    return compare(
        running, KUBELET_ROOT, "a directory in " + layout.home(), present, kubeletRootFix());
  }

  Check cgroups(HostPath root) {
    String seen =
        running.stream()
            .filter(pod -> cgroupOfAProcess.containsKey(pod.id()))
            .findFirst()
            .map(pod -> " Pod %s runs in %s.".formatted(pod.name(), cgroupOfAProcess.get(pod.id())))
            .orElse("");
    return compare(
        running,
        HostChecks.CGROUP_ROOT,
        "a cgroup in " + root,
        idsOf(sandbox -> !sandbox.cgroups().isEmpty()),
        "Set cgroupRoot (--cgroup-root) to the directory that holds kubepods or kubepods.slice; on cgroup v1, to the one that holds the hierarchies."
            + seen);
  }

  /** Its own pod is left out, whose processes are in sight even without the host's. */
  Check processes() {
    return compare(
        running.stream().filter(pod -> !pod.id().equals(ownPod)).toList(),
        PROCESSES,
        "a process that sandsweep can see",
        cgroupOfAProcess.keySet(),
        "Give sandsweep's pod hostPID: true. Without it, sandsweep cannot find the processes that hold a mount.");
  }

  /** Teardowns work without the logs, so their absence is only a warning. */
  Check logs() {
    String fix =
        "Set podLogsDir (--pod-logs-dir) to the kubelet's directory for pod logs. Without it, a deleted pod is shown by its UID and not by its name.";
    Check check = compare(running, POD_LOGS, "a log directory", layout.names().keySet(), fix);
    return check.hasFailed() ? Check.warning(POD_LOGS, check.detail(), fix) : check;
  }

  /** The mount table shows where a running pod's volumes really are. */
  String kubeletRootFix() {
    Set<String> ids = running.stream().map(RunningPod::id).collect(Collectors.toSet());
    Optional<HostPath> root =
        table.parentsFirst().stream()
            .flatMap(mount -> rootAbove(mount.point(), ids).stream())
            .findFirst();
    return root.map(it -> "Set kubeletRoot (--kubelet-root) to " + it + ", where pods have mounts.")
        .orElse(
            "Set kubeletRoot (--kubelet-root) to the kubelet's --root-dir. In a pod, check hostPID and hostNamespace too.");
  }

  private static Optional<HostPath> rootAbove(HostPath point, Set<String> ids) {
    for (HostPath path = point; path.isAbsolute() && !path.isRoot(); path = path.parent()) {
      if (ids.contains(path.name().toString()) && path.parent().name().toString().equals("pods")) {
        return Optional.of(path.parent().parent());
      }
    }
    return Optional.empty();
  }

  private Set<String> idsOf(Predicate<Sandbox> test) {
    return found.stream().filter(test).map(Sandbox::id).collect(Collectors.toSet());
  }

  private static Check compare(
      List<RunningPod> running, String name, String what, Set<String> present, String fix) {
    if (running.isEmpty()) {
      return Check.skipped(
          name, "no pod runs on this node, so there is nothing to check this with");
    }
    List<RunningPod> missing = running.stream().filter(it -> !present.contains(it.id())).toList();
    String detail =
        "%d of %s with %s"
            .formatted(
                running.size() - missing.size(), Text.count(running.size(), "running pod"), what);
    if (missing.isEmpty()) {
      return Check.ok(name, detail);
    }
    // A pod that has just started or ended is in the API and not on the node, or the reverse.
    return missing.size() == running.size()
        ? Check.failed(name, detail, fix)
        : Check.warning(
            name,
            detail + ", but not " + missing.get(0).name(),
            "Run doctor again, since pods come and go. If the warning stays: " + fix);
  }
}
