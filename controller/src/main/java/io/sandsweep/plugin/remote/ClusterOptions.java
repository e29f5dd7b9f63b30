package io.sandsweep.plugin.remote;

import io.sandsweep.orchestrator.kubernetes.api.OperatorConnection;
import io.sandsweep.util.console.Exit;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options of every command of {@code kubectl sandsweep}. */
public final class ClusterOptions {
  private static final int MOST_PARALLEL = 256;

  @Option(
      names = {"-n", "--namespace"},
      paramLabel = "NAME",
      description = "Of the pod or claim. Default: the context's, or all for a command that lists.")
  @Nullable String namespace;

  @Option(names = "--context", paramLabel = "NAME", description = "Default: the current one.")
  @Nullable String context;

  @Option(
      names = "--kubeconfig",
      paramLabel = "FILE",
      description = "Default: $KUBECONFIG, then ~/.kube/config.")
  @Nullable String kubeconfig;

  @Option(
      names = {"-l", "--selector"},
      paramLabel = "LABELS",
      description = "Where it would ask every node, only those with these labels.")
  String selector = "";

  @Option(
      names = "--agent-namespace",
      paramLabel = "NAME",
      description = "Where sandsweep is installed. Default: wherever its pods are found.")
  @Nullable String agentNamespace;

  @Option(
      names = "--parallel",
      paramLabel = "N",
      description = "How many nodes are asked at once. Default: 64.")
  int parallel = 64;

  @Option(
      names = "--request-timeout",
      paramLabel = "DURATION",
      description = "How long each node, and the API, may take. Default: 30s.")
  Duration timeout = Duration.ofSeconds(30);

  /** Makes no request yet. */
  public Cluster connect() throws IOException {
    if (parallel < 1 || parallel > MOST_PARALLEL) {
      throw new Exit.Failure(Exit.USAGE, "--parallel must be from 1 to " + MOST_PARALLEL);
    }
    if (timeout.isZero()) {
      throw new Exit.Failure(Exit.USAGE, "--request-timeout must be longer than 0s");
    }
    Path file = kubeconfig == null || kubeconfig.isEmpty() ? null : Path.of(kubeconfig);
    return new Cluster(OperatorConnection.of(file, context), this);
  }

  /** What {@code -n} says, if it was given. */
  public Optional<String> namespace() {
    return Optional.ofNullable(namespace);
  }

  /** Empty for every node. */
  public String selector() {
    return selector;
  }

  /** A kubectl command to suggest, for a shell. It goes to the same cluster as this one did. */
  public String kubectl(String... words) {
    var line = new StringBuilder("kubectl");
    for (String word : words) {
      line.append(' ').append(quoted(word));
    }
    append(line, "--kubeconfig", kubeconfig);
    append(line, "--context", context);
    append(line, "--agent-namespace", words[0].equals("sandsweep") ? agentNamespace : null);
    return line.toString();
  }

  private static void append(StringBuilder line, String option, @Nullable String value) {
    if (value != null) {
      line.append(' ').append(option).append(' ').append(quoted(value));
    }
  }

  private static String quoted(String word) {
    return word.matches("[A-Za-z0-9_@%+=:,./-]+") ? word : "'" + word.replace("'", "'\\''") + "'";
  }
}
