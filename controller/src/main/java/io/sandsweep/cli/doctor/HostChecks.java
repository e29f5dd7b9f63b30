package io.sandsweep.cli.doctor;

import io.sandsweep.linux.cgroup.Cgroup;
import io.sandsweep.linux.proc.Capability;
import io.sandsweep.linux.sys.Directory;
import io.sandsweep.linux.sys.Fd;
import io.sandsweep.linux.sys.KernelVersion;
import io.sandsweep.linux.sys.SystemCallException;
import io.sandsweep.model.doctor.Check;
import io.sandsweep.store.ControllerRetention;
import io.sandsweep.store.DamagedFileException;
import io.sandsweep.store.KeepFiles;
import io.sandsweep.store.NewerFormatException;
import io.sandsweep.store.Notes;
import io.sandsweep.store.Remembered;
import io.sandsweep.util.HostPath;
import io.sandsweep.util.Text;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;

/** The checks that need no orchestrator. Those that take a path run on a host thread. */
final class HostChecks {
  static final String CGROUP_ROOT = "cgroup-root";
  static final String SET_CGROUP_ROOT =
      "Set cgroupRoot (--cgroup-root) to the cgroup tree that holds the workloads, usually /sys/fs/cgroup.";

  private static final String STATE = "state-dir";
  private static final String SET_STATE =
      "Set stateDir (--state-dir) to a writable directory that survives a restart.";

  private HostChecks() {}

  static Check kernel(String release) {
    return KernelVersion.OLDEST.isNewerThan(release)
        ? Check.failed(
            "kernel",
            "Linux " + release,
            "Run sandsweep on Linux " + KernelVersion.OLDEST + " or later.")
        : Check.ok("kernel", "Linux " + release);
  }

  static Check privileges(boolean joinsNamespace) {
    List<Capability> needed =
        List.of(Capability.values()).stream()
            .filter(it -> joinsNamespace || it != Capability.SYS_CHROOT)
            .toList();
    String missing =
        needed.stream()
            .filter(it -> !it.isHeld())
            .map(it -> "CAP_" + it + " to " + it.purpose())
            .collect(Collectors.joining(", "));
    return missing.isEmpty()
        ? Check.ok(
            "privileges", needed.stream().map(it -> "CAP_" + it).collect(Collectors.joining(", ")))
        : Check.failed(
            "privileges",
            "sandsweep lacks " + missing,
            "Run sandsweep as root. In a pod, set securityContext.privileged: true.");
  }

  static Check cgroupHierarchies(HostPath root) {
    try {
      int found = Cgroup.hierarchies(root).size();
      return found == 0
          ? Check.failed(CGROUP_ROOT, "there is no cgroup hierarchy at " + root, SET_CGROUP_ROOT)
          : Check.ok(
              CGROUP_ROOT, root + " has " + (found == 1 ? "a hierarchy" : found + " hierarchies"));
    } catch (SystemCallException failure) {
      return Check.failed(CGROUP_ROOT, failure.getMessage(), SET_CGROUP_ROOT);
    }
  }

  static Check stateDirectory(HostPath path, HostPath home) {
    try (Directory state = Directory.at(nearestExisting(path))) {
      if (!Files.isWritable(Path.of(state.magicLink().toString()))) {
        return Check.failed(
            STATE,
            state.path()
                + " is read-only, and sandsweep changes nothing unless it can write its journal",
            SET_STATE);
      }
      if (!state.path().equals(path)) {
        return Check.skipped(STATE, path + " does not exist yet, and the agent will create it");
      }
      if (!state.status().isOursAlone()) {
        return Check.failed(
            STATE,
            path + " belongs to another user, or other users can write to it",
            "On the node, make root its owner and set its mode to 700.");
      }
      List<Remembered> remembered = Remembered.read(state);
      Notes.read(state, new KeepFiles(home));
      ControllerRetention.read(state);
      if (remembered.contains(Remembered.LOST)) {
        return Check.warning(
            STATE, Remembered.LOST_WARNING, "Check the disk. The agent will replace the file.");
      }
      int used = state.filesystem().percentUsed();
      return used >= 100
          ? Check.warning(
              STATE,
              "the disk of " + path + " is full",
              "Free some space. sandsweep changes nothing unless it can write its journal.")
          : Check.ok(STATE, path + " has " + Text.count(remembered.size(), "record"));
    } catch (NewerFormatException newer) {
      return Check.failed(
          STATE,
          newer.getMessage(),
          "Upgrade to that newer release again. Until then, the agent only observes.");
    } catch (DamagedFileException damaged) {
      return Check.failed(
          STATE,
          damaged.getMessage(),
          "Until you do, sandsweep changes nothing on this node. Check the disk too.");
    } catch (IOException failure) {
      return Check.failed(STATE, failure.getMessage(), SET_STATE);
    }
  }

  private static HostPath nearestExisting(HostPath path) {
    return path.isRoot() || Fd.exists(path) ? path : nearestExisting(path.parent());
  }
}
