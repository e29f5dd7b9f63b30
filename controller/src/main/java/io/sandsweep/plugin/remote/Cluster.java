package io.sandsweep.plugin.remote;

import io.sandsweep.orchestrator.kubernetes.agents.ObjectReader;
import io.sandsweep.orchestrator.kubernetes.agents.Route;
import io.sandsweep.orchestrator.kubernetes.agents.Routes;
import io.sandsweep.orchestrator.kubernetes.api.ApiFailure;
import io.sandsweep.orchestrator.kubernetes.api.ApiRefusal;
import io.sandsweep.orchestrator.kubernetes.api.OperatorConnection;
import io.sandsweep.orchestrator.kubernetes.api.PodExec;
import io.sandsweep.util.Text;
import io.sandsweep.util.Threads;
import io.sandsweep.util.console.Exit;
import io.sandsweep.util.console.Progress;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.HttpURLConnection;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;

/**
 * Runs {@code sandsweep} in nodes' agents. A {@code command} is its arguments, such as {@code
 * ["quarantine", "list"]}: no shell sees them, and the asking methods add {@code -o json}.
 */
public final class Cluster implements AutoCloseable {
  /** What the answers in flight may take together, so that it does not grow with the bound. */
  private static final int MEBIBYTES_IN_FLIGHT = 256;

  private static final int MOST_MEBIBYTES_EACH = 64;
  private static final int MAX_REASON_CHARS = 500;

  private final OperatorConnection connection;
  private final ClusterOptions options;
  private final ObjectReader reader;
  private final Routes routes;

  Cluster(OperatorConnection connection, ClusterOptions options) {
    this.connection = connection;
    this.options = options;
    reader = new ObjectReader(connection.client(options.timeout));
    routes = new Routes(reader, options.agentNamespace);
  }

  /** From {@code -n}, or else the context. */
  public String namespace() {
    return options.namespace().orElseGet(connection::namespace);
  }

  /** The API, with the operator's credentials. */
  public ObjectReader reader() {
    return reader;
  }

  /** Asks every node that {@code --selector} chooses. */
  public <T> Replies<T> askAll(Class<T> type, List<String> command) throws IOException {
    List<Route> all = routes.toAll(options.selector);
    if (all.isEmpty()) {
      throw new Exit.Failure(
          Exit.CANNOT_KNOW,
          options.selector.isEmpty()
              ? "the cluster has no node"
              : "no node matches " + options.selector);
    }
    return fanOut(all, type, command, options.timeout);
  }

  /** Asks a few nodes by name. One that does not exist has not answered. */
  public <T> Replies<T> ask(Collection<String> nodes, Class<T> type, List<String> command)
      throws IOException {
    return ask(nodes, type, command, Duration.ZERO);
  }

  /** The same, for a command that is meant to work for as long as {@code work}. */
  public <T> Replies<T> ask(
      Collection<String> nodes, Class<T> type, List<String> command, Duration work)
      throws IOException {
    var chosen = new ArrayList<Route>();
    for (String node : nodes) {
      chosen.add(routeTo(node));
    }
    return fanOut(chosen, type, command, options.timeout.plus(work));
  }

  /**
   * Copies a command's output, of any length, to {@code out}. A node that does not answer ends this
   * command with exit code 3.
   */
  public PodExec.Ending stream(String node, List<String> command, OutputStream out)
      throws IOException {
    Route route = routeTo(node);
    try {
      return run(route, command, out, options.timeout, PodExec.Limit.EACH_SILENCE);
    } catch (IOException failure) {
      throw new Exit.Failure(
          Exit.CANNOT_KNOW, "no answer from " + node + ": " + ApiFailure.describe(failure));
    }
  }

  /** Ends the command, with exit code 2, unless the cluster has this node. */
  public void requireNode(String node) throws IOException {
    if (routes.to(node).isEmpty()) {
      throw new Exit.Failure(Exit.USAGE, "the cluster has no node " + node);
    }
  }

  /** The last line that a failed command wrote, which is its reason. */
  public static String reasonFor(PodExec.Ending ending) {
    String last = ending.stderr().strip().lines().reduce("", (earlier, later) -> later);
    String reason = last.replaceFirst("^sandsweep: ", "");
    return reason.isEmpty()
        ? "its command exited with " + ending.exitCode()
        : Text.inert(reason.substring(0, Math.min(reason.length(), MAX_REASON_CHARS)));
  }

  private Route routeTo(String node) throws IOException {
    return routes.to(node).orElseGet(() -> new Route.Closed(node, "the cluster has no such node"));
  }

  private <T> Replies<T> fanOut(
      List<Route> all, Class<T> type, List<String> command, Duration timeout) {
    int threads = Math.max(1, Math.min(options.parallel, all.size()));
    int mebibytes = Math.min(MOST_MEBIBYTES_EACH, MEBIBYTES_IN_FLIGHT / threads);
    var done = new AtomicInteger();
    ExecutorService pool = Executors.newFixedThreadPool(threads, it -> Threads.daemon("ask", it));
    try (var shown =
        new Progress(() -> "asked " + done + " of " + Text.count(all.size(), "node"))) {
      List<CompletableFuture<Replies<T>>> asked =
          all.stream()
              .map(
                  route ->
                      CompletableFuture.supplyAsync(
                              () -> askOne(route, type, command, timeout, mebibytes), pool)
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

  private <T> Replies<T> askOne(
      Route route, Class<T> type, List<String> command, Duration timeout, int mebibytes) {
    var words = new ArrayList<>(command);
    // After "--" it would be taken for a name.
    words.addAll(words.contains("--") ? words.indexOf("--") : words.size(), List.of("-o", "json"));
    var out = new BoundedBuffer(mebibytes);
    try {
      PodExec.Ending ending = run(route, words, out, timeout, PodExec.Limit.WHOLE_RUN);
      if (out.bytes.size() == 0 || ending.exitCode() > Exit.CANNOT_KNOW) {
        return unanswered(route, reasonFor(ending));
      }
      T document = Documents.parse(out.bytes.toByteArray(), type);
      return new Replies<>(
          List.of(new Reply<>(route.node(), ending.exitCode(), document)), List.of());
    } catch (IOException | RuntimeException failure) {
      return unanswered(route, ApiFailure.describe(failure));
    }
  }

  private static <T> Replies<T> unanswered(Route route, String reason) {
    return new Replies<>(List.of(), List.of(new Unanswered(route.node(), reason)));
  }

  private PodExec.Ending run(
      Route route, List<String> command, OutputStream out, Duration timeout, PodExec.Limit limit)
      throws IOException {
    if (!(route instanceof Route.Open agent)) {
      throw new IOException(((Route.Closed) route).reason());
    }
    try {
      return connection
          .exec(agent.namespace(), agent.pod(), Route.CONTAINER)
          .run(
              Stream.concat(Stream.of("sandsweep"), command.stream()).toList(),
              out,
              timeout,
              limit);
    } catch (ApiRefusal refusal) {
      // The reply to a refused WebSocket has no body that could be quoted.
      throw new IOException(explain(refusal.code(), agent));
    }
  }

  private static String explain(int code, Route.Open agent) {
    if (code == HttpURLConnection.HTTP_FORBIDDEN) {
      return "you may not exec into its sandsweep pod; that takes get and create on pods/exec in the namespace "
          + agent.namespace();
    }
    return code >= HttpURLConnection.HTTP_INTERNAL_ERROR
        ? "the API server could not exec through its kubelet (HTTP " + code + ")"
        : "the API server refused the exec (HTTP " + code + ")";
  }

  @Override
  public void close() {
    connection.close();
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
