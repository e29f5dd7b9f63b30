package io.sandsweep.e2e.api;

import io.vertx.core.Context;
import io.vertx.core.Vertx;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.HttpServerResponse;
import java.util.List;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import tools.jackson.databind.JsonNode;

/** One request and its reply. Any thread may write to it: the server's thread sends, in order. */
final class Exchange {
  private static final Pattern AS_USER = Pattern.compile("^/as/([a-z]+)");

  private final Context serverThread = Vertx.currentContext();
  private final HttpServerRequest http;
  private final String body;

  Exchange(HttpServerRequest http, String body) {
    this.http = http;
    this.body = body;
  }

  Request request() {
    return Request.parse(http.method().name(), AS_USER.matcher(http.uri()).replaceFirst(""));
  }

  private boolean hasToken() {
    return http.headers().contains("Authorization");
  }

  /** kubectl sends no token over plain HTTP, so its server's address ends in /as/USER instead. */
  String user() {
    if (http.headers().contains("Impersonate-User")) {
      return http.getHeader("Impersonate-User");
    }
    if (hasToken()) {
      return http.getHeader("Authorization").replace("Bearer ", "");
    }
    return AS_USER.matcher(http.uri()).results().map(it -> it.group(1)).findFirst().orElse("");
  }

  void exec(Containers pod) {
    List<String> command = http.params(true).getAll("command");
    http.toWebSocket().onSuccess(socket -> ExecStream.serve(socket, pod, command));
  }

  String contentType() {
    return http.getHeader("Content-Type");
  }

  JsonNode body() {
    return Json.parse(body);
  }

  void header(String name, String value) {
    send(reply -> reply.putHeader(name, value));
  }

  /** Sends the headers of a reply whose body follows in parts. */
  void begin(int code) {
    header("Content-Type", "application/json");
    send(reply -> reply.setStatusCode(code).setChunked(true).writeHead());
  }

  void write(String text) {
    send(reply -> reply.write(text));
  }

  void end() {
    send(HttpServerResponse::end);
  }

  void reply(int code, JsonNode json) {
    String text = json.toString();
    header("Content-Type", "application/json");
    send(reply -> reply.setStatusCode(code).end(text));
  }

  /** Closes the connection without ending the reply, as a server that is killed does. */
  void cut() {
    send(reply -> http.connection().close());
  }

  void whenClientLeaves(Runnable action) {
    http.response().closeHandler(closed -> action.run());
  }

  private void send(Consumer<HttpServerResponse> part) {
    serverThread.runOnContext(
        now -> {
          if (!http.response().closed() && !http.response().ended()) {
            part.accept(http.response());
          }
        });
  }
}
