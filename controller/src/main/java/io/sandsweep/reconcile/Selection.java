package io.sandsweep.reconcile;

import io.sandsweep.util.Text;
import java.util.Set;

/**
 * The sandboxes that a command is about: those with these ids or, if there are none, all.
 *
 * @param keepsGuards whether naming a sandbox lifts no {@link io.sandsweep.model.Guard}
 */
public record Selection(Set<String> ids, boolean keepsGuards) {
  public Selection(Set<String> ids) {
    this(ids, false);
  }

  boolean liftsGuardsOf(String id) {
    return !keepsGuards && names(id);
  }

  boolean covers(String id) {
    return ids.isEmpty() || names(id);
  }

  boolean names(String id) {
    return ids.contains(id);
  }

  /** A mistyped id must not pass for a sandbox that is already clean. */
  void requirePresent(Set<String> present) {
    for (String id : ids) {
      if (!present.contains(id)) {
        throw new NoSuchSandboxException(id);
      }
    }
  }

  /** An id was named that no sandbox on the node has. */
  public static final class NoSuchSandboxException extends RuntimeException {
    NoSuchSandboxException(String id) {
      super("no sandbox on this node has the id " + Text.inert(id) + "; scan lists them");
    }
  }
}
