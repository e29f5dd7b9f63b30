package io.sandsweep.orchestrator.kubernetes.api;

import io.sandsweep.util.Fields;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import tools.jackson.databind.JsonNode;

/** An answer other than success, with what its {@code Status} says. */
public final class ApiRefusal extends IOException {
  private static final Fields STATUS =
      Fields.of("message", "details.causes.reason").sampling(16, "details.causes");

  private final int code;
  private final List<String> causes;

  public ApiRefusal(int code, String message, List<String> causes) {
    super("it answered " + code + (message.isEmpty() ? "" : ": " + message));
    this.code = code;
    this.causes = causes;
  }

  static ApiRefusal read(int code, InputStream body) {
    try {
      JsonNode status = STATUS.read(body);
      return new ApiRefusal(
          code,
          Fields.text(status, "/message", 1024),
          Fields.each(status, "/details/causes").stream()
              .map(cause -> Fields.text(cause, "/reason"))
              .toList());
    } catch (IOException notAStatus) {
      return new ApiRefusal(code, "", List.of());
    }
  }

  public int code() {
    return code;
  }

  public boolean hasCause(String reason) {
    return causes.contains(reason);
  }
}
