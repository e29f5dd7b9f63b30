package io.sandsweep.e2e.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.sandsweep.e2e.node.Result;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/**
 * All that the scenarios need of a one-node cluster. It starts with the {@link Images} imported and
 * the {@link Disk}s' driver running, and without sandsweep.
 */
public interface ClusterNode extends AutoCloseable {
  /** Runs a command as root of the node, where {@code kubectl} has an admin's credentials. */
  Result run(List<String> command);

  /** Runs {@code helm upgrade --install} on a chart of this machine's. */
  Result installChart(Path chart, List<String> options);

  /** A Unix socket on this machine that serves the API to an admin, in plain HTTP. */
  Path apiSocket();

  /** Where the kubelet looks for the manifests of static pods. */
  String staticPodDirectory();

  @Override
  void close();

  default Result run(Object... command) {
    return run(Stream.of(command).map(String::valueOf).toList());
  }

  /** Runs a command that must succeed, and returns what it printed. */
  default String exec(Object... command) {
    Result result = run(command);
    assertThat(result.exitCode()).as("the exit code of %s", result).isZero();
    return result.out().strip();
  }

  /** Runs a shell script, whose arguments are $1, $2 and so on. */
  default String sh(String script, Object... arguments) {
    return exec(
        Stream.concat(Stream.of("sh", "-ec", script, "sh"), Stream.of(arguments)).toArray());
  }

  default NodeFile file(String path) {
    return new NodeFile(this, path);
  }
}
