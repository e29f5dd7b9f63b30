package io.sandsweep.orchestrator.kubernetes.api;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fabric8.kubernetes.client.Config;
import io.sandsweep.orchestrator.ScriptedServer;
import io.sandsweep.orchestrator.ScriptedServer.Call;
import io.sandsweep.util.Fields;
import java.io.IOException;
import java.net.http.HttpTimeoutException;
import java.security.GeneralSecurityException;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ApiClientTest {
  private static final Fields NAME = Fields.of("name");
  private static final Duration SHORT = Duration.ofSeconds(1);
  private static final Duration AMPLE = Duration.ofMinutes(1);

  @AutoClose private final ScriptedServer server = new ScriptedServer();

  static ApiClient clientOf(ScriptedServer server, Duration timeout)
      throws IOException, GeneralSecurityException {
    Config config = Config.empty();
    config.setMasterUrl(server.url());
    return new ApiClient(ApiConnection.of(config), timeout);
  }

  @Test
  void requestsThatStallAnywhereEndAndGiveUpTheirConnections() throws Exception {
    ApiClient api = clientOf(server, SHORT);
    Future<?> read = start(() -> api.get("a", NAME));
    Call inBody = server.next().begin(200).send("{\"name\":");
    Future<?> written = start(() -> write(api));
    Call inWrite = server.next().begin(201).send("{");
    Future<?> refused = start(() -> api.get("a", NAME));
    Call inRefusal = server.next().begin(500).send("{");
    Future<?> unanswered = start(() -> api.get("a", NAME));
    Call beforeHeaders = server.next();

    for (Future<?> request : new Future<?>[] {read, written, unanswered}) {
      assertThatThrownBy(() -> request.get(10, SECONDS))
          .hasCauseInstanceOf(HttpTimeoutException.class);
    }
    assertThatThrownBy(() -> refused.get(10, SECONDS)).hasCauseInstanceOf(IOException.class);
    for (Call call : new Call[] {inBody, inWrite, inRefusal, beforeHeaders}) {
      call.awaitHangUp();
    }
  }

  @Test
  void doesNotOfferHttp2() throws Exception {
    ApiClient api = clientOf(server, AMPLE);
    Future<?> read = start(() -> api.get("a", NAME));
    Call call = server.next();
    call.begin(200).send("{}").end();

    assertThat(read.get(10, SECONDS)).hasToString("{}");
    assertThat(call.head()).doesNotContainIgnoringCase("h2c");
  }

  @Test
  void retryAfterHoldsBackWritesButNotReads() throws Exception {
    ApiClient api = clientOf(server, AMPLE);
    Future<?> first = start(() -> write(api));
    server.next().begin(429, "Retry-After: 50").send("{\"message\": \"slow down\"}").end();
    assertThatThrownBy(() -> first.get(10, SECONDS))
        .hasRootCauseMessage("it answered 429: slow down");

    assertThatThrownBy(() -> start(() -> write(api)).get(10, SECONDS))
        .hasMessageContaining("Retry-After");
    assertThat(server.connections()).isOne();

    Future<?> read = start(() -> api.get("a", NAME));
    server.next().begin(200).send("{}").end();
    assertThat(read.get(10, SECONDS)).hasToString("{}");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "{}",
        "{\"metadata\": {}, \"items\": []}",
        "{\"metadata\": {\"resourceVersion\": \"5\"}}"
      })
  void anAnswerThatIsNoListIsNotAnEmptyOne(String answer) throws Exception {
    ApiClient api = clientOf(server, AMPLE);
    Future<?> list = start(() -> ApiList.of("api/v1", "pods", NAME).read(api, () -> pod -> {}));
    server.next().begin(200).send(answer).end();

    assertThatThrownBy(() -> list.get(10, SECONDS))
        .hasRootCauseMessage("the answer is not a list of pods");
  }

  private static String write(ApiClient api) throws IOException {
    api.create("events", Map.of());
    return "written";
  }

  private static Future<?> start(Callable<?> request) {
    var task = new FutureTask<>(request);
    var thread = new Thread(task);
    thread.setDaemon(true);
    thread.start();
    return task;
  }
}
