package io.sandsweep.orchestrator.kubernetes;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.KubernetesResourceList;
import io.fabric8.kubernetes.api.model.ListOptions;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.dsl.Listable;
import io.sandsweep.orchestrator.kubernetes.ClusterView.Agent;
import io.sandsweep.orchestrator.kubernetes.ClusterView.Erased;
import io.sandsweep.orchestrator.kubernetes.ClusterView.Machine;
import io.sandsweep.orchestrator.kubernetes.ClusterView.Report;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Reads the state of a whole cluster from its API, with an operator's own credentials. */
public final class ClusterReader implements AutoCloseable {
  private static final long PAGE = 250;
  private static final int TIMEOUT_MILLIS = 60_000;
  private static final String AGENTS = "app.kubernetes.io/name=sandsweep";

  private final KubernetesClient client;

  private ClusterReader(KubernetesClient client) {
    this.client = client;
  }

  /**
   * Makes no request yet.
   *
   * @throws IOException if the kubeconfig does not lead to the cluster that was asked for
   */
  public static ClusterReader of(@Nullable Path kubeconfig, @Nullable String context)
      throws IOException {
    KubernetesClient client = ApiClient.create(kubeconfig, context);
    Config config = client.getConfiguration();
    // fabric8 falls back on another context, or on a default address: the wrong cluster's answer.
    String chosen =
        config.getCurrentContext() == null ? null : config.getCurrentContext().getName();
    if (context != null && !context.equals(chosen)) {
      client.close();
      throw new IOException("the kubeconfig has no context '" + context + "'");
    }
    if (chosen == null && System.getenv("KUBERNETES_SERVICE_HOST") == null) {
      client.close();
      throw new IOException("no cluster is chosen: pass --kubeconfig or --context");
    }
    // The server looks through every event to find those with a label.
    config.setRequestTimeout(TIMEOUT_MILLIS);
    return new ClusterReader(client);
  }

  /**
   * Judges the nodes that {@code nodeSelector} chooses, or all if it is empty.
   *
   * @throws IOException if any part cannot be read
   */
  public ClusterStatus read(String nodeSelector) throws IOException {
    // Events first: an agent that restarts after that is then seen to have done so.
    List<Report> reports =
        list(
            "events",
            client.events().v1().events().inAnyNamespace(),
            EventMarks.LABEL + "=" + EventMarks.LABEL_VALUE,
            "type=Warning",
            Report::of);
    List<Erased> erased = erased();
    List<Agent> agents = list("pods", client.pods().inAnyNamespace(), AGENTS, "", Agent::of);
    List<Machine> machines = list("nodes", client.nodes(), nodeSelector, "", Machine::of);
    return ClusterVerdict.judge(new ClusterView(machines, agents, reports, erased), Instant.now());
  }

  private List<Erased> erased() throws IOException {
    List<Erased> erased = new ArrayList<>();
    Instant recently = Instant.now().minus(ClusterVerdict.HEARD_WITHIN);
    for (ObjectMeta namespace :
        list(
            "namespaces",
            client.namespaces(),
            "",
            "status.phase=Terminating",
            it -> it.getMetadata())) {
      Optional<Instant> deleted =
          ClusterView.time(namespace.getDeletionTimestamp()).filter(recently::isBefore);
      if (deleted.isPresent()) {
        var pods = client.pods().inNamespace(namespace.getName());
        list("pods", pods, "", "", pod -> Erased.of(pod, deleted.get()))
            .forEach(pod -> pod.ifPresent(erased::add));
      }
    }
    return erased;
  }

  /** A consistent list, of which only one page is in memory as whole objects. */
  private <T extends HasMetadata, R> List<R> list(
      String what,
      Listable<? extends KubernetesResourceList<T>> source,
      String labels,
      String fields,
      Function<T, R> keep)
      throws IOException {
    var options = new ListOptions();
    options.setLimit(PAGE);
    options.setLabelSelector(labels.isEmpty() ? null : labels);
    options.setFieldSelector(fields.isEmpty() ? null : fields);
    List<R> kept = new ArrayList<>();
    try {
      do {
        KubernetesResourceList<T> page = source.list(options);
        page.getItems().forEach(item -> kept.add(keep.apply(item)));
        options.setContinue(page.getMetadata().getContinue());
      } while (options.getContinue() != null && !options.getContinue().isEmpty());
    } catch (RuntimeException e) {
      throw new IOException(
          "cannot list %s at %s: %s".formatted(what, client.getMasterUrl(), ApiClient.describe(e)),
          e);
    }
    return kept;
  }

  @Override
  public void close() {
    client.close();
  }
}
