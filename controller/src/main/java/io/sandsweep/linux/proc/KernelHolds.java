package io.sandsweep.linux.proc;

import io.sandsweep.linux.mount.Location;
import io.sandsweep.linux.mount.LoopDevice;
import io.sandsweep.linux.mount.Mount;
import io.sandsweep.linux.mount.MountInfo;
import io.sandsweep.linux.mount.MountTable;
import io.sandsweep.linux.sys.Fd;
import io.sandsweep.linux.sys.SystemCallException;
import io.sandsweep.model.HolderDetail;
import io.sandsweep.model.HolderKind;
import io.sandsweep.util.HostPath;
import java.util.ArrayList;
import java.util.List;

/**
 * Files that the kernel holds by itself, with no process to show for it. It gives only their paths,
 * and asking a device for more would ask the file's server.
 */
public final class KernelHolds {

  /** {@code holder.path()} is the file's whole path, which leads into {@code mount}. */
  public record Hold(Holder holder, Mount mount) {
    public Location file() {
      return mount.locate(holder.path());
    }
  }

  private KernelHolds() {}

  static List<Hold> all(Namespaces namespaces) throws SystemCallException {
    var holds = new ArrayList<>(files(namespaces.host().table()));
    new OverlayLayers(namespaces).resolved().forEach(layer -> holds.add(layer.hold()));
    return holds;
  }

  /** Swap files, and the backing files of loop devices. */
  public static List<Hold> files(MountTable host) throws SystemCallException {
    var files = new ArrayList<>(swapFiles(Fd.linesIn(HostPath.of("/proc/swaps"))));
    LoopDevice.attached().forEach(loop -> files.add(backingFile(loop)));
    var holds = new ArrayList<Hold>();
    files.forEach(
        file -> host.containing(file.path()).ifPresent(on -> holds.add(new Hold(file, on))));
    return holds;
  }

  static List<Holder> swapFiles(List<String> swaps) {
    return swaps.stream()
        .filter(row -> row.startsWith("/"))
        .map(row -> MountInfo.unescape(row.split("[ \t]", 2)[0]))
        .map(file -> Holder.ofKernel(HolderKind.SWAP, file))
        .toList();
  }

  private static Holder backingFile(LoopDevice loop) {
    return Holder.ofKernel(HolderKind.LOOP, loop.backingFile())
        .with(new HolderDetail.OfLoop(loop.node()));
  }
}
