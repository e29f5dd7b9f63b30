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
import java.util.stream.IntStream;

/** Finds out which holders provide a {@link StorageService}. Each process is read once. */
public final class StorageServices {
  private static final int MOST_PROCESSES = 100;

  /** A daemon opens its device when it starts, so the descriptor has a low number. */
  private static final int DESCRIPTORS_READ = 64;

  private static final int MOST_MOUNT_POINTS = 20;
  private static final HostPath FUSE_DEVICE = HostPath.of("/dev/fuse");

  private final MountTable host;
  private final Map<Integer, Optional<StorageService>> known = new HashMap<>();

  public StorageServices(MountTable host) {
    this.host = host;
  }

  public List<Holder> identify(List<Holder> holders) throws IOException {
    var identified = new ArrayList<Holder>();
    for (Holder holder : holders) {
      int pid = holder.pid();
      if (pid != 0 && !known.containsKey(pid) && known.size() < MOST_PROCESSES) {
        // Reading a command line waits for the process's memory, which a hung mount can lock.
        known.put(
            pid,
            AbandonableReads.one("command line of " + pid, key -> serviceOf(Proc.of(pid)))
                .flatMap(it -> it));
      }
      identified.add(
          known.getOrDefault(pid, Optional.empty()).map(holder::providing).orElse(holder));
    }
    return List.copyOf(identified);
  }

  private Optional<StorageService> serviceOf(Proc process) {
    List<String> arguments = process.arguments();
    if (IntStream.range(0, DESCRIPTORS_READ)
        .anyMatch(number -> process.link("fd/" + number).equals(Optional.of(FUSE_DEVICE)))) {
      return Optional.of(new StorageService.FuseDaemon(fuseMountsNamedIn(arguments)));
    }
    return arguments.stream().anyMatch(word -> word.contains("csi") && word.endsWith(".sock"))
        ? Optional.of(new StorageService.CsiPlugin())
        : Optional.empty();
  }

  /**
   * The kernel does not say which connection a descriptor has, but a daemon is told where to mount.
   */
  private List<HostPath> fuseMountsNamedIn(List<String> arguments) {
    Set<String> devices =
        arguments.stream()
            .filter(word -> word.startsWith("/"))
            .flatMap(word -> host.at(HostPath.ofOctets(word)).stream())
            .filter(Mount::isFuse)
            .map(mount -> mount.source().device())
            .collect(Collectors.toSet());
    return host.mounts().stream()
        .filter(mount -> devices.contains(mount.source().device()))
        .map(Mount::point)
        .limit(MOST_MOUNT_POINTS)
        .toList();
  }
}
