package io.sandsweep.e2e.node;

import static io.sandsweep.e2e.node.Host.quote;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;

/**
 * The node's scratch cgroup root: real cgroups, made below the test's own or in one named v1
 * hierarchy, and bound into the tree.
 */
public final class Cgroups {
  public enum Layout {
    V2,
    V1,
    HYBRID
  }

  public enum Driver {
    CGROUPFS,
    SYSTEMD
  }

  private static final String MOUNT_NAMED = "mount -t cgroup -o none,name=sandsweep-test cgroup ";

  private final Host host;
  private final String scratchName;
  private final Driver driver;
  private final List<NodePath> hierarchies = new ArrayList<>();

  Cgroups(Host host, NodePath root, Layout layout, Driver driver) {
    this.host = host;
    root.mkdirs();
    this.scratchName = host.tree().path().getFileName().toString();
    this.driver = driver;
    if (layout != Layout.V1) {
      Optional<Path> own = ownV2();
      Needs.that(own.isPresent(), "a writable cgroup v2 of its own");
      attach(own.orElseThrow(), layout == Layout.V2 ? root : root.resolve("unified"));
    }
    if (layout != Layout.V2) {
      Needs.root("to mount a cgroup v1 hierarchy");
      attachNamed(root.resolve("systemd"));
      own("freezer", row -> row.contains(" - cgroup ") && row.endsWith(",freezer"))
          .ifPresent(own -> attach(own, root.resolve("freezer")));
    }
  }

  /** Whether this user may make cgroups of the default layout. */
  public static boolean available() {
    return ownV2().isPresent();
  }

  public List<NodePath> hierarchies() {
    return List.copyOf(hierarchies);
  }

  /** Makes a pod's cgroup in each hierarchy. The class is guaranteed, burstable or besteffort. */
  List<NodePath> makePod(String id, String qos) {
    boolean guaranteed = qos.equals("guaranteed");
    String slice = guaranteed ? "kubepods" : "kubepods-" + qos;
    String path =
        switch (driver) {
          case CGROUPFS -> "kubepods/" + (guaranteed ? "" : qos + "/") + "pod" + id;
          case SYSTEMD ->
              "kubepods.slice/%s%s-pod%s.slice"
                  .formatted(guaranteed ? "" : slice + ".slice/", slice, id.replace('-', '_'));
        };
    return hierarchies.stream().map(hierarchy -> hierarchy.resolve(path).mkdirs()).toList();
  }

  String containerName(String id) {
    return driver == Driver.SYSTEMD ? "cri-containerd-" + id + ".scope" : id;
  }

  private void attach(Path own, NodePath target) {
    Path scratch = own.resolve(scratchName);
    host.undoWith(removal(scratch));
    Io.run(() -> Files.createDirectory(scratch));
    // A bind starts with the flags of its source, which is read-only on the node.
    host.sh(
        "mount --bind \"$1\" \"$2\"; mount -o remount,bind,rw \"$2\"", scratch, target.mkdirs());
    hierarchies.add(target);
  }

  private void attachNamed(NodePath target) {
    NodePath whole = host.tree().resolve(".named").mkdirs();
    String mount = MOUNT_NAMED + quote(whole);
    Result mounted = host.start(Map.of(), "sh", "-c", mount).await();
    Needs.that(mounted.exitCode() == 0, "a kernel with cgroup v1 (" + mounted.err().strip() + ")");
    NodePath scratch = whole.resolve(scratchName);
    host.undoWith("unshare --mount sh -c " + quote(mount + " && " + removal(scratch.path())));
    hierarchies.add(target.bind(scratch.mkdirs()));
    whole.unmount();
  }

  /** A cgroup can stay busy for a moment after its last task has gone. */
  private static String removal(Path cgroup) {
    String remove = "find " + quote(cgroup) + " -depth -type d -delete";
    return "for try in $(seq 50); do %s 2>/dev/null && break; sleep 0.1; done; [ ! -d %s ] || %1$s"
        .formatted(remove, quote(cgroup));
  }

  /** The directory of this JVM's v2 cgroup, if it may make cgroups there. */
  public static Optional<Path> ownV2() {
    return own("", row -> row.contains(" - cgroup2 "));
  }

  /** The directory of this JVM's cgroup in one hierarchy, if it may make cgroups there. */
  private static Optional<Path> own(String controller, Predicate<String> isHierarchy) {
    Optional<Path> cgroup =
        lines("/proc/self/cgroup").stream()
            .map(line -> line.split(":", 3))
            .filter(fields -> fields[1].equals(controller))
            .map(fields -> Path.of(fields[2]))
            .findFirst();
    return cgroup.flatMap(
        path ->
            lines("/proc/self/mountinfo").stream()
                .filter(isHierarchy)
                .map(row -> row.split(" ", 6))
                .filter(fields -> path.startsWith(fields[3]))
                .map(fields -> Path.of(fields[4]).resolve(Path.of(fields[3]).relativize(path)))
                .filter(directory -> Files.isWritable(directory.resolve("cgroup.procs")))
                .findFirst());
  }

  private static List<String> lines(String file) {
    return Io.get(() -> Files.readAllLines(Path.of(file)));
  }
}
