package io.sandsweep.orchestrator.kubernetes.agents;

import io.sandsweep.orchestrator.JsonApi;
import io.sandsweep.orchestrator.kubernetes.api.ApiClient;
import io.sandsweep.orchestrator.kubernetes.api.ApiFailure;
import io.sandsweep.orchestrator.kubernetes.api.ApiList;
import io.sandsweep.orchestrator.kubernetes.api.ApiRefusal;
import io.sandsweep.util.Fields;
import java.io.IOException;
import java.net.HttpURLConnection;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import tools.jackson.databind.JsonNode;

/** Reads objects from the API. Each failure's message says what could not be read, and why. */
public record ObjectReader(ApiClient client) {
  /** The API did not give what was asked for, which is not the operator's mistake. */
  public static final class UnreadableException extends IOException {
    private UnreadableException(String what, Exception cause) {
      super("cannot " + what + ": " + ApiFailure.describe(cause), cause);
    }
  }

  private record Kept<R>(Function<JsonNode, Optional<R>> select, List<R> values)
      implements Fields.Receiver {
    @Override
    public void accept(JsonNode object) {
      select.apply(object).ifPresent(values::add);
    }
  }

  /** Empty if there is no such object. {@code prefix} is the path up to {@code plural}. */
  public Optional<JsonNode> get(String prefix, String plural, String name, Fields fields)
      throws UnreadableException {
    try {
      return Optional.of(client.get(prefix + "/" + plural + "/" + JsonApi.segment(name), fields));
    } catch (IOException | RuntimeException failure) {
      if (failure instanceof ApiRefusal refusal
          && refusal.code() == HttpURLConnection.HTTP_NOT_FOUND) {
        return Optional.empty();
      }
      throw new UnreadableException(
          "get %s/%s at %s".formatted(plural, name, client.address()), failure);
    }
  }

  public <R> List<R> list(ApiList source, Function<JsonNode, Optional<R>> select)
      throws UnreadableException {
    try {
      return source.read(client, () -> new Kept<>(select, new ArrayList<R>())).values();
    } catch (IOException | RuntimeException failure) {
      throw new UnreadableException(
          "list %s at %s".formatted(source.plural(), client.address()), failure);
    }
  }
}
