package io.sandsweep.reconcile;

import java.io.IOException;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Ends a pass that has no grounds to act on. */
final class CannotKnowException extends RuntimeException {
  private static final Logger LOG = LoggerFactory.getLogger(CannotKnowException.class);

  CannotKnowException(String reason) {
    super(reason, null, false, false);
  }

  /** Whatever ended a pass, the answer is the same: nothing is known, and this is why. */
  static String reasonFor(@Nullable Throwable failure) {
    if (failure instanceof CannotKnowException) {
      return String.valueOf(failure.getMessage());
    }
    if (failure instanceof IOException) {
      return "cannot look at the node: " + failure.getMessage();
    }
    if (failure instanceof TimeoutException) {
      return "the node's own disk does not answer";
    }
    LOG.error("a pass failed", failure);
    return "a pass failed: " + failure;
  }
}
