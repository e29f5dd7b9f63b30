package io.sandsweep.orchestrator.kubernetes.api;

import io.fabric8.kubernetes.client.http.AsyncBody;
import io.fabric8.kubernetes.client.http.HttpRequest;
import io.fabric8.kubernetes.client.http.HttpResponse;
import io.sandsweep.orchestrator.ReplyBody;
import io.sandsweep.orchestrator.RetryAfter;
import io.sandsweep.util.Fields;
import io.sandsweep.util.Json;
import java.io.IOException;
import java.io.OutputStream;
import java.time.Duration;
import java.util.concurrent.Flow;
import java.util.concurrent.TimeUnit;
import tools.jackson.databind.JsonNode;

/**
 * Makes every request to the Kubernetes API, each within a deadline that covers its body. fabric8's
 * typed calls and informers will not do: they have no such deadline, and hold a whole reply or
 * watch message in memory, however large a pod's author has made it.
 */
public final class ApiClient {
  private final ApiConnection connection;
  private final Duration timeout;
  private final RetryAfter reads = new RetryAfter();

  /** Apart from reads, since a namespace's own events can use up the server's limit on events. */
  private final RetryAfter writes = new RetryAfter();

  public ApiClient(ApiConnection connection, Duration timeout) {
    this.connection = connection;
    this.timeout = timeout;
  }

  /** It ends in a slash. */
  public String address() {
    String url = connection.config().getMasterUrl();
    return url.endsWith("/") ? url : url + "/";
  }

  Duration timeout() {
    return timeout;
  }

  public JsonNode get(String path, Fields fields) throws IOException {
    try (ReplyBody body = open(path, ReplyBody.ANY_LENGTH)) {
      return fields.read(body);
    }
  }

  ReplyBody open(String path, long mostBytes) throws IOException {
    return send(request(path, timeout), mostBytes, reads);
  }

  /** The caller extends the deadline as news arrives. The server ends the reply within life. */
  ReplyBody openWatch(String path, Duration life) throws IOException {
    return send(request(path, life.plus(timeout)).forStreaming(), ReplyBody.ANY_LENGTH, reads);
  }

  public void create(String path, Object object) throws IOException {
    write("POST", path, "application/json", object);
  }

  /** For a request that stores nothing and is made for its answer, such as an access review. */
  public JsonNode post(String path, Object object, Fields fields) throws IOException {
    HttpRequest.Builder request =
        request(path, timeout).post("application/json", Json.MAPPER.writeValueAsString(object));
    try (ReplyBody body = send(request, ReplyBody.ANY_LENGTH, reads)) {
      return fields.read(body);
    }
  }

  public void mergePatch(String path, Object patch) throws IOException {
    write("PATCH", path, "application/merge-patch+json", patch);
  }

  public void strategicMergePatch(String path, Object patch) throws IOException {
    write("PATCH", path, "application/strategic-merge-patch+json", patch);
  }

  private void write(String method, String path, String type, Object content) throws IOException {
    HttpRequest.Builder request =
        request(path, timeout).method(method, type, Json.MAPPER.writeValueAsString(content));
    try (ReplyBody body = send(request, ReplyBody.ANY_LENGTH, writes)) {
      // A connection is used again only if its reply was read to the end.
      body.transferTo(OutputStream.nullOutputStream());
    }
  }

  /** The HTTP client's own timeout is what closes a connection that never sends its headers. */
  private HttpRequest.Builder request(String path, Duration clientTimeout) {
    return connection
        .http()
        .newHttpRequestBuilder()
        .uri(address() + path)
        .header("Accept", "application/json")
        .timeout(clientTimeout.toMillis(), TimeUnit.MILLISECONDS);
  }

  private ReplyBody send(HttpRequest.Builder request, long mostBytes, RetryAfter pause)
      throws IOException {
    pause.await();
    var body = new ReplyBody(mostBytes, timeout);
    HttpResponse<AsyncBody> response =
        body.awaitHeaders(
            connection.http().consumeBytes(request.build(), (part, source) -> body.onNext(part)));
    subscribe(body, response.body());
    if (response.isSuccessful()) {
      return body;
    }
    try (body) {
      pause.note(response.headers("Retry-After"));
      throw ApiRefusal.read(response.code(), body);
    }
  }

  @SuppressWarnings("FutureReturnValueIgnored") // The body passes the outcome to its reader.
  private static void subscribe(ReplyBody body, AsyncBody source) {
    body.onSubscribe(
        new Flow.Subscription() {
          @Override
          public void request(long one) {
            source.consume();
          }

          @Override
          public void cancel() {
            source.cancel();
          }
        });
    source
        .done()
        .whenComplete(
            (ended, failure) -> {
              if (failure == null) {
                body.onComplete();
              } else {
                body.onError(failure);
              }
            });
  }
}
