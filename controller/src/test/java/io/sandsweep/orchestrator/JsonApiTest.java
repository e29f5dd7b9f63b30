package io.sandsweep.orchestrator;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.HttpServer;
import io.sandsweep.util.Fields;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.http.HttpTimeoutException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.SubmissionPublisher;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class JsonApiTest {
  private static final Fields IDS = Fields.of("ID", "Tasks.*.State");

  private HttpServer server;

  @AfterEach
  void stop() {
    if (server != null) {
      server.stop(0);
    }
  }

  /** Sends the text, and leaves the reply open unless {@code ends}. */
  private JsonApi answering(int status, String text, boolean ends) throws IOException {
    server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.createContext(
        "/",
        exchange -> {
          exchange.getResponseHeaders().set("Location", "/elsewhere");
          exchange.getResponseHeaders().set("Retry-After", "50");
          exchange.sendResponseHeaders(status, 0);
          exchange.getResponseBody().write(text.getBytes(UTF_8));
          exchange.getResponseBody().flush();
          if (ends) {
            exchange.close();
          }
        });
    server.start();
    return new JsonApi(
        "--url", "http://me:hunter2@127.0.0.1:" + server.getAddress().getPort(), Map.of(), null);
  }

  @Test
  void keepsOnlyTheNamedFields() throws IOException {
    String reply =
        "[{\"Env\":{\"ID\":[1]},\"ID\":\"a\",\"Tasks\":{\"t\":{\"x\":1,\"State\":null}}},{\"Tasks\":null}]";
    assertThat(answering(200, reply, true).get("/", IDS))
        .hasToString("[{\"ID\":\"a\",\"Tasks\":{\"t\":{\"State\":null}}},{\"Tasks\":null}]");
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "[", "[{\"ID\":\"a\"}", "[{\"ID\":\"a\"},", "[] []", "[hunter2]"})
  void anythingButOneWholeValueFailsAndIsNotQuoted(String reply) throws IOException {
    JsonApi api = answering(200, reply, true);
    assertThatThrownBy(() -> api.get("/", IDS))
        .hasMessageContaining("cut off, or is not JSON")
        .hasMessageNotContaining("hunter2");
  }

  @Test
  void aReplyThatStallsEnds() throws IOException {
    JsonApi api = answering(200, "[]", false);
    assertThatThrownBy(() -> api.get("/", IDS, Duration.ofMillis(500)))
        .hasCauseInstanceOf(HttpTimeoutException.class);
  }

  @Test
  void aRedirectIsNotFollowed() throws IOException {
    JsonApi api = answering(307, "[]", true);
    assertThatThrownBy(() -> api.get("/", IDS)).hasMessageEndingWith("/ answered 307");
  }

  @Test
  void retryAfterHoldsBackTheNextRequest() throws IOException {
    JsonApi api = answering(429, "", true);

    assertThatThrownBy(() -> api.get("/", IDS)).hasMessageEndingWith("answered 429");
    assertThatThrownBy(() -> api.get("/", IDS)).hasMessageEndingWith("(Retry-After)");
  }

  /** The JDK's timer, which a clock set back would delay, never ends this request. */
  @Test
  @Timeout(10)
  void theWaitForHeadersHasADeadlineOfItsOwn() {
    var body = new ReplyBody(3, Duration.ofMillis(10));
    var response = new CompletableFuture<String>();

    assertThatThrownBy(() -> body.awaitHeaders(response)).isInstanceOf(HttpTimeoutException.class);
    assertThat(response).isCancelled();
  }

  @Test
  void whatIsKeptOfAReplyHasALimit() {
    byte[] reply = ("[" + "{},".repeat(500_000) + "{}]").getBytes(UTF_8);

    assertThatThrownBy(() -> IDS.read(new ByteArrayInputStream(reply)))
        .hasMessageContaining("more than 48 MiB");
  }

  @Test
  void aBodyHasALimit() {
    var body = new ReplyBody(3, Duration.ofMinutes(1));
    try (var publisher = new SubmissionPublisher<List<ByteBuffer>>()) {
      publisher.subscribe(body);
      publisher.submit(List.of(UTF_8.encode("[12]")));
    }
    assertThatThrownBy(() -> IDS.read(body)).hasMessage("the reply is longer than 3 bytes");
  }

  @ParameterizedTest
  @ValueSource(strings = {"localhost:4646", "unix:///api.sock", "http://", "http://u:hunter 2@h"})
  void aBadUrlNamesItsOptionAndNotItself(String url) {
    assertThatThrownBy(() -> new JsonApi("--url", url, Map.of(), null))
        .hasMessage("--url: not a URL of the form http[s]://HOST[:PORT]");
  }
}
