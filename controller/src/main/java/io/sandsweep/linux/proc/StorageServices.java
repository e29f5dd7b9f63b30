package io.sandsweep.linux.proc;

import io.sandsweep.linux.mount.Mount;
import io.sandsweep.linux.mount.MountTable;
import io.sandsweep.util.HostPath;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** Finds out which holders provide a {@link StorageService}. Each process is read once. */
public final class StorageServices {
  private static final int MOST_PROCESSES = 100;

  private static final int MOST_MOUNT_POINTS = 20;

  private final MountTable host;
  private final Map<Integer, Optional<StorageService>> known = new HashMap<>();

  public StorageServices(MountTable host) {
    this.host = host;
  }

  public List<Holder> identify(List<Holder> holders) {
    var identified = new ArrayList<Holder>();
    for (Holder holder : holders) {
      int pid = holder.pid();
      if (pid != 0 && known.size() < MOST_PROCESSES) {
        known.computeIfAbsent(pid, this::read);
      }
      identified.add(
          known.getOrDefault(pid, Optional.empty()).map(holder::providing).orElse(holder));
    }
    return List.copyOf(identified);
  }

  /** Reading a command line waits for the process's memory, which a hung mount can lock. */
  private Optional<StorageService> read(int pid) {
    try {
      return AbandonableReads.one("command line of " + pid, key -> serviceOf(Proc.of(pid)))
          .flatMap(it -> it);
    } catch (IOException tooManyBlocked) {
      return Optional.empty();
    }
  }

  private Optional<StorageService> serviceOf(Proc process) {
    List<String> arguments = process.arguments();
    Optional<FuseDaemons.Daemon> daemon = FuseDaemons.of(process);
    if (daemon.isPresent()) {
      Set<String> devices = daemon.get().devices();
      return Optional.of(
          new StorageService.FuseDaemon(
              mountsOf(devices.isEmpty() ? fuseDevicesNamedIn(arguments) : devices)));
    }
    return arguments.stream().anyMatch(word -> word.contains("csi") && word.endsWith(".sock"))
        ? Optional.of(new StorageService.CsiPlugin())
        : Optional.empty();
  }

  /** An older kernel does not say what a daemon serves, but a daemon is told where to mount. */
  private Set<String> fuseDevicesNamedIn(List<String> arguments) {
    return arguments.stream()
        .filter(word -> word.startsWith("/"))
        .flatMap(word -> host.at(HostPath.ofOctets(word)).stream())
        .filter(Mount::isFuse)
        .map(mount -> mount.source().device())
        .collect(Collectors.toSet());
  }

  private List<HostPath> mountsOf(Set<String> devices) {
    return host.mounts().stream()
        .filter(mount -> devices.contains(mount.source().device()))
        .map(Mount::point)
        .limit(MOST_MOUNT_POINTS)
        .toList();
  }
}
