package io.sandsweep.plugin.remote;

import io.sandsweep.orchestrator.kubernetes.agents.Workloads;
import io.sandsweep.util.console.Exit;
import java.io.IOException;
import java.util.Optional;
import java.util.regex.Pattern;

/** What an operator names, as kubectl spells it: {@code db-0}, {@code pvc/data}, {@code node/n}. */
public record Target(Kind kind, String namespace, String name) {
  /** A DNS subdomain, so it can pass for neither an option nor a path. */
  private static final Pattern NAME = Pattern.compile("[a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?");

  public enum Kind {
    POD,
    CLAIM,
    VOLUME,
    NODE
  }

  /** Before a slash, what is not a kind is the pod's namespace, as {@code status} prints it. */
  public static Target parse(String text, String namespace) {
    int slash = text.indexOf('/');
    String prefix = slash < 0 ? "pod" : text.substring(0, slash);
    String name = text.substring(slash + 1);
    Target target =
        switch (prefix) {
          case "pod", "pods", "po" -> new Target(Kind.POD, namespace, name);
          case "pvc", "persistentvolumeclaim", "persistentvolumeclaims" ->
              new Target(Kind.CLAIM, namespace, name);
          case "pv", "persistentvolume", "persistentvolumes" -> new Target(Kind.VOLUME, "", name);
          case "node", "nodes", "no" -> new Target(Kind.NODE, "", name);
          default -> new Target(Kind.POD, prefix, name);
        };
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
      throw new Exit.Failure(Exit.USAGE, "name a pod, and not " + text);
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
    return kind == Kind.POD || kind == Kind.CLAIM;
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
      case POD -> "pod " + qualified();
      case CLAIM -> "claim " + qualified();
      case VOLUME -> "volume " + name;
      case NODE -> "node " + name;
    };
  }
}
