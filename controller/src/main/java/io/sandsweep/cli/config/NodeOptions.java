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
import io.sandsweep.util.HostPath;
import io.sandsweep.util.console.Exit;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.OptionalInt;
import java.util.Set;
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
          "A YAML file with any of the options below as keys. A flag wins over its SANDSWEEP_* variable, and that over the file.")
  @Nullable Path config;

  @Option(
      names = "--orchestrator",
      paramLabel = "NAME",
      description = "Whose sandboxes. Default: kubernetes.")
  public String orchestrator = "kubernetes";

  @Option(
      names = "--node-name",
      paramLabel = "NAME",
      description = "Default: $NODE_NAME, else the host name.")
  public @Nullable String nodeName;

  @Option(
      names = "--cgroup-root",
      paramLabel = "DIR",
      description =
          "A v2 tree, any directory in one, or a directory of v1 hierarchies. Default: /sys/fs/cgroup.")
  public HostPath cgroupRoot = HostPath.of("/sys/fs/cgroup");

  @Option(
      names = "--state-dir",
      paramLabel = "DIR",
      converter = Converters.AbsolutePath.class,
      description = "For the journal, the timers and the lock. Default: /var/lib/sandsweep.")
  public HostPath stateDir = HostPath.of("/var/lib/sandsweep");

  @Option(
      names = "--host-namespace",
      paramLabel = "FILE|auto",
      description =
          "The mount namespace in which host paths are looked up; auto takes the kubelet's. Default: its own.")
  public @Nullable HostPath hostNamespace;

  @Option(
      names = "--mode",
      paramLabel = "clean|observe",
      description = "observe only says what it would do. Default: clean.")
  public Mode mode = Mode.CLEAN;

  @Option(
      names = "--grace",
      paramLabel = "DURATION",
      description = "The orchestrator's turn, before the first step. Default: 3m; 10s for clean.")
  public @Nullable Duration grace;

  @Option(
      names = "--retention",
      paramLabel = "DURATION",
      description =
          "How long a gone sandbox's directory is kept. Default: 1h; for Nomad 24h; for Mesos its gc_delay.")
  public @Nullable Duration retention;

  @Option(
      names = "--stuck-after",
      paramLabel = "DURATION",
      description = "When a mount or cgroup that is still there is reported. Default: 1m.")
  Duration stuckAfter = Duration.ofMinutes(1);

  @Option(
      names = "--resync",
      paramLabel = "DURATION",
      description = "The period of the full pass. Default: 1m.")
  Duration resync = Duration.ofMinutes(1);

  @Option(
      names = "--start-jitter",
      paramLabel = "DURATION",
      description = "run waits up to this long, at random, before its first request. Default: 0s.")
  public Duration startJitter = Duration.ZERO;

  @Option(
      names = "--disk-pressure",
      paramLabel = "PERCENT",
      converter = Converters.Percentage.class,
      description = "From this use of the disk, the oldest directories go early. Default: off.")
  public OptionalInt diskPressure = OptionalInt.empty();

  @Option(
      names = "--allow",
      paramLabel = "lazy|force|kill|unpublish",
      split = ",",
      description = "Steps that can hurt, for a sandbox that does not go otherwise. Default: none.")
  List<Allowance.Means> allow = List.of();

  @Option(
      names = "--escalate-after",
      paramLabel = "DURATION",
      description = "How long a sandbox is over before those steps are taken. Default: 10m.")
  Duration escalateAfter = Duration.ofMinutes(10);

  @Option(
      names = "--keep-logs",
      paramLabel = "DURATION",
      description =
          "How long run keeps logs that the orchestrator has deleted; 0s is off. Default: 0s; for Nomad 24h.")
  public @Nullable Duration keepLogs;

  @Option(
      names = "--keep-logs-size",
      paramLabel = "SIZE",
      converter = Converters.Size.class,
      description = "The most that those logs may take, such as 500Mi. Default: 1Gi.")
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
      description = "Where run serves /metrics, /healthz and /readyz. Default: :9847.")
  public @Nullable InetSocketAddress listen;

  @Option(names = "--log-format", paramLabel = "text|json", description = "Default: text.")
  public Logging.Format logFormat = Logging.Format.TEXT;

  @Mixin KubernetesOptions kubernetes = new KubernetesOptions();
  @Mixin NomadOptions nomad = new NomadOptions();
  @Mixin MesosOptions mesos = new MesosOptions();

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
