package io.sandsweep.linux.proc;

import io.sandsweep.linux.mount.Mount;
import io.sandsweep.linux.mount.MountTable;
import io.sandsweep.linux.sys.Fd;
import io.sandsweep.util.HostPath;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Tells which block devices have gone, as after a detach or a lost iSCSI session. It reads sysfs
 * alone, and each device once. Where sysfs shows no block devices, none has gone.
 */
public final class VanishedDevices {
  private static final HostPath BY_NUMBER = HostPath.of("/sys/dev/block");
  private static final HostPath BY_NAME = StackedDevices.BY_NAME;

  /** The kernel's own names. Any other may be a symlink, or just a label for a tmpfs. */
  private static final Pattern DISK =
      Pattern.compile("(?:/dev)?/((?:sd|x?vd)[a-z]+\\d*|(?:nvme\\d+n|rbd|dm-)\\d+(?:p\\d+)?)");

  /** Other maps, such as an error target, are not built on a device. */
  private static final Pattern NEEDS_A_DEVICE = Pattern.compile("(?:mpath|CRYPT|LVM|part\\d+)-.*");

  private static final int MOST_LAYERS = 8;

  private final boolean canBeSeen = Fd.exists(BY_NUMBER) && Fd.exists(BY_NAME);
  private final Map<HostPath, Boolean> gone = new HashMap<>();

  /** Whether the device of this filesystem, or the device that this binds, has gone. */
  public boolean isUnder(Mount mount) {
    String number = mount.source().device();
    if (!number.startsWith("0:")) {
      return isGone(BY_NUMBER.resolve(number));
    }
    // btrfs has a number of its own, so only its source tells the device.
    Matcher disk =
        DISK.matcher(
            mount.type().equals("devtmpfs") ? mount.source().path().toString() : mount.origin());
    return disk.matches() && isGone(BY_NAME.resolve(disk.group(1)));
  }

  /** The nodes of the maps that have no device left, and that no mount or other map uses. */
  public List<HostPath> unusedMaps(MountTable table) {
    var nodes = new ArrayList<HostPath>();
    for (HostPath name : StackedDevices.namesIn(BY_NAME)) {
      HostPath map = BY_NAME.resolve(name);
      if (name.startsWith("dm-")
          && isGone(map)
          && StackedDevices.namesIn(map.resolve("holders")).isEmpty()) {
        List<String> number = Fd.linesIn(map.resolve("dev"));
        if (table.mounts().stream().noneMatch(it -> number.contains(it.source().device()))) {
          nodes.add(StackedDevices.nodeOf(name));
        }
      }
    }
    return nodes;
  }

  private boolean isGone(HostPath device) {
    return canBeSeen && gone.computeIfAbsent(device, it -> isGone(it, 0));
  }

  /** A map has gone with the last of its devices. Its links to them dangle, or are removed. */
  private static boolean isGone(HostPath device, int depth) {
    if (!Fd.exists(device)) {
      return true;
    }
    HostPath slaves = device.resolve("slaves");
    return depth < MOST_LAYERS
        && Fd.linesIn(device.resolve("dm/uuid")).stream()
            .anyMatch(NEEDS_A_DEVICE.asMatchPredicate())
        && StackedDevices.namesIn(slaves).stream()
            .allMatch(it -> isGone(slaves.resolve(it), depth + 1));
  }
}
