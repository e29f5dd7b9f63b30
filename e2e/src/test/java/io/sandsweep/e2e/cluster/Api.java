package io.sandsweep.e2e.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.sandsweep.e2e.api.Json;
import io.sandsweep.e2e.node.Io;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.util.List;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.MissingNode;
import tools.jackson.dataformat.yaml.YAMLMapper;

/**
 * The API, through {@code kubectl proxy} on a Unix socket. Starting kubectl for each poll would
 * starve the node. A refusal is an {@link AssertionError}, so that a wait tries again.
 */
final class Api {
  private static final YAMLMapper YAML = new YAMLMapper();

  private record Response(int status, String body) {
    String successfulBody() {
      if (status / 100 != 2) {
        throw new AssertionError("the API answered " + status + ": " + body);
      }
      return body;
    }
  }

  private final Path socket;
  private final String commonHeaders;

  Api(Path socket) {
    this(socket, "Host: localhost");
  }

  private Api(Path socket, String commonHeaders) {
    this.socket = socket;
    this.commonHeaders = commonHeaders;
  }

  /** With this token instead of the admin's. */
  Api as(String token) {
    return new Api(socket, commonHeaders + "\r\nAuthorization: Bearer " + token);
  }

  static JsonNode yaml(String text) {
    return YAML.readTree(text);
  }

  /** A missing node if there is no such object. */
  JsonNode get(String path) {
    Response response = send("GET", path, "");
    return response.status == 404
        ? MissingNode.getInstance()
        : Json.parse(response.successfulBody());
  }

  List<JsonNode> list(String path) {
    return get(path).path("items").valueStream().toList();
  }

  String text(String path) {
    return send("GET", path, "").successfulBody();
  }

  JsonNode create(String collection, JsonNode object) {
    return Json.parse(send("POST", collection, object.toString()).successfulBody());
  }

  /** Applies a merge patch, written in YAML. */
  void patch(String path, String patch) {
    send("PATCH", path, yaml(patch).toString()).successfulBody();
  }

  void delete(String path) {
    send("DELETE", path, "").successfulBody();
  }

  /** In HTTP/1.0, where the body is simply all that comes until the connection closes. */
  private Response send(String method, String path, String body) {
    String request =
        String.join(
            "\r\n",
            method + " " + path + " HTTP/1.0",
            commonHeaders,
            "Content-Type: application/" + (method.equals("PATCH") ? "merge-patch+json" : "json"),
            "Content-Length: " + body.getBytes(UTF_8).length,
            "",
            body);
    String response =
        Io.get(
            () -> {
              try (var channel = SocketChannel.open(UnixDomainSocketAddress.of(socket))) {
                Channels.newOutputStream(channel).write(request.getBytes(UTF_8));
                return new String(Channels.newInputStream(channel).readAllBytes(), UTF_8);
              }
            });
    return new Response(
        Integer.parseInt(response.split(" ", 3)[1]),
        response.substring(response.indexOf("\r\n\r\n") + 4));
  }
}
