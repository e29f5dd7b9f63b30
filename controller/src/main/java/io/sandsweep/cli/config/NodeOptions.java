package io.sandsweep.cli.config;

import static java.util.Objects.requireNonNullElse;

import io.sandsweep.model.Mode;
import io.sandsweep.orchestrator.OrchestratorOptions;
import io.sandsweep.orchestrator.kubernetes.KubernetesOptions;
import io.sandsweep.orchestrator.mesos.MesosOptions;
import io.sandsweep.orchestrator.nomad.NomadOptions;
import io.sandsweep.reconcile.Settings;
import io.sandsweep.reconcile.plan.Allowance;
import io.sandsweep.reconcile.plan.Policy;
import io.sandsweep.report.Logging;
import io.sandsweep.store.ControllerOptions;
import io.sandsweep.util.HostPath;
import io.sandsweep.util.console.Exit;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/**
 * The options that every command on a node accepts. Each is also a variable and a key in the config
 * file.
 */
public final class NodeOptions {
  @Spec(Spec.Target.SELF)
  CommandSpec spec;

  @Spec(Spec.Target.MIXEE)
  CommandSpec command;

  @Option(
      names = "--config",
      paramLabel = "FILE",
      description =
          "A YAML file whose keys are the options below, such as stuck-after. Each option is also a variable, such as SANDSWEEP_STUCK_AFTER. A flag overrides a variable, and a variable overrides the file.")
  @Nullable Path config;

  @Option(
      names = "--orchestrator",
      paramLabel = "NAME",
      description =
          "What runs the workloads on this node: kubernetes, nomad or mesos. Default: kubernetes. A command on a node where the agent was run for Nomad or Mesos uses that agent's options.")
  public String orchestrator = "kubernetes";

  @Option(
      names = "--node-name",
      paramLabel = "NAME",
      description = "The name of this node in the API. Default: $NODE_NAME, or else the host name.")
  public @Nullable String nodeName;

  @Option(
      names = "--cgroup-root",
      paramLabel = "DIR",
      description =
          "Where the workloads' cgroups are: a directory in the cgroup v2 tree, or the directory that holds the cgroup v1 hierarchies. Default: /sys/fs/cgroup.")
  public HostPath cgroupRoot = HostPath.of("/sys/fs/cgroup");

  @Option(
      names = "--state-dir",
      paramLabel = "DIR",
      converter = Converters.AbsolutePath.class,
      description =
          "Where sandsweep keeps its journal, its timers and its lock. Default: /var/lib/sandsweep.")
  public HostPath stateDir = HostPath.of("/var/lib/sandsweep");

  @Option(
      names = "--host-namespace",
      paramLabel = "FILE|auto",
      description =
          "The mount namespace in which to look up the node's paths. With auto, sandsweep uses the kubelet's. Default: the one that sandsweep runs in.")
  public @Nullable HostPath hostNamespace;

  @Option(
      names = "--mode",
      paramLabel = "clean|observe",
      description =
          "In clean mode, sandsweep finishes stuck teardowns. In observe mode, it only reports them and changes nothing. Default: clean.")
  public Mode mode = Mode.CLEAN;

  @Option(
      names = "--grace",
      paramLabel = "DURATION",
      description =
          "How long the kubelet, or the Nomad or Mesos agent, gets to finish a teardown before sandsweep unmounts anything. Default: 3m, or 10s for the clean command.")
  public @Nullable Duration grace;

  @Option(
      names = "--retention",
      paramLabel = "DURATION",
      description =
          "How long to keep a pod's directory after the pod has left the API. Default: 1h. For Nomad it is 24h, and for Mesos the agent's gc_delay.")
  public @Nullable Duration retention;

  @Option(
      names = "--stuck-after",
      paramLabel = "DURATION",
      description = "How long a teardown may take before it is reported as stuck. Default: 1m.")
  Duration stuckAfter = Duration.ofMinutes(1);

  @Option(
      names = "--resync",
      paramLabel = "DURATION",
      description =
          "How often the agent checks everything on the node, in case it has missed a change. Default: 1m.")
  Duration resync = Duration.ofMinutes(1);

  @Option(
      names = "--start-jitter",
      paramLabel = "DURATION",
      description =
          "The agent waits a random time, up to this long, before its first request to the API. Default: 0s.")
  public Duration startJitter = Duration.ZERO;

  @Option(
      names = "--disk-pressure",
      paramLabel = "PERCENT",
      converter = Converters.Percentage.class,
      description =
          "When the disk is at least this full, remove the oldest leftover directories before their retention is over. Default: off.")
  public OptionalInt diskPressure = OptionalInt.empty();

  @Option(
      names = "--allow",
      paramLabel = "lazy|force|kill|unpublish",
      split = ",",
      description =
          "The risky steps that sandsweep may take when an ordinary teardown fails, separated by commas. They can lose data or end processes. Default: none.")
  List<Allowance.Means> allow = List.of();

  @Option(
      names = "--escalate-after",
      paramLabel = "DURATION",
      description =
          "How long after a pod has ended sandsweep may use lazy, force or kill. Default: 10m.")
  Duration escalateAfter = Duration.ofMinutes(10);

  @Option(
      names = "--keep-logs",
      paramLabel = "DURATION",
      description =
          "How long the agent keeps a pod's logs after the kubelet has deleted them. 0s turns this off. Default: 0s, or 24h for Nomad.")
  public @Nullable Duration keepLogs;

  @Option(
      names = "--keep-logs-size",
      paramLabel = "SIZE",
      converter = Converters.Size.class,
      description = "The most disk space that kept logs may use, such as 500Mi. Default: 1Gi.")
  public long keepLogsSize = 1L << 30;

  @Option(
      names = "--delete-threads",
      paramLabel = "N",
      converter = Converters.ThreadCount.class,
      description = "How many threads remove files. Default: 2.")
  public int deleteThreads = 2;

  @Option(
      names = "--listen",
      paramLabel = "ADDRESS",
      description =
          "The address on which the agent serves /metrics, /healthz and /readyz. Default: :9847.")
  public @Nullable InetSocketAddress listen;

  @Option(
      names = "--log-format",
      paramLabel = "text|json",
      description = "The format of the log, which goes to standard error. Default: text.")
  public Logging.Format logFormat = Logging.Format.TEXT;

  @Mixin KubernetesOptions kubernetes = new KubernetesOptions();
  @Mixin NomadOptions nomad = new NomadOptions();
  @Mixin MesosOptions mesos = new MesosOptions();

  /** What a flag, a variable or the file has given, by the option's name, as it was written. */
  final Map<String, String> given = new TreeMap<>();

  /** Those that a command needs to see the same node. None on Kubernetes, which is the default. */
  public List<ControllerOptions.Option> leadingToTheOrchestrator() {
    OrchestratorOptions chosen = chosenOrchestrator();
    if (chosen instanceof KubernetesOptions) {
      return List.of();
    }
    Set<String> names = new HashSet<>(Set.of("--orchestrator", "--node-name", "--cgroup-root"));
    spec.mixins().values().stream()
        .filter(mixin -> chosen.equals(mixin.userObject()))
        .forEach(mixin -> names.addAll(mixin.optionsMap().keySet()));
    return given.entrySet().stream()
        .filter(option -> names.contains(option.getKey()))
        .map(option -> new ControllerOptions.Option(option.getKey(), option.getValue()))
        .toList();
  }

  public OrchestratorOptions chosenOrchestrator() {
    List<OrchestratorOptions> all =
        spec.mixins().values().stream()
            .map(CommandSpec::userObject)
            .map(OrchestratorOptions.class::cast)
            .toList();
    return all.stream()
        .filter(each -> each.name().equals(orchestrator))
        .findFirst()
        .orElseThrow(
            () ->
                new Exit.Failure(
                    Exit.USAGE,
                    "--orchestrator: '"
                        + orchestrator
                        + "' is not one of "
                        + all.stream()
                            .map(OrchestratorOptions::name)
                            .collect(Collectors.joining(", "))));
  }

  /**
   * Whether the option is on the command line. A variable or the file is shared with other
   * commands.
   */
  public boolean isOnCommandLine(String option) {
    return command.commandLine().getParseResult().hasMatchedOption(option);
  }

  public Settings settings(Duration defaultGrace, boolean skipTimers, Settings.Role role) {
    var policy =
        new Policy(
            mode,
            requireNonNullElse(grace, defaultGrace),
            retention,
            skipTimers,
            new Allowance(Set.copyOf(allow), escalateAfter));
    return new Settings(policy, stuckAfter, resync, diskPressure, deleteThreads, role);
  }
}
