package io.sandsweep.orchestrator.nomad;

import io.sandsweep.orchestrator.JsonApi;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/** The environment, as Nomad's own command line reads it. */
record NomadVariables(Map<String, String> environment) {

  Optional<String> get(String name) {
    return Optional.ofNullable(environment.get(name)).filter(value -> !value.isBlank());
  }

  boolean isTrue(String name) {
    return get(name).filter(value -> value.matches("(?i)1|t|true")).isPresent();
  }

  Map<String, String> headers() throws IOException {
    var headers = new HashMap<String, String>();
    get("NOMAD_HTTP_AUTH").map(JsonApi::basic).ifPresent(headers::putAll);
    String token = get("NOMAD_TOKEN").orElse("").strip();
    if (!token.matches("\\p{Graph}*")) {
      throw new IOException("NOMAD_TOKEN: it holds a character that no token has");
    }
    if (!token.isEmpty()) {
      headers.put("X-Nomad-Token", token);
    }
    return headers;
  }

  /** A record would print the token. */
  @Override
  public String toString() {
    return "Nomad's variables";
  }
}
