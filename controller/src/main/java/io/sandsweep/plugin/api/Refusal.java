package io.sandsweep.plugin.api;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.sandsweep.util.Json;
import io.sandsweep.util.Text;
import java.io.IOException;
import java.io.InputStream;
import tools.jackson.core.JacksonException;

/** A reply that is not a success, from the API server or from kubectl on the way there. */
public final class Refusal extends IOException {
  private static final int MOST_BYTES = 16 << 10;
  private static final int MOST_CHARS = 400;

  private final int code;

  Refusal(int code, String message) {
    super(Text.inert(message.substring(0, Math.min(message.length(), MOST_CHARS))));
    this.code = code;
  }

  /** The API server explains itself in a Status object, and kubectl in plain text. */
  static Refusal read(int code, InputStream body) throws IOException {
    String text = new String(body.readNBytes(MOST_BYTES), UTF_8).strip();
    try {
      return new Refusal(
          code,
          Json.MAPPER.readTree(text).path("message").asString("refused") + " (HTTP " + code + ")");
    } catch (JacksonException plainText) {
      return new Refusal(code, text.isEmpty() ? "HTTP " + code : text);
    }
  }

  public int code() {
    return code;
  }
}
