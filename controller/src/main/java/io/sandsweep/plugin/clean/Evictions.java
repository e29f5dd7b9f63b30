package io.sandsweep.plugin.clean;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.groupingBy;

import io.sandsweep.model.Remedy;
import io.sandsweep.model.Report;
import io.sandsweep.plugin.api.Api;
import io.sandsweep.plugin.api.Refusal;
import io.sandsweep.plugin.cluster.Workloads;
import io.sandsweep.plugin.cluster.Workloads.Pod;
import io.sandsweep.plugin.remote.Target;
import io.sandsweep.util.Json;
import io.sandsweep.util.Threads;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ObjectNode;

/**
 * Evicts the pods that hold a teardown up. The API refuses while a disruption budget does, so it
 * keeps asking.
 */
final class Evictions implements AutoCloseable {
  private static final Duration RETRY = Duration.ofSeconds(5);

  /** These replace a pod that is evicted, and count that as no failure. */
  private static final Pattern REPLACING_OWNER =
      Pattern.compile("(DaemonSet|ReplicaSet|ReplicationController|StatefulSet)/.*");

  /** {@code refusal} is absent if it was evicted. */
  record Eviction(String pod, boolean evicted, @Nullable String refusal) {
    String describe() {
      return evicted ? "evicted pod " + pod : "pod " + pod + " was not evicted: " + refusal;
    }
  }

  private final Api api;
  private final List<Pod> pending;
  private final Map<String, Eviction> outcomes = new ConcurrentSkipListMap<>();
  private final ScheduledExecutorService scheduler = Threads.scheduler("evict");
  private final AtomicBoolean hasBegun = new AtomicBoolean();

  Evictions(Api api, List<Pod> pods) {
    this.api = api;
    pending = new ArrayList<>(pods);
  }

  /**
   * The holders that are safe to restart. The node vouches that such a process serves no storage,
   * and the API that it is this very pod, on this node, and that a controller will replace it.
   */
  static List<Pod> candidates(Report plan, String node, Workloads workloads) throws IOException {
    var pods = new ArrayList<Pod>();
    Map<String, List<Report.HolderView>> byPod =
        plan.sandboxes().stream()
            .flatMap(Report.SandboxView::allHolders)
            .collect(
                groupingBy(
                    it -> requireNonNullElse(it.sandbox(), ""), TreeMap::new, Collectors.toList()));
    for (Map.Entry<String, List<Report.HolderView>> each : byPod.entrySet()) {
      Optional<Target> name = Target.reported(Target.Kind.POD, each.getKey());
      List<Report.HolderView> holders = each.getValue();
      if (name.isPresent()
          && holders.stream()
              .allMatch(
                  it -> it.remedyType().equals(Remedy.RestartSandbox.class.getSimpleName()))) {
        workloads
            .pod(name.get().namespace(), name.get().name())
            .filter(
                pod ->
                    pod.uid().equals(holders.get(0).sandboxId())
                        && pod.node().equals(node)
                        && pod.deadline() == null)
            .filter(pod -> pod.owners().stream().anyMatch(REPLACING_OWNER.asMatchPredicate()))
            .ifPresent(pods::add);
      }
    }
    return pods;
  }

  /** Only the first call counts. */
  void begin() {
    if (!hasBegun.getAndSet(true)) {
      var unused =
          scheduler.scheduleWithFixedDelay(
              () -> pending.removeIf(this::evict), 0, RETRY.toMillis(), TimeUnit.MILLISECONDS);
    }
  }

  List<Eviction> outcomes() {
    return List.copyOf(outcomes.values());
  }

  /** Returns false if it is worth another try. */
  private boolean evict(Pod pod) {
    ObjectNode eviction =
        Json.MAPPER.createObjectNode().put("apiVersion", "policy/v1").put("kind", "Eviction");
    eviction.putObject("metadata").put("namespace", pod.namespace()).put("name", pod.name());
    // A successor with the same name is not meant.
    eviction.putObject("deleteOptions").putObject("preconditions").put("uid", pod.uid());
    String name = pod.qualifiedName();
    try {
      api.create(
          Api.in("api/v1", pod.namespace(), "pods") + "/" + pod.name() + "/eviction", eviction);
      outcomes.put(name, new Eviction(name, true, null));
      return true;
    } catch (IOException failure) {
      outcomes.put(name, new Eviction(name, false, failure.getMessage()));
      return !(failure instanceof Refusal refusal && refusal.code() == Api.TOO_MANY_REQUESTS);
    }
  }

  /** Waits for a request that is under way, so that its outcome is told. */
  @Override
  public void close() throws InterruptedIOException {
    scheduler.shutdown();
    try {
      scheduler.awaitTermination(1, TimeUnit.MINUTES);
    } catch (InterruptedException interrupted) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("interrupted");
    }
  }
}
