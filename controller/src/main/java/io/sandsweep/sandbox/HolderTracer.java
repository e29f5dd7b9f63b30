package io.sandsweep.sandbox;

import io.sandsweep.linux.proc.Holder;
import io.sandsweep.linux.proc.StorageService;
import io.sandsweep.model.ProcessRole;
import io.sandsweep.model.TracedHolder;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Tells which sandbox or service is behind a holder. Pure.
 *
 * @param names a sandbox's name by its id, or null
 */
public record HolderTracer(Layout layout, Function<String, @Nullable String> names) {
  /** As the kernel shows them, cut to 15 characters. */
  private static final Pattern AGENTS =
      Pattern.compile("kubelet|kubelite|k3s(-server|-agent)?|nomad|mesos-(agent|slave)");

  /**
   * The services in which a distribution runs its kubelet, beside those that are named after it.
   */
  private static final Pattern AGENT_SERVICES =
      Pattern.compile(
          "rke2-(server|agent)|k0s(worker|controller)|snap\\.microk8s\\.daemon-kubel(ite|et)");

  private static final Pattern RUNTIMES =
      Pattern.compile("containerd(-shim)?|dockerd|cri-dockerd|crio|conmon(rs)?");

  public List<TracedHolder> trace(List<Holder> holders) {
    return holders.stream().map(this::trace).toList();
  }

  public TracedHolder trace(Holder holder) {
    Optional<String> id = layout.ownerOf(holder.cgroups());
    var owner =
        new TracedHolder.Owner(
            holder.pid(),
            holder.command(),
            id.orElse(null),
            id.map(this::nameOf).orElse(null),
            holder.systemdUnit().orElse(null),
            roleOf(holder, id.isPresent()));
    return new TracedHolder(
        holder.how(), holder.path(), holder.inFull().path(), holder.detail(), owner);
  }

  private ProcessRole roleOf(Holder holder, boolean isInASandbox) {
    if (holder.storageService() instanceof StorageService.FuseDaemon daemon) {
      return new ProcessRole.FilesystemDaemon(
          daemon.mountPoints().stream()
              .flatMap(point -> layout.ownerOfPath(point).stream())
              .distinct()
              .map(this::nameOf)
              .toList());
    }
    if (holder.storageService() instanceof StorageService.CsiPlugin) {
      return new ProcessRole.StorageDriver();
    }
    // A workload can give its processes any name. CRI-O puts conmon in the pod's own cgroup.
    if (isInASandbox && !holder.command().startsWith("conmon")) {
      return new ProcessRole.Ordinary();
    }
    if (RUNTIMES.matcher(holder.command()).matches()) {
      return new ProcessRole.ContainerRuntime();
    }
    // An agent's helpers, such as du, run in its service.
    String owner = holder.systemdUnit().orElse("").replaceFirst("\\.service$", "");
    if (AGENTS.matcher(holder.command()).matches()
        || AGENTS.matcher(owner).matches()
        || AGENT_SERVICES.matcher(owner).matches()) {
      return new ProcessRole.NodeAgent();
    }
    if (RUNTIMES.matcher(owner).matches()
        || owner.equals("docker")
        || owner.endsWith("daemon-containerd")) {
      return new ProcessRole.ContainerRuntime();
    }
    return holder.pid() == 1 ? new ProcessRole.Init() : new ProcessRole.Ordinary();
  }

  private String nameOf(String id) {
    return Objects.requireNonNullElse(names.apply(id), id);
  }
}
