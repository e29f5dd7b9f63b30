package io.sandsweep.model;

import io.sandsweep.util.HostPath;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One thing for an operator to do. Its name is in the JSON, so it must not change. */
public sealed interface Remedy {
  default String name() {
    return getClass().getSimpleName();
  }

  default Optional<CommandLine> command() {
    return Optional.empty();
  }

  /** Whether a new process takes the holder's place. */
  default boolean isARestart() {
    return this instanceof RestartSandbox || this instanceof RestartService;
  }

  /** What makes this holder let go, and harms nothing else. */
  static Remedy against(TracedHolder holder) {
    HolderDetail detail = holder.detail();
    if (detail instanceof HolderDetail.OfLoop loop) {
      return new DetachLoop(loop.device());
    }
    boolean isAProcess =
        switch (holder.how()) {
          case FILE, CWD, ROOT, PROGRAM, MAP, SOCKET, COPY, MOUNT, NAMESPACE ->
              holder.pid() != 0 && !(detail instanceof HolderDetail.KeptBy kept && kept.isBind());
          default -> false;
        };
    if (!isAProcess) {
      return new UndoHold(
          holder.how(), detail, holder.how() == HolderKind.UNSEEN ? holder.pid() : 0);
    }
    if (!(holder.owner().role() instanceof ProcessRole.Ordinary)) {
      return new SpareProcess(holder.owner().role());
    }
    boolean hasACopy = holder.how() == HolderKind.COPY;
    if (holder.sandbox() != null) {
      return new RestartSandbox(holder.sandbox(), hasACopy);
    }
    String unit = holder.owner().unit();
    return unit != null && unit.endsWith(".service")
        ? new RestartService(unit, hasACopy)
        : new StopProcess(holder.pid(), hasACopy);
  }

  /** {@code hasACopy}, here and below: the host's unmounts do not reach its namespace. */
  record RestartSandbox(String sandbox, boolean hasACopy) implements Remedy {
    @Override
    public Optional<CommandLine> command() {
      return CommandLine.podArguments(sandbox)
          .map(pod -> new CommandLine.Kubectl("delete pod " + pod));
    }
  }

  record RestartService(String service, boolean hasACopy) implements Remedy {
    @Override
    public Optional<CommandLine> command() {
      return CommandLine.shell("systemctl restart", service);
    }
  }

  record StopProcess(int pid, boolean hasACopy) implements Remedy {
    @Override
    public Optional<CommandLine> command() {
      return Optional.of(new CommandLine.Shell("kill " + pid));
    }
  }

  /** Others depend on the holder, so it must not simply be stopped. */
  record SpareProcess(ProcessRole role) implements Remedy {}

  record DetachLoop(HostPath device) implements Remedy {
    @Override
    public Optional<CommandLine> command() {
      return CommandLine.shell("losetup -d", device.toString());
    }
  }

  record Unmount(HostPath point) implements Remedy {
    @Override
    public Optional<CommandLine> command() {
      return CommandLine.shell("umount", point.toString());
    }
  }

  /** dmsetup refuses while the map is open. */
  record RemoveMap(HostPath node) implements Remedy {
    @Override
    public Optional<CommandLine> command() {
      return CommandLine.shell("dmsetup remove", node.toString());
    }
  }

  /** For a hold that stopping one process does not end. {@code pid} is 0 unless it is unseen. */
  record UndoHold(HolderKind how, @Nullable HolderDetail detail, int pid) implements Remedy {}

  /** {@code pids} are the processes of one container of a pod that has been deleted. */
  record KillContainer(List<Integer> pids) implements Remedy {
    @Override
    public Optional<CommandLine> command() {
      return new KillProcesses(pids).command();
    }
  }

  /** {@code pids} serve only workloads that have been deleted. */
  record KillProcesses(List<Integer> pids) implements Remedy {
    @Override
    public Optional<CommandLine> command() {
      String all = pids.stream().map(String::valueOf).collect(Collectors.joining(" "));
      return Optional.of(new CommandLine.Shell("kill -KILL " + all));
    }
  }

  record ResumeProcess(int pid) implements Remedy {
    @Override
    public Optional<CommandLine> command() {
      return Optional.of(new CommandLine.Shell("kill -CONT " + pid));
    }
  }

  /** {@code pod} is null if no pod on the node is known to be the driver's. */
  record ReadDriverLog(String driver, @Nullable String pod) implements Remedy {
    @Override
    public Optional<CommandLine> command() {
      return Optional.ofNullable(pod)
          .flatMap(CommandLine::podArguments)
          .map(it -> new CommandLine.Kubectl("logs " + it + " --all-containers --tail=50"));
    }
  }

  /**
   * Has sandsweep tear the sandbox down, whatever the node's mode.
   *
   * @param liftsAGuard whether it must get past a {@link Guard}. On the node, naming the sandbox
   *     does that.
   */
  record Clean(Subject subject, List<String> flags, boolean liftsAGuard) implements Remedy {
    public Clean(Subject subject, List<String> flags) {
      this(subject, flags, false);
    }

    @Override
    public Optional<CommandLine> command() {
      String options = flags.stream().map(flag -> " " + flag).collect(Collectors.joining());
      return spell(subject, options, options + (liftsAGuard ? " --lift-guards" : ""));
    }

    private static Optional<CommandLine> spell(Subject subject, String ofNode, String ofPlugin) {
      if (!CommandLine.isPlainWord(subject.id())) {
        return Optional.empty();
      }
      String onNode = "clean --mode clean" + ofNode + " " + subject.id();
      return Optional.of(
          CommandLine.podArguments(subject.name())
              .<CommandLine>map(
                  pod ->
                      new CommandLine.Sandsweep(
                          onNode, node -> "clean --node " + node + ofPlugin + " " + pod))
              .orElse(new CommandLine.Shell("sandsweep " + onNode)));
    }
  }

  /**
   * The same, left running during a restart, so that it unmounts the moment the holder exits. It
   * skips only the grace, as the plugin always does: {@code --now} would also skip the retention,
   * and the wait before a step that can hurt.
   */
  record CleanMeanwhile(Subject subject) implements Remedy {
    @Override
    public Optional<CommandLine> command() {
      return Clean.spell(subject, " --grace 0s", "");
    }
  }

  /** Has the driver unstage a volume that the kubelet has forgotten. */
  record Release(Place staging) implements Remedy {
    @Override
    public Optional<CommandLine> command() {
      // The plugin could take a handle that has a slash for pv/NAME.
      return Stream.concat(
              Stream.ofNullable(staging.volume())
                  .map(Volume::handle)
                  .filter(handle -> !handle.contains("/")),
              Stream.of(staging.path().toString()))
          .filter(CommandLine::isPlainWord)
          .findFirst()
          .map(
              volume ->
                  new CommandLine.Sandsweep(
                      "release --mode clean " + volume,
                      node -> "release --node " + node + " " + volume));
    }
  }
}
