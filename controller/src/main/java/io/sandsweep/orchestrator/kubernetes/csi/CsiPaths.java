package io.sandsweep.orchestrator.kubernetes.csi;

import io.sandsweep.linux.mount.Mount;
import io.sandsweep.linux.mount.MountTable;
import io.sandsweep.model.Volume;
import io.sandsweep.util.HostPath;
import io.sandsweep.util.Uuids;
import java.util.Collection;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The mounts that the kubelet makes for CSI volumes outside the pods' directories. Pure. */
public final class CsiPaths {
  private static final String CSI = "/plugins/kubernetes\\.io/csi/";
  private static final Pattern STAGING = Pattern.compile(CSI + "[^/]+/[^/]+/globalmount$");

  /** A driver may make any path below staging/, and that is no pod's. */
  private static final Pattern BLOCK_BIND =
      Pattern.compile(
          CSI + "volumeDevices/(?:publish/[^/]+|(?!staging/)[^/]+/dev)/(" + Uuids.REGEX + ")");

  private static final Pattern UNIQUE_NAME = Pattern.compile("kubernetes\\.io/csi/([^/^]+)\\^(.+)");

  private CsiPaths() {}

  /** For an entry of the Node's volumesInUse. Empty for a volume of an in-tree plugin. */
  public static Optional<Volume> volumeNamed(String uniqueName) {
    Matcher name = UNIQUE_NAME.matcher(uniqueName);
    return name.matches()
        ? Optional.of(new Volume(name.group(2), name.group(1), name.group(2)))
        : Optional.empty();
  }

  /** Whether it is an entry of a CSI volume's directory in a pod's. */
  public static boolean isInPodVolume(HostPath path) {
    return isPodVolume(path.parent());
  }

  /** Whether it is a CSI volume's directory in a pod's. */
  public static boolean isPodVolume(HostPath path) {
    return path.parent().toString().endsWith("/volumes/kubernetes.io~csi");
  }

  public static boolean isStaging(HostPath point) {
    return STAGING.matcher(point.toString()).find();
  }

  public static boolean isBlockBind(HostPath point) {
    return BLOCK_BIND.matcher(point.toString()).find();
  }

  /** The binds of raw block volumes, by pod. {@code root} is the kubelet's, symlink-free. */
  public static Map<String, Collection<HostPath>> blockBinds(HostPath root, MountTable table) {
    HostPath plugins = root.resolve("plugins");
    var binds = new TreeMap<String, Collection<HostPath>>();
    for (Mount mount : table.mounts()) {
      if (mount.point().isWithin(plugins)) {
        Matcher bind = BLOCK_BIND.matcher("/" + mount.point().relativeTo(root));
        if (bind.matches()) {
          binds.computeIfAbsent(bind.group(1), pod -> new TreeSet<>()).add(mount.point());
        }
      }
    }
    return binds;
  }
}
