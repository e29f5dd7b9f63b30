package io.sandsweep.e2e.cluster;

import static io.sandsweep.e2e.cluster.Patience.await;
import static org.assertj.core.api.Assertions.assertThat;

import io.sandsweep.e2e.api.Event;
import io.sandsweep.e2e.api.Json;
import io.sandsweep.e2e.deploy.Checkout;
import io.sandsweep.e2e.node.Metrics;
import io.sandsweep.e2e.node.Result;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** sandsweep, as the chart installs it. */
public final class Agent {
  private static final String PODS = "/api/v1/namespaces/sandsweep/pods";
  private static final String DAEMON_SET =
      "/apis/apps/v1/namespaces/sandsweep/daemonsets/sandsweep";
  private static final String EVENTS =
      "/apis/events.k8s.io/v1/events?labelSelector=app.kubernetes.io/managed-by%3Dsandsweep";

  /** How long it gets between a fault and the deletion, where no test waits for a full pass. */
  public static final Duration TIME_TO_NOTICE = Duration.ofSeconds(5);

  private final Cluster cluster;

  Agent(Cluster cluster) {
    this.cluster = cluster;
  }

  /**
   * In mode clean and with no delay at the start, and otherwise with the chart's defaults. Each
   * value is {@code key=value}, and overrides those.
   */
  public void install(String... values) {
    cluster
        .api()
        .create("/api/v1/namespaces", Api.yaml(Checkout.read("deploy/manifests/namespace.yaml")));
    upgradeTo(Release.CURRENT, values);
  }

  /** Each value is {@code key=value}. Those of an earlier upgrade are forgotten. */
  void upgradeTo(Release release, String... values) {
    Result helm = tryUpgradeTo(release, values);
    assertThat(helm.exitCode()).as("the exit code of %s", helm).isZero();
    await(
        () -> {
          JsonNode set = cluster.api().get(DAEMON_SET);
          assertThat(set.at("/status/observedGeneration"))
              .isEqualTo(set.at("/metadata/generation"));
          assertThat(Json.text(set, "/status/updatedNumberScheduled")).isEqualTo("1");
          assertThat(pod().isReady()).as("whether the agent is ready").isTrue();
        });
  }

  Result tryUpgradeTo(Release release, String... values) {
    var options = new ArrayList<>(List.of("--namespace=sandsweep"));
    Stream.concat(
            Stream.of("mode=clean", "startJitter=0s", "image.tag=" + release.tag()),
            Stream.of(values))
        .forEach(value -> options.add("--set=" + value));
    return cluster.node().installChart(release.chart(), options);
  }

  Pod pod() {
    List<JsonNode> pods = cluster.api().list(PODS);
    assertThat(pods).as("the agent's pods").hasSize(1);
    return new Pod(cluster, pods.get(0), List.of());
  }

  /** Runs this while the agent's process is stopped, so that it sees none of it happen. */
  void whileFrozen(Runnable action) {
    Pod pod = pod();
    pod.signal("STOP");
    try {
      action.run();
    } finally {
      pod.signal("CONT");
    }
  }

  /** Runs a command of sandsweep's in the agent's pod. */
  Result cli(String arguments) {
    return pod().run("sandsweep " + arguments);
  }

  Metrics metrics() {
    return new Metrics(cluster.api().text(PODS + "/" + pod().name() + ":9847/proxy/metrics"));
  }

  /** Waits for a full pass that ends so long after this call that it cannot have begun before. */
  void awaitPass() {
    double after = Instant.now().plusSeconds(5).getEpochSecond();
    await(
        Patience.TWO_TIMERS,
        () ->
            assertThat(metrics().value("sandsweep_last_pass_timestamp_seconds"))
                .isGreaterThan(after));
  }

  List<Event> events() {
    return cluster.api().list(EVENTS).stream().map(Event::new).toList();
  }

  /**
   * The journal's entries that have this text. It reads the file, which is cheap enough to poll.
   */
  List<JsonNode> journal(String text) {
    return grep(text, "/var/lib/sandsweep/journal.jsonl").lines().map(Json::parse).toList();
  }

  /** The lines of its log that have this text. */
  String log(String text) {
    return grep(text, "/var/log/pods/sandsweep_*/*/*.log");
  }

  private String grep(String text, String files) {
    return cluster.node().sh("grep -hsF \"$1\" " + files + " || true", text);
  }
}
