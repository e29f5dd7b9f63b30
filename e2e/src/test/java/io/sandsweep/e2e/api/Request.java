package io.sandsweep.e2e.api;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URI;
import java.net.URLDecoder;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Pattern;

/**
 * A request in the terms of RBAC. {@code resource} includes the subresource, as in {@code
 * nodes/status}; a part that the request lacks is the empty string.
 */
public record Request(
    String verb,
    String group,
    String resource,
    String namespace,
    String name,
    Map<String, String> query) {
  private static final Pattern PATH =
      Pattern.compile(
          "/(?:api|apis/(?<group>[^/]+))/v1(?:/namespaces/(?<namespace>[^/]+))?"
              + "/(?<plural>[^/]+)(?:/(?<name>[^/]+)(?<sub>/[^/]+)?)?");

  static Request parse(String method, String target) {
    URI uri = URI.create(target);
    Map<String, String> query = parseQuery(uri.getRawQuery());
    var path = PATH.matcher(uri.getPath());
    if (!path.matches()) {
      return new Request(method.toLowerCase(Locale.ROOT), "", uri.getPath(), "", "", query);
    }
    String name = orEmpty(path.group("name"));
    String verb =
        switch (method) {
          case "GET" ->
              "true".equals(query.get("watch")) ? "watch" : name.isEmpty() ? "list" : "get";
          case "POST" -> "create";
          case "PUT" -> "update";
          default -> method.toLowerCase(Locale.ROOT);
        };
    return new Request(
        verb,
        orEmpty(path.group("group")),
        path.group("plural") + orEmpty(path.group("sub")),
        orEmpty(path.group("namespace")),
        name,
        query);
  }

  public String parameter(String key) {
    return query.getOrDefault(key, "");
  }

  public boolean isWrite() {
    return !verb.equals("get") && !verb.equals("list") && !verb.equals("watch");
  }

  /** Whether the client accepts an answer from the server's cache, however old. */
  public boolean acceptsStale() {
    return parameter("resourceVersion").equals("0");
  }

  private static Map<String, String> parseQuery(String raw) {
    var query = new HashMap<String, String>();
    for (String pair : orEmpty(raw).split("&", -1)) {
      String[] parts = pair.split("=", 2);
      if (parts.length == 2) {
        query.put(parts[0], URLDecoder.decode(parts[1], UTF_8));
      }
    }
    return Map.copyOf(query);
  }

  private static String orEmpty(String text) {
    return Objects.requireNonNullElse(text, "");
  }
}
