package io.sandsweep.plugin.status;

import io.sandsweep.model.Reason;
import io.sandsweep.plugin.cluster.ClusterStatus.Open;
import io.sandsweep.util.console.Exit;
import org.jspecify.annotations.Nullable;

/** Which pods {@code status} was asked about. A null part matches any. */
record StatusFilter(@Nullable String namespace, @Nullable String pod) {

  /** {@code pod} may be {@code namespace/name}. */
  static StatusFilter of(@Nullable String namespace, @Nullable String pod) {
    if (pod != null && !pod.matches("([^/]+/)?[^/]+")) {
      throw new Exit.Failure(Exit.USAGE, "--pod takes NAME or NAMESPACE/NAME, not '" + pod + "'");
    }
    if (namespace != null && namespace.isEmpty()) {
      throw new Exit.Failure(Exit.USAGE, "--namespace is empty");
    }
    if (pod == null || !pod.contains("/")) {
      return new StatusFilter(namespace, pod);
    }
    String[] parts = pod.split("/", 2);
    if (namespace != null && !namespace.equals(parts[0])) {
      throw new Exit.Failure(Exit.USAGE, "--pod " + pod + " is not in the namespace " + namespace);
    }
    return new StatusFilter(parts[0], parts[1]);
  }

  boolean isSet() {
    return namespace != null || pod != null;
  }

  /** A summary names none of its pods, so it may stand for the one that was asked about. */
  boolean keeps(Open open) {
    if (!isSet() || open.reason().equals(Reason.MANY_STUCK.label())) {
      return true;
    }
    String sandbox = open.sandbox();
    return sandbox != null
        && (namespace == null || sandbox.startsWith(namespace + "/"))
        && (pod == null || sandbox.equals(pod) || sandbox.endsWith("/" + pod));
  }

  /** For the end of a sentence. */
  String phrase() {
    return (pod == null ? "" : " for pod " + pod)
        + (namespace == null ? "" : " in namespace " + namespace);
  }
}
