package io.sandsweep.e2e.node;

import io.sandsweep.e2e.api.Json;
import java.util.List;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;

/** What a finished command printed and returned. */
public record Result(List<String> command, int exitCode, String out, String err) {
  public JsonNode json() {
    try {
      return Json.parse(out);
    } catch (JacksonException e) {
      throw new AssertionError("standard output is not JSON: " + this, e);
    }
  }

  /** The elements of an array at the top of the JSON document. */
  public List<JsonNode> items(String field) {
    if (!json().path(field).isArray()) {
      throw new AssertionError("no array \"" + field + "\" in " + this);
    }
    return json().get(field).valueStream().toList();
  }

  /** One field of each element of an array at the top of the JSON document. */
  public List<String> column(String array, String field) {
    return items(array).stream().map(item -> Json.text(item, "/" + field)).toList();
  }

  /** The pod's entry in the report of {@code scan} or {@code clean}. */
  public JsonNode sandbox(TestPod pod) {
    return items("sandboxes").stream()
        .filter(sandbox -> Json.text(sandbox, "/id").equals(pod.id()))
        .findFirst()
        .orElseThrow(() -> new AssertionError(pod + " is not in " + this));
  }

  /** The sentence that says what the pod's sandbox waits for. */
  public String status(TestPod pod) {
    return Json.text(sandbox(pod), "/status");
  }

  @Override
  public String toString() {
    return "`%s`, which exited with %d%n--- stdout%n%s%n--- stderr%n%s"
        .formatted(String.join(" ", command), exitCode, shorten(out), shorten(err));
  }

  static String shorten(String text) {
    int half = 4000;
    return text.length() <= 2 * half
        ? text
        : text.substring(0, half) + "\n[...]\n" + text.substring(text.length() - half);
  }
}
