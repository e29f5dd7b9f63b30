package io.sandsweep.e2e.deploy;

import static io.sandsweep.e2e.node.Wait.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.sandsweep.e2e.api.Json;
import io.sandsweep.e2e.node.Command;
import io.sandsweep.e2e.node.TestNode;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse.BodyHandlers;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;

/** A real Prometheus that scrapes one controller, labelled as the chart's monitors would. */
final class Prometheus {
  private static final String CONFIG =
      """
      global: {scrape_interval: 500ms, evaluation_interval: 500ms}
      rule_files: [rules.yaml]
      scrape_configs:
        - job_name: sandsweep
          static_configs: [{targets: ["%s"], labels: {node: %s}}]
      """;

  private final HttpClient http =
      HttpClient.newBuilder().proxy(HttpClient.Builder.NO_PROXY).build();
  private final long started = Instant.now().getEpochSecond();
  private final String address = "127.0.0.1:" + freePort();

  /** It runs on the node, and so ends with it. */
  Prometheus(TestNode node, String target, String rules) throws IOException {
    var home = node.path("prometheus").mkdirs();
    home.resolve("rules.yaml").write(rules);
    var config = home.resolve("config.yaml").write(CONFIG.formatted(target, TestNode.NAME));
    Command server =
        node.host()
            .start(
                Map.of(),
                Tool.PROMETHEUS.path(),
                "--config.file=" + config,
                "--storage.tsdb.path=" + home.resolve("data"),
                "--web.listen-address=" + address);
    eventually(() -> assertThat(server.err()).contains("Server is ready"));
    await("up == 1");
  }

  /** Waits until the query has had a result. */
  void await(String query) {
    eventually(() -> assertThat(history(query)).as(query).isNotEmpty());
  }

  /** Every number that the query has given since the start, of all its series. */
  List<Double> history(String query) throws IOException, InterruptedException {
    var uri =
        URI.create(
            "http://%s/api/v1/query_range?step=0.25&start=%d&end=%s&query=%s"
                .formatted(address, started, Instant.now(), URLEncoder.encode(query, UTF_8)));
    var request = HttpRequest.newBuilder(uri).timeout(Duration.ofSeconds(30)).build();
    var response = http.send(request, BodyHandlers.ofString());
    assertThat(response.statusCode()).as("%s: %s", query, response.body()).isEqualTo(200);
    return Json.parse(response.body())
        .at("/data/result")
        .valueStream()
        .flatMap(series -> series.get("values").valueStream())
        .map(sample -> Double.valueOf(sample.get(1).asString()))
        .filter(Double::isFinite)
        .toList();
  }

  private static int freePort() throws IOException {
    try (var socket = new ServerSocket(0, 0, InetAddress.getLoopbackAddress())) {
      return socket.getLocalPort();
    }
  }
}
