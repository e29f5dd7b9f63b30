package io.sandsweep.plugin.api;

import io.sandsweep.util.Json;
import io.sandsweep.util.console.Exit;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.MissingNode;

/**
 * The little that the plugin needs to know of the chosen context.
 *
 * @param hasLoginProgram whether the first request may have to wait for a person
 * @param hasProxy whether requests may have to pass an HTTP or SOCKS proxy
 */
record Kubeconfig(String namespace, boolean hasLoginProgram, boolean hasProxy) {
  /** Ends the command unless a cluster was chosen: kubectl would fall back on localhost:8080. */
  static Kubeconfig read(Kubectl kubectl) throws IOException {
    kubectl
        .flag("--kubeconfig")
        .filter(file -> !Files.isReadable(Path.of(file)))
        .ifPresent(
            file -> {
              throw new Exit.Failure(Exit.USAGE, "cannot read the kubeconfig " + file);
            });
    Process view = kubectl.start(false, List.of("config", "view", "--output=json"));
    byte[] printed = view.getInputStream().readAllBytes();
    if (view.onExit().join().exitValue() != 0) {
      throw Kubectl.failureOf(view);
    }
    JsonNode config = Json.MAPPER.readTree(printed);

    String name = kubectl.flag("--context").orElse(config.path("current-context").asString(""));
    JsonNode context = entry(config, "context", name);
    if (context.isMissingNode() && !name.isEmpty()) {
      throw new Exit.Failure(Exit.USAGE, "the kubeconfig has no context '" + name + "'");
    }
    JsonNode cluster =
        entry(
            config,
            "cluster",
            kubectl.flag("--cluster").orElse(context.path("cluster").asString("")));
    JsonNode user =
        entry(config, "user", kubectl.flag("--user").orElse(context.path("user").asString("")));
    String server = kubectl.flag("--server").orElse(cluster.path("server").asString(""));
    if (server.isEmpty()
        && (kubectl.flag("--kubeconfig").isPresent()
            || System.getenv("KUBERNETES_SERVICE_HOST") == null)) {
      throw new Exit.Failure(Exit.USAGE, "no cluster is chosen: pass --kubeconfig or --context");
    }
    String variable = server.startsWith("http:") ? "http_proxy" : "https_proxy";
    return new Kubeconfig(
        context.path("namespace").asString("default"),
        user.has("exec"),
        cluster.has("proxy-url")
            || Stream.of(variable, variable.toUpperCase(Locale.ROOT))
                .anyMatch(it -> !System.getenv().getOrDefault(it, "").isEmpty()));
  }

  private static JsonNode entry(JsonNode config, String kind, String name) {
    return config
        .path(kind + "s")
        .valueStream()
        .filter(it -> it.path("name").asString("").equals(name))
        .map(it -> it.path(kind))
        .findFirst()
        .orElse(MissingNode.getInstance());
  }
}
