package io.sandsweep.plugin.remote;

import io.sandsweep.plugin.api.Api;
import io.sandsweep.plugin.cluster.Workloads;
import io.sandsweep.util.console.Exit;
import java.io.IOException;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** What an operator names, as kubectl spells it: {@code db-0}, {@code pvc/data}, {@code node/n}. */
public record Target(Kind kind, String namespace, String name) {
  /** A DNS subdomain, so it can pass for neither an option nor a path. */
  private static final Pattern NAME = Pattern.compile("[a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?");

  public enum Kind {
    POD("Pod", "api/v1", "po"),
    CLAIM("PersistentVolumeClaim", "api/v1", "pvc"),
    VOLUME("PersistentVolume", "api/v1", "pv"),
    NODE("Node", "api/v1", "no"),
    NAMESPACE("Namespace", "api/v1", "ns"),
    DEPLOYMENT("Deployment", "apis/apps/v1", "deploy"),
    REPLICA_SET("ReplicaSet", "apis/apps/v1", "rs"),
    STATEFUL_SET("StatefulSet", "apis/apps/v1", "sts"),
    DAEMON_SET("DaemonSet", "apis/apps/v1", "ds"),
    JOB("Job", "apis/batch/v1", "job");

    private final String label;
    private final String group;
    private final String shortName;

    Kind(String label, String group, String shortName) {
      this.label = label;
      this.group = group;
      this.shortName = shortName;
    }

    private String singular() {
      return label.toLowerCase(Locale.ROOT);
    }

    /** kubectl prints "deployment.apps/web". No namespace has a dot in its name. */
    private boolean isSpelt(String word) {
      return List.of(shortName, singular(), singular() + "s")
          .contains(word.replaceFirst("\\.(apps|batch)$", ""));
    }
  }

  /** Before a slash, what is not a kind is the pod's namespace, as {@code status} prints it. */
  public static Target parse(String text, String namespace) {
    int slash = text.indexOf('/');
    String prefix = slash < 0 ? "pod" : text.substring(0, slash);
    String name = text.substring(slash + 1);
    Target target =
        Stream.of(Kind.values())
            .filter(kind -> kind.isSpelt(prefix))
            .findFirst()
            .map(kind -> new Target(kind, kind == Kind.NAMESPACE ? name : namespace, name))
            .orElse(new Target(Kind.POD, prefix, name));
    requireName(name);
    if (target.isNamespaced()) {
      requireName(target.namespace);
    }
    return target;
  }

  /** The same, for a command that takes only a pod. */
  public static Target pod(String text, String namespace) {
    Target target = parse(text, namespace);
    if (target.kind != Kind.POD) {
      throw new Exit.Failure(Exit.USAGE, "this command takes a pod, and " + text + " is not one");
    }
    return target;
  }

  /** From a node's {@code namespace/name}; empty for anything else that a node may say. */
  public static Optional<Target> reported(Kind kind, String qualified) {
    String[] parts = qualified.split("/", -1);
    return parts.length == 2 && isName(parts[0]) && isName(parts[1])
        ? Optional.of(new Target(kind, parts[0], parts[1]))
        : Optional.empty();
  }

  public static boolean isName(String text) {
    return NAME.matcher(text).matches();
  }

  public static String requireName(String text) {
    if (!isName(text)) {
      throw new Exit.Failure(Exit.USAGE, "\"" + text + "\" is not a name that Kubernetes allows");
    }
    return text;
  }

  private boolean isNamespaced() {
    return kind != Kind.VOLUME && kind != Kind.NODE && kind != Kind.NAMESPACE;
  }

  /** Where the API has it. */
  public String collection() {
    String plural = kind.singular() + "s";
    return isNamespaced() ? Api.in(kind.group, namespace, plural) : kind.group + "/" + plural;
  }

  /** For a namespace or a workload. */
  public boolean owns(Workloads.Pod pod) {
    return kind == Kind.NAMESPACE || pod.owners().contains(kind.label + "/" + name);
  }

  /** {@code namespace/name}, which is what a node calls a pod. */
  public String qualified() {
    return isNamespaced() ? namespace + "/" + name : name;
  }

  /** The volume of a claim, or the volume itself. Without one the command ends with exit code 2. */
  public Workloads.PersistentVolume volume(Workloads workloads) throws IOException {
    String volume =
        kind == Kind.VOLUME
            ? name
            : workloads
                .volumeNameOf(namespace, name)
                .orElseThrow(
                    () ->
                        new Exit.Failure(
                            Exit.USAGE,
                            "there is no "
                                + this
                                + "; if it was deleted, name its volume: pv/NAME"));
    if (volume.isEmpty()) {
      throw new Exit.Failure(Exit.USAGE, this + " is not bound to a volume");
    }
    return workloads
        .volume(volume)
        .orElseThrow(() -> new Exit.Failure(Exit.USAGE, "there is no PersistentVolume " + volume));
  }

  @Override
  public String toString() {
    return switch (kind) {
      case CLAIM -> "claim " + qualified();
      case VOLUME -> "volume " + name;
      default -> kind.singular() + " " + qualified();
    };
  }
}
