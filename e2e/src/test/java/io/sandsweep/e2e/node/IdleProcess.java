package io.sandsweep.e2e.node;

import java.util.ArrayList;
import java.util.List;

/**
 * Stands in for a shim or an executor. It has that program's name and arguments, waits for ever,
 * and reaps no child.
 *
 * @param child 0 if it has none
 */
public record IdleProcess(Host host, int pid, int child) {
  /** A copy of cat waits on a FIFO, and never comes to its other arguments. */
  private static final String START =
      """
      program=$1 directory=$2 withChild=$3; shift 3
      [ -e "$program" ] || { cp /bin/cat "$program"; mkfifo "$program.fifo"; }
      cd "$directory"
      (
        if $withChild; then (cd /; exec sleep 600) & echo $!; else echo 0; fi
        exec "$program" "$program.fifo" -- "$@"
      ) 2>&1 &
      until [ "$(readlink /proc/$!/exe)" = "$program" ]; do kill -0 $!; sleep 0.01; done
      echo $!
      """;

  public static IdleProcess alone(
      TestNode node, String name, NodePath directory, Object... arguments) {
    return start(node, name, directory, false, arguments);
  }

  public static IdleProcess withChild(
      TestNode node, String name, NodePath directory, Object... arguments) {
    return start(node, name, directory, true, arguments);
  }

  private static IdleProcess start(
      TestNode node, String name, NodePath directory, boolean withChild, Object... arguments) {
    var words =
        new ArrayList<Object>(
            List.of(node.path("bin").mkdirs().resolve(name), directory.mkdirs(), withChild));
    words.addAll(List.of(arguments));
    List<Integer> pids =
        node.host().sh(START, words.toArray()).lines().map(Integer::valueOf).toList();
    return new IdleProcess(node.host(), pids.get(1), pids.get(0));
  }

  public IdleProcess withChildIn(TestPod pod) {
    pod.containerCgroups().forEach(it -> host.sh("echo $1 >\"$2/cgroup.procs\"", child, it));
    return this;
  }

  /** The kernel's letter; X if it has gone. */
  public String state() {
    return host.sh("sed -n 's/^State:.\\(.\\).*/\\1/p' /proc/$1/status 2>/dev/null || echo X", pid)
        .strip();
  }
}
