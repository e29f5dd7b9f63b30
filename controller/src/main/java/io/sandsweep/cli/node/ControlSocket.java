package io.sandsweep.cli.node;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.sandsweep.linux.sys.Directory;
import io.sandsweep.linux.thread.Host;
import io.sandsweep.linux.tree.TreeRemover;
import io.sandsweep.model.Mode;
import io.sandsweep.model.Report;
import io.sandsweep.reconcile.EffectRunner;
import io.sandsweep.reconcile.Request;
import io.sandsweep.reconcile.Selection;
import io.sandsweep.reconcile.plan.Allowance;
import io.sandsweep.reconcile.plan.Policy;
import io.sandsweep.util.Durations;
import io.sandsweep.util.HostPath;
import io.sandsweep.util.Json;
import io.sandsweep.util.Threads;
import io.sandsweep.util.console.Exit;
import java.io.BufferedReader;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;

/**
 * How a command gives the running controller a request or a {@link Question}: one JSON line each
 * way over a socket in the root-only state directory, with lines of progress in between.
 */
final class ControlSocket {
  private static final HostPath SOCKET = HostPath.of("control.sock");
  private static final int VERSION = 1;

  /** A controller from before questions refuses this, instead of taking it for a request. */
  private static final int QUESTION_VERSION = 2;

  private static final Duration ANSWER_WITHIN = Duration.ofSeconds(15);
  private static final Duration HANG_UP_AFTER = ANSWER_WITHIN.plusSeconds(5);

  /** An answer takes memory. A request that waits takes none, and must not keep a question out. */
  private static final Semaphore ANSWERING = new Semaphore(8);

  private static final Duration HEARTBEAT = Duration.ofMillis(300);

  record Order(
      int version,
      String scope,
      Set<String> ids,
      Duration grace,
      @Nullable Duration retention,
      boolean now,
      @Nullable Allowance allowance,
      @Nullable Set<Request.Brake> overridden,
      Duration timeout) {
    static Order of(
        String scope,
        Selection selection,
        Policy policy,
        Set<Request.Brake> overridden,
        Duration timeout) {
      return new Order(
          VERSION,
          scope,
          selection.ids(),
          policy.grace(),
          policy.retention(),
          policy.skipTimers(),
          policy.allowance(),
          overridden,
          timeout);
    }

    Request request() {
      return new Request(
          new Selection(ids),
          new Policy(
              Mode.CLEAN, grace, retention, now, requireNonNullElse(allowance, Allowance.NONE)),
          requireNonNullElse(overridden, Set.of()),
          timeout);
    }
  }

  private record Query(int version, String scope, String question, JsonNode parameters) {}

  /** One of the two. */
  private record Answer(@Nullable Object answer, @Nullable Refusal refusal) {}

  private record Server(String scope, EffectRunner controller, List<Question.Handler> handlers) {}

  private record Refusal(int exitCode, String message) {}

  /** One of the four. */
  private record Reply(
      @Nullable String progress,
      @Nullable Report report,
      @Nullable Refusal refusal,
      @Nullable Boolean onlyObserving) {
    Reply(@Nullable String progress, @Nullable Report report, @Nullable Refusal refusal) {
      this(progress, report, refusal, null);
    }
  }

  private ControlSocket() {}

  /** Through the descriptor, since a socket's path may have only 107 bytes. */
  private static UnixDomainSocketAddress address(Directory state) {
    return UnixDomainSocketAddress.of(state.magicLink().resolve(SOCKET).toString());
  }

  /** For the holder of the lock, to whom any socket that is there already is a dead one. */
  static void serve(
      Host host,
      Directory state,
      String scope,
      EffectRunner controller,
      List<Question.Handler> handlers)
      throws IOException {
    ServerSocketChannel server = ServerSocketChannel.open(StandardProtocolFamily.UNIX);
    host.call(
        () -> {
          TreeRemover.remove(state, SOCKET);
          server.bind(address(state));
          state.restrictToOwner(SOCKET);
          return server;
        });
    Threads.daemon("control", () -> accept(server, new Server(scope, controller, handlers)))
        .start();
  }

  private static void accept(ServerSocketChannel server, Server served) {

    try {
      while (true) {

        SocketChannel client = server.accept();
        Runnable work =
            () -> {
              try (client) {
                JsonNode line =
                    Json.MAPPER.readTree(requireNonNullElse(reader(client).readLine(), ""));
                if (line.has("question")) {
                  send(client, answer(Json.MAPPER.treeToValue(line, Query.class), served));
                } else if (line.isObject()) {
                  carryOut(client, Json.MAPPER.treeToValue(line, Order.class), served);
                }
              } catch (IOException | InterruptedException | JacksonException hungUp) {
                // Its request has been withdrawn, and there is nobody to tell.
              }
            };
        Threads.daemon("request", work).start();
      }
    } catch (IOException failure) {
      LoggerFactory.getLogger(ControlSocket.class)
          .error("no longer taking requests from clean: {}", failure.toString());
    }
  }

  private static Refusal mismatch(boolean tooNew, String asked, Server served) {
    String why =
        tooNew ? "is an older release" : "works for " + served.scope + ", not for " + asked;
    return new Refusal(Exit.USAGE, "the controller that holds this state directory " + why);
  }

  private static Answer answer(Query query, Server served) throws InterruptedException {
    Optional<Question.Handler> handler =
        served.handlers.stream()
            .filter(it -> query.version <= QUESTION_VERSION && it.name().equals(query.question))
            .findFirst();
    if (handler.isEmpty() || !served.scope.equals(query.scope)) {
      return new Answer(null, mismatch(handler.isEmpty(), query.scope, served));
    }
    String trouble;
    ANSWERING.acquire();
    try {
      CompletableFuture<?> answer = handler.get().answer().apply(query.parameters);
      return new Answer(answer.get(ANSWER_WITHIN.toSeconds(), TimeUnit.SECONDS), null);
    } catch (ExecutionException failure) {
      trouble = "the controller cannot answer: " + failure.getCause();
    } catch (TimeoutException busy) {
      trouble = "the controller has not answered in " + Durations.format(ANSWER_WITHIN);
    } finally {
      ANSWERING.release();
    }
    return new Answer(null, new Refusal(Exit.CANNOT_KNOW, trouble));
  }

  private static void carryOut(SocketChannel client, Order order, Server served)
      throws IOException, InterruptedException {
    if (order.version > VERSION || !served.scope.equals(order.scope)) {
      send(client, new Reply(null, null, mismatch(order.version > VERSION, order.scope, served)));
      return;
    }
    Request request = order.request();
    // This fails if the command gave up while the controller was stopped. Its order then no longer
    // counts.
    send(client, new Reply(request.progress(), null, null));
    served.controller.submit(request);
    try {
      while (true) {
        try {
          send(
              client,
              new Reply(
                  null, request.result().get(HEARTBEAT.toMillis(), TimeUnit.MILLISECONDS), null));
          return;
        } catch (TimeoutException stillWorking) {
          send(client, new Reply(request.progress(), null, null));
        }
      }
    } catch (ExecutionException refused) {
      if (refused.getCause() instanceof Request.OnlyObservingException) {
        send(client, new Reply(null, null, null, true));
        return;
      }
      Exit.Failure failure = failureOf(refused.getCause());
      send(
          client,
          new Reply(null, null, new Refusal(failure.code(), String.valueOf(failure.getMessage()))));
    } finally {
      request.result().cancel(false);
    }
  }

  static Exit.Failure failureOf(@Nullable Throwable refusal) {
    int code = refusal instanceof Selection.NoSuchSandboxException ? Exit.USAGE : Exit.CANNOT_KNOW;
    return new Exit.Failure(
        code, refusal == null ? "the request failed" : String.valueOf(refusal.getMessage()));
  }

  /** Empty if no controller listens. */
  static Optional<Report> ask(Host host, Directory state, Order order, Consumer<String> progress)
      throws IOException {
    Optional<SocketChannel> listening = host.call(() -> connect(state));
    if (listening.isEmpty()) {
      return Optional.empty();
    }
    CompletableFuture<Void> deadline =
        hangUpAfter(order.timeout.plus(HANG_UP_AFTER), listening.get());
    try (SocketChannel controller = listening.get()) {
      send(controller, order);
      BufferedReader replies = reader(controller);
      for (String line = replies.readLine(); line != null; line = replies.readLine()) {
        Reply reply = Json.MAPPER.readValue(line, Reply.class);
        if (reply.refusal != null) {
          throw new Exit.Failure(reply.refusal.exitCode, reply.refusal.message);
        }
        if (reply.onlyObserving != null) {
          throw new Request.OnlyObservingException();
        }
        if (reply.report != null) {
          return Optional.of(reply.report);
        }
        progress.accept(requireNonNullElse(reply.progress, ""));
      }
    } catch (IOException | JacksonException cutOff) {
      // The same as an early end.
    }
    throw new Exit.Failure(
        Exit.CANNOT_KNOW,
        (deadline.isDone()
                ? "the controller has not answered within the timeout"
                : "the controller stopped before it had finished")
            + "; sandsweep history shows what it began");
  }

  /** For a host thread. Empty if no controller listens. */
  static Optional<SocketChannel> connect(Directory state) throws IOException {
    SocketChannel channel = SocketChannel.open(StandardProtocolFamily.UNIX);
    try {
      // A blocking call would wait for ever once a stopped controller's queue is full.
      channel.configureBlocking(false);
      channel.connect(address(state));
      channel.configureBlocking(true);
      return Optional.of(channel);
    } catch (java.net.SocketException nobodyListens) {
      channel.close();
      return Optional.empty();
    }
  }

  /** Closes the connection. */
  static <P, A> A ask(
      SocketChannel controller, String scope, Question<P, A> question, P parameters) {
    var unused = hangUpAfter(HANG_UP_AFTER, controller);

    try (controller) {
      JsonNode asked = Json.MAPPER.valueToTree(parameters);
      send(controller, new Query(QUESTION_VERSION, scope, question.name(), asked));
      JsonNode reply = Json.MAPPER.readTree(requireNonNullElse(reader(controller).readLine(), ""));
      if (reply.has("refusal")) {
        Refusal refusal = Json.MAPPER.treeToValue(reply.get("refusal"), Refusal.class);
        throw new Exit.Failure(refusal.exitCode, refusal.message);
      }
      if (reply.has("answer")) {
        return Json.MAPPER.treeToValue(reply.get("answer"), question.answer());
      }
    } catch (IOException | JacksonException cutOff) {
      // The same as an early end.
    }
    throw new Exit.Failure(Exit.CANNOT_KNOW, "the running controller did not answer");
  }

  /**
   * A stopped process still accepts connections, and would never answer. Completes when the time is
   * up.
   */
  private static CompletableFuture<Void> hangUpAfter(Duration patience, SocketChannel channel) {
    var deadline = new CompletableFuture<Void>();
    CompletableFuture.delayedExecutor(patience.toMillis(), TimeUnit.MILLISECONDS)
        .execute(
            () -> {
              deadline.complete(null);
              hangUp(channel);
            });
    return deadline;
  }

  private static void hangUp(SocketChannel channel) {
    try {
      channel.close();
    } catch (IOException alreadyBroken) {
      // Its reader has met the same error.
    }
  }

  private static BufferedReader reader(SocketChannel channel) {
    return new BufferedReader(Channels.newReader(channel, UTF_8));
  }

  private static void send(SocketChannel channel, Object message) throws IOException {
    ByteBuffer line =
        ByteBuffer.wrap((Json.MAPPER.writeValueAsString(message) + "\n").getBytes(UTF_8));
    while (line.hasRemaining()) {
      channel.write(line);
    }
  }
}
