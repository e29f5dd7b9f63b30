package io.sandsweep.model;

import static java.util.Objects.requireNonNull;

import io.sandsweep.util.HostPath;
import java.util.List;
import java.util.stream.Stream;

/**
 * What an operator would change to be rid of a holder, such as a DaemonSet or a systemd unit.
 *
 * @param namespace empty if it has none
 */
public record Workload(String kind, String namespace, String name) {
  /** The kind of a process that is in no sandbox and no systemd unit. */
  public static final String PROCESS = "Process";

  /** Stands for all that are not named. */
  public static final Workload OTHERS = new Workload("Other", "", "");

  public Workload {
    Stream.of(kind, namespace, name).forEach(part -> requireNonNull(part));
  }

  /** For a reader who needs no credentials. Many programs put their arguments in their name. */
  public Workload withoutProcessName() {
    return kind.equals(PROCESS) ? new Workload(kind, "", "") : this;
  }

  /** "logging/filebeat". */
  public String fullName() {
    return namespace.isEmpty() ? name : namespace + "/" + name;
  }

  /** A sandbox's workload, and what its manifest lets it see of the node. */
  public record Manifest(Workload workload, List<HostMount> mounts) {}

  /** One container's mount of a directory of the node. */
  public record HostMount(
      String volume,
      HostPath hostPath,
      String container,
      HostPath mountPath,
      Propagation propagation) {}

  public enum Propagation {
    NONE,
    HOST_TO_CONTAINER,
    BIDIRECTIONAL
  }
}
