package io.sandsweep.e2e.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MINUTES;

import io.sandsweep.e2e.deploy.Checkout;
import io.sandsweep.e2e.deploy.Exec;
import io.sandsweep.e2e.node.Cgroups;
import io.sandsweep.e2e.node.Command;
import io.sandsweep.e2e.node.Io;
import io.sandsweep.e2e.node.Needs;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * Where a cluster cannot harm the machine. Its root is an unprivileged user outside, it sees one
 * scratch cgroup, and its network has no link to the machine's. Closing it ends all that it ran.
 */
final class Namespaces implements AutoCloseable {
  static final Path RESOURCES = Checkout.file("e2e/src/test/resources/cluster");

  /** The machine's id for the node's root. The node's other 65,535 ids follow it. */
  private static final int FIRST_ID = 100_000;

  private static final String JOIN =
      "echo 0 >\"$1/system/cgroup.procs\"; init=$2; shift 2; exec nsenter -at \"$init\" -- \"$@\"";

  private static final Map<String, String> ENVIRONMENT =
      Map.of(
          "PATH", "/opt/bin:/usr/sbin:/usr/bin:/sbin:/bin",
          "HOME", "/tmp",
          "KUBECONFIG", "/opt/etc/admin.kubeconfig",
          "LC_ALL", "C.UTF-8");

  private final Path tree;
  private final Path cgroup;
  private final Process keeper;
  private final long init;

  Namespaces() {
    Needs.root("to give a user namespace a range of ids");
    List.of("setsid", "setpriv", "unshare", "nsenter").forEach(Needs::program);
    Needs.that(Cgroups.available(), "a writable cgroup v2 of its own");
    // Not in /tmp, which may be a tmpfs: the kubelet would take every emptyDir for one in memory.
    tree = Io.get(() -> Files.createTempDirectory(Path.of("/var/tmp"), "sandsweep-cluster-"));
    cgroup = Cgroups.ownV2().orElseThrow().resolve(tree.getFileName());
    String script = RESOURCES.resolve("namespaces.sh").toString();
    // In a session of its own, the keeper outlives a SIGKILL to this JVM's whole process group.
    var builder =
        withEnvironment(List.of("setsid", "sh", script, "" + tree, "" + cgroup, "" + FIRST_ID));
    keeper = Io.get(builder.redirectErrorStream(true)::start);
    String answer = Io.get(keeper.inputReader(UTF_8)::readLine);
    if (!"ready".equals(answer)) {
      Needs.that(false, "unprivileged user namespaces (" + answer + " " + end() + ")");
    }
    init = keeper.children().flatMap(ProcessHandle::children).findFirst().orElseThrow().pid();
  }

  /** Where this machine has a path of the node's /opt, /srv, /tmp, /var/lib or /var/log. */
  Path outside(String path) {
    return Path.of(tree + path);
  }

  /** Files are copied in, because the node's users may have no way to the checkout. */
  void copy(Path source, String target) {
    Exec.run(
            "sh",
            "-ec",
            "cp -RH \"$1\" \"$2\"; chown -hR \"$3:$3\" \"$2\"",
            "sh",
            source,
            outside(target),
            FIRST_ID)
        .succeeds();
  }

  /**
   * Starts a command as root of the node. It writes to the node's file {@code output}, with two
   * suffixes. That is opened through the node's own mounts, or sandsweep would see a process that
   * holds a mount of another namespace.
   */
  Command start(List<String> command, String output) {
    return new Command(command, onNode(command), Path.of("/proc/" + init + "/root" + output));
  }

  /** Runs a command as root of the node, on this JVM's terminal, for as long as it takes. */
  void runOnTerminal(List<String> command) {
    ProcessBuilder builder = onNode(command).inheritIO();
    builder.environment().put("TERM", System.getenv().getOrDefault("TERM", "dumb"));
    Io.run(() -> builder.start().waitFor());
  }

  @Override
  public void close() {
    String complaints = end();
    if (!complaints.isEmpty() || Files.exists(tree) || Files.exists(cgroup)) {
      throw new IllegalStateException("cannot clean up after " + tree + ": " + complaints);
    }
  }

  /** Returns what the keeper has printed. */
  private String end() {
    return Io.get(
        () -> {
          keeper.getOutputStream().close();
          if (!keeper.waitFor(2, MINUTES)) {
            throw new IllegalStateException("the namespaces of " + tree + " did not end");
          }
          return keeper.inputReader(UTF_8).lines().collect(Collectors.joining("\n"));
        });
  }

  private ProcessBuilder onNode(List<String> command) {
    var words = new ArrayList<>(List.of("sh", "-ec", JOIN, "sh", "" + cgroup, "" + init));
    words.addAll(command);
    return withEnvironment(words);
  }

  private static ProcessBuilder withEnvironment(List<String> command) {
    var builder = new ProcessBuilder(command);
    builder.environment().clear();
    builder.environment().putAll(ENVIRONMENT);
    return builder;
  }
}
