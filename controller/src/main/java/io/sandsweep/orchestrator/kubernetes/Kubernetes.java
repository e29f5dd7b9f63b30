package io.sandsweep.orchestrator.kubernetes;

import io.sandsweep.model.Workload;
import io.sandsweep.model.text.UnknownText;
import io.sandsweep.orchestrator.kubernetes.api.ApiCache;
import io.sandsweep.orchestrator.kubernetes.api.ApiClient;
import io.sandsweep.orchestrator.kubernetes.api.ApiConnection;
import io.sandsweep.orchestrator.kubernetes.api.ApiFailure;
import io.sandsweep.orchestrator.kubernetes.api.ApiList;
import io.sandsweep.orchestrator.kubernetes.api.ApiRefusal;
import io.sandsweep.orchestrator.kubernetes.api.ApiWatch;
import io.sandsweep.orchestrator.kubernetes.api.ListedPods;
import io.sandsweep.orchestrator.kubernetes.api.NodeFacts;
import io.sandsweep.orchestrator.kubernetes.api.PodFacts;
import io.sandsweep.orchestrator.kubernetes.csi.CsiDrivers;
import io.sandsweep.orchestrator.kubernetes.events.EventForm;
import io.sandsweep.orchestrator.kubernetes.events.EventReporter;
import io.sandsweep.orchestrator.kubernetes.events.NodeCondition;
import io.sandsweep.orchestrator.kubernetes.inquiry.PodInquirer;
import io.sandsweep.sandbox.Layout;
import io.sandsweep.sandbox.Sandbox;
import io.sandsweep.sandbox.Survey;
import io.sandsweep.sandbox.desired.Desired;
import io.sandsweep.sandbox.desired.Inquiry;
import io.sandsweep.sandbox.desired.Orchestrator;
import io.sandsweep.sandbox.status.OpenEvents;
import io.sandsweep.sandbox.status.Reporter;
import io.sandsweep.util.Fields;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The kubelet as an {@link Orchestrator}. */
final class Kubernetes implements Orchestrator {
  static final String NAME = "kubernetes";
  static final Duration TIMEOUT = Duration.ofSeconds(10);
  private static final Duration LOOKUP_TIMEOUT = Duration.ofSeconds(3);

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
  private final ApiClient client;

  /** For what no verdict depends on, so that its Retry-After holds back no fresh read. */
  private final ApiClient lookups;

  private final ApiList pods;
  private final CsiDrivers drivers;
  private final ClaimedVolumes claimed;
  private final PodInquirer inquirer;
  private final ApiCache cache = new ApiCache();
  private final List<ApiWatch> watches;

  Kubernetes(Settings settings, Layout layout) throws IOException {
    this.settings = settings;
    this.layout = layout;
    this.drivers = new CsiDrivers(layout.home());
    ApiConnection connection = ApiConnection.of(settings.kubeconfig);
    this.client = new ApiClient(connection, TIMEOUT);
    this.lookups = new ApiClient(connection, LOOKUP_TIMEOUT);
    this.claimed = new ClaimedVolumes(lookups, settings.nodeName);
    this.inquirer = new PodInquirer(client, lookups, settings.nodeName, layout.home());
    this.pods =
        ApiList.of("api/v1", "pods", PodFacts.FIELDS)
            .withFields("spec.nodeName=" + settings.nodeName);
    ApiList thisNode =
        ApiList.of("api/v1", "nodes", NodeFacts.FIELDS)
            .withFields("metadata.name=" + settings.nodeName);
    this.watches =
        List.of(
            watchOf(
                pods,
                pod -> cache.podSeen(PodFacts.of(pod)),
                pod -> cache.podDeleted(PodFacts.of(pod))),
            watchOf(
                thisNode,
                node -> cache.nodeSeen(NodeFacts.of(node)),
                node -> cache.nodeSeen(null)));
  }

  private ApiWatch watchOf(ApiList list, Fields.Receiver seen, Fields.Receiver deleted) {
    var listener = new ApiWatch.Listener(seen, deleted, cache::listedAnew, cache::changed);
    return new ApiWatch(client, list, ApiWatch.Timing.USUAL, listener);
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
  public Desired.Snapshot read(Survey survey) {
    ApiCache.Snapshot toCache = null;
    cache.readBegins();
    try {
      ListedPods listed = pods.read(client, () -> new ListedPods(survey));
      NodeFacts node = readNode();
      toCache = listed.isComplete() ? new ApiCache.Snapshot(node, listed.pods()) : null;
      List<PodFacts> found = listed.pods();
      claimed.lookUp(survey, found);
      Set<String> covered =
          listed.isComplete()
              ? null
              : survey.sandboxes().stream().map(Sandbox::id).collect(Collectors.toSet());
      return any -> PodVerdicts.of(nodeName(), node, found, covered, any, claimed::recordOf);
    } catch (IOException | RuntimeException failure) {
      return new Desired.Unknown(
          UnknownText.apiUnreadable(client.address(), ApiFailure.describe(failure)));
    } finally {
      cache.readEnds(toCache);
    }
  }

  private @Nullable NodeFacts readNode() throws IOException {
    try {
      return NodeFacts.of(client.get(NodeFacts.path(nodeName()), NodeFacts.FIELDS));
    } catch (ApiRefusal refusal) {
      if (refusal.code() == 404) {
        return null;
      }
      throw refusal;
    }
  }

  @Override
  public boolean announcesEnds() {
    return true;
  }

  @Override
  public Optional<Desired.Snapshot> lastHeard() {
    return watches.stream().allMatch(ApiWatch::isUnbroken)
        ? cache
            .snapshot()
            .map(
                heard ->
                    survey ->
                        PodVerdicts.of(
                            nodeName(),
                            heard.node(),
                            heard.pods(),
                            null,
                            survey,
                            claimed::recordOf))
        : Optional.empty();
  }

  @Override
  public void watch(Watcher watcher) {
    cache.tell(watcher);
    // A read that began before the watches' first lists would have to be made again.
    watches.stream().map(ApiWatch::start).toList().forEach(CompletableFuture::join);
  }

  @Override
  public Optional<Workload.Manifest> manifestOf(String sandboxId, String name) throws IOException {
    return new PodManifests(lookups, nodeName()).read(sandboxId, name);
  }

  @Override
  public Inquiry inquire(Inquiry.Questions questions) throws IOException {
    return inquirer.inquire(questions);
  }

  @Override
  public Drivers drivers() {
    return drivers;
  }

  @Override
  public List<Reporter> reporters(
      Reporter.Deliveries deliveries, OpenEvents open, Duration stuckAfter) {
    var events =
        new EventReporter(
            client,
            lookups,
            new EventForm(nodeName(), settings.hideOtherNamespaces),
            deliveries,
            open,
            stuckAfter);
    return settings.nodeCondition
        ? List.of(events, new NodeCondition(client, nodeName()))
        : List.of(events);
  }
}
