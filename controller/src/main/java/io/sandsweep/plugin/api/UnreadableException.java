package io.sandsweep.plugin.api;

import java.io.IOException;
import java.net.HttpURLConnection;

/** The API did not give what was asked for, which is not the operator's mistake. */
public final class UnreadableException extends IOException {
  UnreadableException(String what, IOException cause) {
    super("cannot " + what + ": " + cause.getMessage(), cause);
  }

  public boolean isForbidden() {
    return getCause() instanceof Refusal refusal
        && refusal.code() == HttpURLConnection.HTTP_FORBIDDEN;
  }
}
