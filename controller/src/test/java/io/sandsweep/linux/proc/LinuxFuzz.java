package io.sandsweep.linux.proc;

import static io.sandsweep.Fuzzing.check;
import static io.sandsweep.Fuzzing.checkInert;
import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.sandsweep.Fuzzing;
import io.sandsweep.linux.mount.Location;
import io.sandsweep.linux.mount.Mount;
import io.sandsweep.linux.mount.MountInfo;
import io.sandsweep.linux.mount.MountTable;
import io.sandsweep.linux.mount.OverlayOptions;
import io.sandsweep.linux.mount.OwnershipIndex;
import io.sandsweep.util.HostPath;
import io.sandsweep.util.Text;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.Map;

public final class LinuxFuzz {
  private LinuxFuzz() {}

  public static void mountInfo(byte[] input) {
    MountTable table;
    try {
      table = new MountTable(MountInfo.parse(input)).whole();
    } catch (IOException refused) {
      return;
    }
    check(table.parentsFirst().size() == table.mounts().size(), "no mount drops out of the tree");
    new OwnershipIndex(Map.of(new Location("8:1", HostPath.of("/a")), "a")).claims(table);
    for (Mount mount : table.mounts()) {
      checkInert(mount.type(), mount.origin(), mount.point().toString());
      check(table.containing(mount.point()).isPresent(), "a mount point is in some mount");
      table.unmountOrder(mount);
    }
  }

  public static void text(byte[] input) {
    String text = Text.decode(input);
    check(Arrays.equals(Text.encode(text), input), "every byte survives");
    String shown = Text.inert(text);
    checkInert(shown);
    check(shown.chars().noneMatch(Character::isISOControl), "no control is left");
  }

  public static void hostPath(byte[] input) {
    String[] two = new String(input, ISO_8859_1).split("\0", -1);
    HostPath path = HostPath.ofOctets("/" + two[0]);
    HostPath other = HostPath.ofOctets("/" + two[two.length - 1]);
    checkInert(path.toString());
    check(path.equals(other) == path.toString().equals(other.toString()), "one text, one path");
    check(HostPath.of(Text.decode(path.bytes())).equals(path), "it survives as an argument");
    check(path.isWithin(path.parent()), "it is within its parent");
    boolean hasDot = path.names().contains(HostPath.DOT);
    if (path.isWithin(other) && !hasDot) {
      check(other.resolve(path.relativeTo(other)).equals(path), "resolve undoes relativeTo");
    }
  }

  /** The files of a process in which it chooses some of the text. */
  public static void procfs(byte[] input) throws IOException {
    if (new String(input, ISO_8859_1).contains("\0")) {
      return;
    }
    Fuzzing.file("1/status", input);
    var process = new Proc(1, Fuzzing.file("1/cgroup", input).parent());
    process.status();
    process.cgroups().forEach(cgroup -> checkInert(cgroup.toString()));
  }

  public static void unixSockets(byte[] input) {
    lines(input).stream()
        .flatMap(row -> UnixSockets.parse(row).stream())
        .forEach(bound -> checkInert(bound.getValue().toString()));
  }

  /** Both quote paths, with the mount table's escapes. The kernel never writes a NUL in one. */
  public static void swapsAndOverlays(byte[] input) {
    String text = new String(input, ISO_8859_1);
    if (text.contains("\0")) {
      return;
    }
    if (!text.contains("\\000")) {
      KernelHolds.swapFiles(lines(input));
    }
    if (!text.replace("\\134", "").contains("\\000")) {
      OverlayOptions.layersIn(text).forEach(layer -> check(layer.length() > 0, "it is not empty"));
    }
  }

  private static List<String> lines(byte[] input) {
    return List.of(new String(input, ISO_8859_1).split("\n", -1));
  }
}
