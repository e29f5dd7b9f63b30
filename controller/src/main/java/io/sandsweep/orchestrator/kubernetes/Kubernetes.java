package io.sandsweep.orchestrator.kubernetes;

import io.fabric8.kubernetes.api.model.ListOptions;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.sandsweep.sandbox.Desired;
import io.sandsweep.sandbox.Layout;
import io.sandsweep.sandbox.Orchestrator;
import io.sandsweep.sandbox.Reporter;
import io.sandsweep.sandbox.Survey;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The kubelet as an {@link Orchestrator}. */
final class Kubernetes implements Orchestrator {
  static final String NAME = "kubernetes";
  private static final long PAGE_SIZE = 250;
  static final int MAX_PODS = 20_000;

  /** This many of the largest objects that etcd stores still make a reply within the limit. */
  private static final long SMALL_PAGE_SIZE = 10;

  private static final int MAX_PAGES = 10_000;

  /**
   * How to reach the API, and what to write to it.
   *
   * @param kubeconfig null for the usual search
   */
  record Settings(
      String nodeName,
      @Nullable Path kubeconfig,
      boolean hideOtherNamespaces,
      boolean nodeCondition) {}

  private final Settings settings;
  private final Layout layout;
  private final KubernetesClient client;
  private final ApiCache cache = new ApiCache();
  private volatile @Nullable ApiWatch watch;

  Kubernetes(Settings settings, Layout layout) throws IOException {
    this.settings = settings;
    this.layout = layout;
    this.client = ApiClient.slim(settings.kubeconfig);
  }

  @Override
  public String name() {
    return NAME;
  }

  @Override
  public String nodeName() {
    return settings.nodeName;
  }

  @Override
  public Layout layout() {
    return layout;
  }

  @Override
  public Desired read(Survey survey) {

    ApiCache.Snapshot answer = null;
    cache.readBegins();
    try {
      List<PodFacts> pods = listPods();
      NodeObject node = NodeObject.all(client).withName(nodeName()).get();
      answer = new ApiCache.Snapshot(node == null ? null : NodeFacts.of(node), pods);
      return verdicts(answer, survey);
    } catch (RuntimeException failure) {
      return new Desired.Unknown(
          "cannot read the API at " + client.getMasterUrl() + ": " + ApiClient.describe(failure));
    } finally {
      cache.readEnds(answer);
    }
  }

  private List<PodFacts> listPods() {
    try {
      return listPods(PAGE_SIZE);
    } catch (RuntimeException failure) {
      if (ApiClient.isTooLarge(failure)) {
        return listPods(SMALL_PAGE_SIZE);
      }
      throw failure;
    }
  }

  /** With no resourceVersion, so that the answer is the latest; all of it, or an exception. */
  private List<PodFacts> listPods(long pageSize) {
    var pods = new ArrayList<PodFacts>();
    var options = new ListOptions();
    options.setLimit(pageSize);
    for (int page = 0; page < MAX_PAGES; page++) {
      PodObject.Page list = PodObject.on(nodeName(), client).list(options);
      // "{}" would otherwise read as a node with no pods.
      if (list.getMetadata() == null
          || (list.getItems().isEmpty() && isBlank(list.getMetadata().getResourceVersion()))) {
        throw new IllegalStateException("the answer is not a list of pods");
      }
      list.getItems().forEach(pod -> pods.add(PodFacts.of(pod)));
      if (pods.size() > MAX_PODS) {
        throw new IllegalStateException("it lists more than " + MAX_PODS + " pods on this node");
      }
      if (isBlank(list.getMetadata().getContinue())) {
        return pods;
      }
      options.setContinue(list.getMetadata().getContinue());
    }
    throw new IllegalStateException("the list of pods has more than " + MAX_PAGES + " pages");
  }

  private static boolean isBlank(@Nullable String text) {
    return text == null || text.isEmpty();
  }

  @Override
  public Optional<Desired> lastHeard(Survey survey) {
    ApiWatch started = watch;
    return started == null || !started.isUnbroken()
        ? Optional.empty()
        : cache.snapshot().map(heard -> verdicts(heard, survey));
  }

  private Desired verdicts(ApiCache.Snapshot snapshot, Survey survey) {
    return PodVerdicts.of(nodeName(), snapshot.node(), snapshot.pods(), survey);
  }

  @Override
  public void watch(Watcher watcher) {
    cache.tell(watcher);
    var started = new ApiWatch(client, nodeName(), cache);
    started.awaitFirstAnswers();
    watch = started;
  }

  @Override
  public List<Reporter> reporters(Reporter.Deliveries deliveries) {
    var events = new EventReporter(client, nodeName(), settings.hideOtherNamespaces, deliveries);
    return settings.nodeCondition
        ? List.of(events, new NodeCondition(client, nodeName()))
        : List.of(events);
  }
}
