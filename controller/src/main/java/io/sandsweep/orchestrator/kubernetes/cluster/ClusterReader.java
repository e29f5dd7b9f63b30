package io.sandsweep.orchestrator.kubernetes.cluster;

import io.sandsweep.model.EventMarks;
import io.sandsweep.orchestrator.JsonApi;
import io.sandsweep.orchestrator.kubernetes.api.ApiClient;
import io.sandsweep.orchestrator.kubernetes.api.ApiFailure;
import io.sandsweep.orchestrator.kubernetes.api.ApiList;
import io.sandsweep.orchestrator.kubernetes.cluster.ClusterView.Agent;
import io.sandsweep.orchestrator.kubernetes.cluster.ClusterView.Erased;
import io.sandsweep.orchestrator.kubernetes.cluster.ClusterView.Machine;
import io.sandsweep.orchestrator.kubernetes.cluster.ClusterView.Report;
import io.sandsweep.util.Fields;
import io.sandsweep.util.Timestamps;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Reads the state of a whole cluster from its API, with an operator's own credentials. */
public final class ClusterReader {
  private static final ApiList WARNINGS =
      ApiList.of("apis/events.k8s.io/v1", "events", Report.FIELDS)
          .withLabels(EventMarks.LABEL + "=" + EventMarks.LABEL_VALUE)
          .withFields("type=Warning");
  private static final ApiList AGENTS =
      ApiList.of("api/v1", "pods", Agent.FIELDS).withLabels("app.kubernetes.io/name=sandsweep");
  private static final ApiList NODES = ApiList.of("api/v1", "nodes", Machine.FIELDS);
  private static final ApiList TERMINATING =
      ApiList.of("api/v1", "namespaces", Fields.of("metadata.name", "metadata.deletionTimestamp"))
          .withFields("status.phase=Terminating");

  private final ApiClient client;

  public ClusterReader(ApiClient client) {
    this.client = client;
  }

  /**
   * Judges the nodes that {@code nodeSelector} chooses, or all if it is empty; of those, {@code
   * onlyNode} if it is given.
   *
   * @throws IOException if any part cannot be read
   */
  public ClusterStatus read(
      String nodeSelector, @Nullable String onlyNode, ClusterVerdict.Kubectl kubectl)
      throws IOException {
    // Events first: an agent that restarts after that is then seen to have done so.
    List<Report> reports =
        list(WARNINGS, () -> new ClusterReports(Runtime.getRuntime().maxMemory() / 3 * 2))
            .reports();
    List<Erased> erased = erased();
    List<Agent> agents = keep(AGENTS, pod -> Optional.of(Agent.of(pod)));
    List<Machine> machines =
        keep(
            NODES
                .withLabels(nodeSelector)
                .withFields(onlyNode == null ? "" : "metadata.name=" + onlyNode),
            node -> Optional.of(Machine.of(node)));
    return ClusterVerdict.judge(
        new ClusterView(machines, agents, reports, erased), Instant.now(), kubectl);
  }

  private List<Erased> erased() throws IOException {
    List<Erased> erased = new ArrayList<>();
    Instant recently = Instant.now().minus(ClusterVerdict.HEARD_WITHIN);
    for (JsonNode namespace : keep(TERMINATING, Optional::of)) {
      Optional<Instant> deleted =
          Timestamps.parse(Fields.text(namespace, "/metadata/deletionTimestamp"))
              .filter(recently::isBefore);
      if (deleted.isPresent()) {
        String name = JsonApi.segment(Fields.text(namespace, "/metadata/name"));
        ApiList pods = ApiList.of("api/v1/namespaces/" + name, "pods", Erased.FIELDS);
        erased.addAll(keep(pods, pod -> Erased.of(pod, deleted.get())));
      }
    }
    return erased;
  }

  private record Selection<R>(Function<JsonNode, Optional<R>> select, List<R> kept)
      implements Fields.Receiver {
    @Override
    public void accept(JsonNode object) {
      select.apply(object).ifPresent(kept::add);
    }
  }

  private <R> List<R> keep(ApiList source, Function<JsonNode, Optional<R>> select)
      throws IOException {
    return list(source, () -> new Selection<>(select, new ArrayList<R>())).kept();
  }

  private <T extends Fields.Receiver> T list(ApiList source, Supplier<T> receivers)
      throws IOException {
    try {
      return source.read(client, receivers);
    } catch (IOException | RuntimeException e) {
      throw new IOException(
          "cannot list %s at %s: %s"
              .formatted(source.plural(), client.address(), ApiFailure.describe(e)),
          e);
    }
  }
}
