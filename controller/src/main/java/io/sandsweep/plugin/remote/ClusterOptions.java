package io.sandsweep.plugin.remote;

import static java.util.stream.Collectors.joining;

import io.sandsweep.plugin.api.Api;
import io.sandsweep.plugin.api.Kubectl;
import io.sandsweep.util.console.Exit;
import io.sandsweep.util.console.OptionValues;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The options of every command of {@code kubectl sandsweep}. */
public final class ClusterOptions {
  private static final int MOST_PARALLEL = 256;

  @Option(
      names = {"-n", "--namespace"},
      paramLabel = "NAME",
      description =
          "The namespace of the pod or claim. By default it is the context's, and a list has every namespace.")
  @Nullable String namespace;

  @Option(
      names = {"-A", "--all-namespaces"},
      description = "List every namespace, which is the default.")
  boolean allNamespaces;

  @Option(
      names = "--context",
      paramLabel = "NAME",
      description =
          "The kubeconfig's context to use. kubectl's other global flags work too, such as --as.")
  @Nullable String context;

  @Option(
      names = "--kubeconfig",
      paramLabel = "FILE",
      description = "The kubeconfig to use. By default it is the one that kubectl uses.")
  @Nullable String kubeconfig;

  @Option(
      names = {"-l", "--selector"},
      paramLabel = "LABELS",
      description = "Instead of every node, ask only the nodes with these labels.")
  String selector = "";

  @Option(
      names = "--agent-namespace",
      paramLabel = "NAME",
      description =
          "The namespace that sandsweep is installed in. By default, every namespace is searched.")
  @Nullable String agentNamespace;

  @Option(
      names = "--parallel",
      paramLabel = "N",
      description = "How many nodes are asked at once. Default: 64.")
  int parallel = 64;

  @Option(
      names = "--request-timeout",
      paramLabel = "DURATION",
      converter = RequestTimeout.class,
      description =
          "How long to wait for each node, and for each request to the API. Default: 30s, or 1m for status.")
  Duration timeout = Duration.ofSeconds(30);

  @Mixin KubectlFlags kubectlFlags = new KubectlFlags();

  /** As in kubectl, a bare number is seconds, and zero is no limit. */
  static final class RequestTimeout implements ITypeConverter<Duration> {
    @Override
    public Duration convert(String text) {
      Duration given = OptionValues.duration(text.matches("\\d+") ? text + "s" : text);
      return given.isZero() ? Duration.ofDays(365) : given;
    }
  }

  public Cluster connect() throws IOException {
    if (parallel < 1 || parallel > MOST_PARALLEL) {
      throw new Exit.Failure(Exit.USAGE, "--parallel must be from 1 to " + MOST_PARALLEL);
    }
    var flags = new ArrayList<>(kubectlFlags.given());
    Optional.ofNullable(kubeconfig)
        .filter(file -> !file.isEmpty())
        .ifPresent(file -> flags.add("--kubeconfig=" + file));
    Optional.ofNullable(context).ifPresent(name -> flags.add("--context=" + name));
    return new Cluster(Api.connect(new Kubectl(flags), timeout), this);
  }

  /** The one namespace that a list is narrowed to, if there is one. */
  public Optional<String> namespace() {
    return Optional.ofNullable(namespace).filter(given -> !allNamespaces);
  }

  /** Empty for every node. */
  public String selector() {
    return selector;
  }

  /** A kubectl command to suggest, for a shell. It goes to the same cluster as this one did. */
  public String kubectl(String... words) {
    var line = new ArrayList<>(List.of("kubectl"));
    line.addAll(List.of(words));
    append(line, "--kubeconfig", kubeconfig);
    append(line, "--context", context);
    append(line, "--agent-namespace", words[0].equals("sandsweep") ? agentNamespace : null);
    line.addAll(kubectlFlags.withoutSecrets());
    return line.stream().map(ClusterOptions::quoted).collect(joining(" "));
  }

  private static void append(List<String> line, String option, @Nullable String value) {
    if (value != null) {
      line.addAll(List.of(option, value));
    }
  }

  private static String quoted(String word) {
    return word.matches("[A-Za-z0-9_@%+=:,./-]+") ? word : "'" + word.replace("'", "'\\''") + "'";
  }
}
