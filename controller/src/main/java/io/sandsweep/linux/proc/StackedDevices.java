package io.sandsweep.linux.proc;

import io.sandsweep.linux.mount.LoopDevice;
import io.sandsweep.linux.mount.Mount;
import io.sandsweep.linux.sys.Directory;
import io.sandsweep.linux.sys.Fd;
import io.sandsweep.linux.sys.SystemCallException;
import io.sandsweep.model.HolderDetail;
import io.sandsweep.model.HolderKind;
import io.sandsweep.util.HostPath;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Finds the devices that are built on a volume's block device. It reads sysfs alone. */
public final class StackedDevices {
  static final HostPath BY_NAME = HostPath.of("/sys/class/block");
  private static final HostPath DEV = HostPath.of("/dev");

  private StackedDevices() {}

  /** For the mount of a filesystem, or the bind of a device's node. */
  public static List<Holder> on(Mount mount) throws SystemCallException {
    Optional<HostPath> name = nameOf(mount);
    if (name.isEmpty()) {
      return List.of();
    }
    var found = new ArrayList<Holder>();
    HostPath device = BY_NAME.resolve(name.get());
    for (HostPath whole : withPartitions(device)) {
      for (HostPath upper : namesIn(whole.resolve("holders"))) {
        found.add(Holder.ofKernel(HolderKind.DEVICE, nodeOf(upper)));
      }
    }
    for (LoopDevice loop : LoopDevice.attached()) {
      if (loop.backingFile().equals(DEV.resolve(name.get()))) {
        found.add(
            Holder.ofKernel(HolderKind.LOOP, loop.backingFile())
                .with(new HolderDetail.OfLoop(loop.node())));
      }
    }
    return found;
  }

  /** The device-mapper device that a former mount was of, if it is still set up. */
  public static Optional<Holder> mappingOf(Mount former) {
    return nameOf(former)
        .map(StackedDevices::nodeOf)
        .filter(
            node -> node.isWithin(DEV.resolve("mapper")) && node.toString().equals(former.origin()))
        .map(node -> Holder.ofKernel(HolderKind.DEVICE, node));
  }

  private static Optional<HostPath> nameOf(Mount mount) {
    if (mount.type().equals("devtmpfs")) {
      return Optional.of(mount.source().path()).filter(path -> !path.isRoot()).map(HostPath::name);
    }
    try {
      return Optional.of(
          Fd.readLink(HostPath.of("/sys/dev/block/" + mount.source().device())).name());
    } catch (SystemCallException noBlockDevice) {
      return Optional.empty();
    }
  }

  private static List<HostPath> withPartitions(HostPath device) {
    return Stream.concat(
            Stream.of(device),
            namesIn(device).stream()
                .filter(name -> name.toString().startsWith(device.name().toString()))
                .map(device::resolve))
        .toList();
  }

  static HostPath nodeOf(HostPath name) {
    return Fd.linesIn(BY_NAME.resolve(name).resolve("dm/name")).stream()
        .findFirst()
        .map(mapping -> HostPath.of("/dev/mapper/" + mapping))
        .orElse(DEV.resolve(name));
  }

  static List<HostPath> namesIn(HostPath directory) {
    try (Directory listing = Directory.at(directory)) {
      return listing.list().stream().map(Directory.Entry::name).sorted().toList();
    } catch (SystemCallException removed) {
      return List.of();
    }
  }
}
