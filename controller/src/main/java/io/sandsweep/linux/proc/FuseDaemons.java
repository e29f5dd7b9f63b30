package io.sandsweep.linux.proc;

import io.sandsweep.util.HostPath;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Finds the processes that serve FUSE filesystems. Only advice rests on this, and no guard. */
public final class FuseDaemons {
  /** A daemon opens its device when it starts, so the descriptor has a low number. */
  private static final int DESCRIPTORS_READ = 64;

  private static final HostPath FUSE_DEVICE = HostPath.of("/dev/fuse");
  private static final String CONNECTION = "fuse_connection:";

  /** {@code devices} are its filesystems', as "major:minor". None before Linux 6.16. */
  public record Daemon(Set<String> devices) {}

  private FuseDaemons() {}

  public static List<Daemon> among(List<Integer> pids) throws IOException {
    return AbandonableReads.each(
            pids.stream().map(Proc::of).toList(), Proc::readKey, FuseDaemons::of)
        .values()
        .stream()
        .flatMap(Optional::stream)
        .toList();
  }

  /** The reads can block. */
  static Optional<Daemon> of(Proc process) {
    int[] descriptors =
        IntStream.range(0, DESCRIPTORS_READ)
            .filter(number -> process.link("fd/" + number).equals(Optional.of(FUSE_DEVICE)))
            .toArray();
    Set<String> devices =
        IntStream.of(descriptors)
            .boxed()
            .flatMap(number -> process.lines("fdinfo/" + number).stream())
            .filter(line -> line.startsWith(CONNECTION))
            .map(line -> Long.parseLong(line.substring(CONNECTION.length()).strip()))
            .map(device -> (device >> 20) + ":" + (device & 0xfffff))
            .collect(Collectors.toSet());
    return descriptors.length == 0 ? Optional.empty() : Optional.of(new Daemon(devices));
  }
}
