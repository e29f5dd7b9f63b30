package io.sandsweep.plugin.remote;

import static java.util.Objects.requireNonNullElse;

import io.sandsweep.model.Unanswered;
import io.sandsweep.plugin.api.Api;
import io.sandsweep.plugin.api.PodExec;
import io.sandsweep.plugin.api.UnreadableException;
import io.sandsweep.plugin.cluster.Agent;
import io.sandsweep.plugin.cluster.ClusterReader;
import io.sandsweep.plugin.cluster.Fleet;
import io.sandsweep.plugin.cluster.Route;
import io.sandsweep.plugin.cluster.Workloads;
import io.sandsweep.util.Text;
import io.sandsweep.util.Threads;
import io.sandsweep.util.console.Exit;
import io.sandsweep.util.console.Progress;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Runs {@code sandsweep} in nodes' agents. A {@code command} is its arguments, such as {@code
 * ["quarantine", "list"]}: no shell sees them, and the asking methods add {@code -o json}.
 */
public final class Cluster implements AutoCloseable {
  /** What the answers in flight may take together, so that it does not grow with the bound. */
  private static final int MEBIBYTES_IN_FLIGHT = 256;

  private static final int MOST_MEBIBYTES_EACH = 64;

  private final Api api;
  private final ClusterOptions options;
  private final ClusterReader reader;
  private final Map<String, Optional<Route>> routes = new HashMap<>();

  /** A node command whose answer is a document. It is meant to work for as long as {@code work}. */
  public record Request<T>(
      Class<T> type, List<String> command, Duration work, Consumer<String> progress) {
    public Request(Class<T> type, List<String> command) {
      this(type, command, Duration.ZERO, line -> {});
    }
  }

  Cluster(Api api, ClusterOptions options) {
    this.api = api;
    this.options = options;
    reader = new ClusterReader(api, options.agentNamespace);
  }

  /** Of what the operator has named: from {@code -n}, or else the context. */
  public String namespace() {
    if (options.allNamespaces) {
      throw new Exit.Failure(
          Exit.USAGE, "a name cannot be looked up across all namespaces; use -n instead of -A");
    }
    return options.namespace().orElseGet(api::namespace);
  }

  public Api api() {
    return api;
  }

  public ClusterReader reader() {
    return reader;
  }

  public Workloads workloads() {
    return new Workloads(api);
  }

  /** Asks every node that {@code --selector} chooses, and that should have an agent. */
  public <T> Replies<T> askAll(Class<T> type, List<String> command) throws UnreadableException {
    Fleet fleet = reader.fleet(options.selector, null);
    if (fleet.machines().isEmpty()) {
      throw new Exit.Failure(Exit.CANNOT_KNOW, fleet.whyEmpty(options.selector));
    }
    return askThrough(fleet.routes(), new Request<>(type, command));
  }

  /** Asks the node of a {@code --node} option, or all if that was not given. */
  public <T> Replies<T> askOneOrAll(@Nullable String node, Class<T> type, List<String> command)
      throws UnreadableException {
    if (node == null) {
      return askAll(type, command);
    }
    requireNode(node);
    return ask(List.of(node), type, command);
  }

  /** Asks a few nodes by name. One that does not exist has not answered. */
  public <T> Replies<T> ask(Collection<String> nodes, Class<T> type, List<String> command)
      throws UnreadableException {
    return ask(nodes, new Request<>(type, command));
  }

  public <T> Replies<T> ask(Collection<String> nodes, Request<T> request)
      throws UnreadableException {
    var chosen = new ArrayList<Route>();
    for (String node : nodes) {
      chosen.add(routeTo(node));
    }
    return askThrough(chosen, request);
  }

  /**
   * Copies a command's output, of any length, to {@code out}. A node that does not answer ends this
   * command with exit code 3.
   */
  public Ending stream(String node, List<String> command, OutputStream out) throws IOException {
    Route route = routeTo(node);
    try {
      return run(route, command, out, options.timeout, PodExec.Limit.EACH_SILENCE, line -> {});
    } catch (IOException failure) {
      throw new Exit.Failure(
          Exit.CANNOT_KNOW, "no answer from " + node + ": " + failure.getMessage());
    }
  }

  /** Ends the command, with exit code 2, unless the cluster has this node. */
  public void requireNode(String node) throws UnreadableException {
    if (lookUp(Target.requireName(node)).isEmpty()) {
      throw new Exit.Failure(Exit.USAGE, "the cluster has no node " + node);
    }
  }

  private Route routeTo(String node) throws UnreadableException {
    return lookUp(node).orElseGet(() -> new Route.Closed(node, "the cluster has no such node"));
  }

  private Optional<Route> lookUp(String node) throws UnreadableException {
    Optional<Route> route = routes.containsKey(node) ? routes.get(node) : reader.routeTo(node);
    routes.put(node, route);
    return route;
  }

  public <T> Replies<T> askThrough(List<Route> all, Request<T> request) {
    int threads = Math.max(1, Math.min(options.parallel, all.size()));
    int mebibytes = Math.min(MOST_MEBIBYTES_EACH, MEBIBYTES_IN_FLIGHT / threads);
    var done = new AtomicInteger();
    ExecutorService pool = Executors.newFixedThreadPool(threads, it -> Threads.daemon("ask", it));
    // A command that works for a while has progress of its own to show.
    try (var shown =
        request.work.isZero()
            ? new Progress(() -> "asked " + done + " of " + Text.count(all.size(), "node"))
            : null) {
      List<CompletableFuture<Replies<T>>> asked =
          all.stream()
              .map(
                  route ->
                      CompletableFuture.supplyAsync(() -> askOne(route, request, mebibytes), pool)
                          .whenComplete((replies, failure) -> done.incrementAndGet()))
              .toList();
      List<Replies<T>> each = asked.stream().map(CompletableFuture::join).toList();
      return new Replies<>(
          each.stream().flatMap(one -> one.answered().stream()).toList(),
          each.stream().flatMap(one -> one.unanswered().stream()).toList());
    } finally {
      pool.shutdownNow();
    }
  }

  private <T> Replies<T> askOne(Route route, Request<T> request, int mebibytes) {
    var words = new ArrayList<>(request.command);
    // After "--" it would be taken for a name.
    words.addAll(words.contains("--") ? words.indexOf("--") : words.size(), List.of("-o", "json"));
    var out = new BoundedBuffer(mebibytes);
    try {
      Ending ending =
          run(
              route,
              words,
              out,
              options.timeout.plus(request.work),
              PodExec.Limit.WHOLE_RUN,
              request.progress);
      if (out.bytes.size() == 0 || ending.exitCode() > Exit.CANNOT_KNOW) {
        return unanswered(route, ending.reason());
      }
      T document = Documents.parse(out.bytes.toByteArray(), request.type);
      return new Replies<>(
          List.of(new Reply<>(route.node(), ending.exitCode(), document)), List.of());
    } catch (IOException | RuntimeException failure) {
      return unanswered(
          route, Text.inert(requireNonNullElse(failure.getMessage(), failure.toString())));
    }
  }

  private static <T> Replies<T> unanswered(Route route, String reason) {
    return new Replies<>(List.of(), List.of(new Unanswered(route.node(), reason)));
  }

  private Ending run(
      Route route,
      List<String> command,
      OutputStream out,
      Duration timeout,
      PodExec.Limit limit,
      Consumer<String> progress)
      throws IOException {
    if (!(route instanceof Route.Open agent)) {
      throw new IOException(((Route.Closed) route).reason());
    }
    List<String> words = Stream.concat(Stream.of("sandsweep"), command.stream()).toList();
    var errors = new ErrorLines(progress);
    int exitCode =
        api.exec()
            .run(
                new PodExec.Call(
                    agent.namespace(), agent.pod(), Agent.CONTAINER, words, timeout, limit),
                out,
                errors);
    return new Ending(exitCode, errors.lines());
  }

  @Override
  public void close() {
    api.close();
  }

  private static final class BoundedBuffer extends OutputStream {
    private final ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    private final int mebibytes;

    BoundedBuffer(int mebibytes) {
      this.mebibytes = mebibytes;
    }

    @Override
    public void write(int one) throws IOException {
      write(new byte[] {(byte) one}, 0, 1);
    }

    @Override
    public void write(byte[] more, int offset, int length) throws IOException {
      if ((long) bytes.size() + length > (long) mebibytes << 20) {
        throw new IOException("its answer is longer than " + mebibytes + " MiB");
      }
      bytes.write(more, offset, length);
    }
  }
}
