package io.sandsweep.orchestrator.nomad;

import io.sandsweep.orchestrator.JsonApi;
import io.sandsweep.orchestrator.nomad.BlockingQuery.Result;
import io.sandsweep.sandbox.Layout;
import io.sandsweep.sandbox.Survey;
import io.sandsweep.sandbox.desired.Desired;
import io.sandsweep.sandbox.desired.Orchestrator;
import io.sandsweep.util.Fields;
import java.io.IOException;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The local Nomad client as an {@link Orchestrator}. */
final class Nomad implements Orchestrator {
  static final String NAME = "nomad";

  private static final Fields AGENT = Fields.of("stats.client.node_id");
  private static final Fields NODE = Fields.of("ID", "Status");

  /** A read holds until the watches have news: {@code news} is their count when it began. */
  private record Read(String nodeId, List<Allocation> allocations, int news) {}

  private final String nodeName;
  private final AllocLayout layout;
  private final JsonApi api;
  private final BlockingQuery<String> nodeWatch;
  private final BlockingQuery<Set<Allocation>> allocationWatch;
  private final AtomicInteger news = new AtomicInteger();
  private volatile @Nullable Read last;

  Nomad(String nodeName, AllocLayout layout, JsonApi api) {
    this.nodeName = nodeName;
    this.layout = layout;
    this.api = api;
    nodeWatch = new BlockingQuery<>((query, timeout) -> status(layout.nodeId(), query, timeout));
    allocationWatch =
        new BlockingQuery<>((query, timeout) -> allocations(layout.nodeId(), query, timeout));
  }

  @Override
  public String name() {
    return NAME;
  }

  @Override
  public String nodeName() {
    return nodeName;
  }

  @Override
  public Layout layout() {
    return layout;
  }

  @Override
  public Desired.Snapshot read(Survey survey) {
    int newsBefore = news.get();
    String nodeId = layout.nodeId();
    try {
      requireThisNode(nodeId);
      // On both sides of the list: a policy that changes meanwhile is caught by one or the other.
      TokenScope.requireEveryNamespace(api);
      List<Allocation> allocations =
          List.copyOf(fromLeader(allocations(nodeId, "", JsonApi.TIMEOUT)));
      TokenScope.requireEveryNamespace(api);
      last = new Read(nodeId, allocations, newsBefore);
      return any -> AllocVerdicts.of(allocations, any);
    } catch (IOException failure) {
      last = null;
      return new Desired.Unknown("Nomad: " + failure.getMessage());
    }
  }

  /** Nomad answers an id that it does not know with an empty list of allocations, and no error. */
  private void requireThisNode(String nodeId) throws IOException {
    if (nodeId.isEmpty()) {
      throw new IOException(
          "there is no node id in "
              + layout.nodeIdFile()
              + "; check --nomad-data-dir and --nomad-state-dir");
    }
    String agents = Fields.text(api.get("/v1/agent/self", AGENT), "/stats/client/node_id");
    if (!agents.equals(nodeId)) {
      throw new IOException(
          "the agent at %s is %s, and the data directory is node %s's; check --nomad-addr and --nomad-data-dir"
              .formatted(api.address(), agents.isEmpty() ? "no client" : "node " + agents, nodeId));
    }
    String status = fromLeader(status(nodeId, "", JsonApi.TIMEOUT));
    if (!status.equals("ready")) {
      throw new IOException("node " + nodeId + " is \"" + status + "\", not ready");
    }
  }

  private Result<String> status(String nodeId, String query, Duration timeout) throws IOException {
    JsonApi.Reply reply = api.get(nodePath(nodeId) + query, NODE, timeout);
    return new Result<>(Fields.text(reply.json(), "/Status"), reply.headers());
  }

  private Result<Set<Allocation>> allocations(String nodeId, String query, Duration timeout)
      throws IOException {
    var list = new AllocationList();
    JsonApi.Reply reply =
        api.get(nodePath(nodeId) + "/allocations" + query, AllocationList.FIELDS, timeout, list);
    return new Result<>(new LinkedHashSet<>(list.all(reply.json())), reply.headers());
  }

  /** Without {@code stale}, a request is forwarded to the leader. */
  private static <T> T fromLeader(Result<T> reply) throws IOException {
    if (reply.headers().allValues("X-Nomad-KnownLeader").contains("false")) {
      throw new IOException("the servers have no leader");
    }
    return reply.value();
  }

  private static String nodePath(String nodeId) {
    return "/v1/node/" + JsonApi.segment(nodeId);
  }

  @Override
  public Optional<Desired.Snapshot> lastHeard() {
    return Optional.ofNullable(last)
        .filter(read -> nodeWatch.isUnbroken() && allocationWatch.isUnbroken())
        .filter(read -> read.news == news.get() && read.nodeId.equals(layout.nodeId()))
        .map(read -> survey -> AllocVerdicts.of(read.allocations, survey));
  }

  @Override
  public Optional<String> nameOf(String sandboxId) {
    return Stream.ofNullable(last)
        .flatMap(read -> read.allocations.stream())
        .filter(allocation -> allocation.id().equals(sandboxId))
        .map(Allocation::name)
        .findFirst();
  }

  @Override
  public void watch(Watcher watcher) {
    CompletableFuture.allOf(
            nodeWatch.start(
                (before, after) -> {
                  news.incrementAndGet();
                  watcher.changed();
                }),
            allocationWatch.start(
                (before, after) -> {
                  news.incrementAndGet();
                  if (before == null || after == null) {
                    watcher.changed();
                  } else {
                    differing(before, after).forEach(watcher::mentioned);
                  }
                }))
        .join();
  }

  private static Stream<String> differing(Set<Allocation> before, Set<Allocation> after) {
    return Stream.concat(before.stream(), after.stream())
        .filter(each -> !before.contains(each) || !after.contains(each))
        .flatMap(each -> Stream.of(each.id(), each.previous()))
        .filter(id -> !id.isEmpty())
        .distinct();
  }
}
