package io.sandsweep.cli.node;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.sandsweep.linux.sys.Directory;
import io.sandsweep.linux.thread.Host;
import io.sandsweep.linux.tree.TreeRemover;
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
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;

/**
 * How a command asks the running controller a {@link Question}: one JSON line each way over a
 * socket in the root-only state directory, with lines of progress in between.
 */
final class ControlSocket {
  private static final HostPath SOCKET = HostPath.of("control.sock");
  private static final int VERSION = 2;
  private static final Duration HANG_UP_AFTER = Question.ANSWER_WITHIN.plusSeconds(5);

  private record Query(int version, String scope, String question, JsonNode parameters) {}

  private record Refusal(int exitCode, String message) {}

  /** One of the three. */
  private record Reply(
      @Nullable String progress, @Nullable Object answer, @Nullable Refusal refusal) {}

  private ControlSocket() {}

  /** Through the descriptor, since a socket's path may have only 107 bytes. */
  private static UnixDomainSocketAddress address(Directory state) {
    return UnixDomainSocketAddress.of(state.magicLink().resolve(SOCKET).toString());
  }

  /** For the holder of the lock, to whom any socket that is there already is a dead one. */
  static void serve(Host host, Directory state, String scope, List<Question.Handler> handlers)
      throws IOException {
    ServerSocketChannel server = ServerSocketChannel.open(StandardProtocolFamily.UNIX);
    host.call(
        () -> {
          TreeRemover.remove(state, SOCKET);
          server.bind(address(state));
          state.restrictToOwner(SOCKET);
          return server;
        });
    Threads.daemon("control", () -> accept(server, scope, handlers)).start();
  }

  private static void accept(
      ServerSocketChannel server, String scope, List<Question.Handler> handlers) {

    try {
      while (true) {

        SocketChannel client = server.accept();
        Runnable work =
            () -> {
              try (client) {
                JsonNode line =
                    Json.MAPPER.readTree(requireNonNullElse(reader(client).readLine(), ""));
                if (line.isObject()) {
                  send(
                      client,
                      answer(client, Json.MAPPER.treeToValue(line, Query.class), scope, handlers));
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

  private static Reply answer(
      SocketChannel client, Query query, String scope, List<Question.Handler> handlers)
      throws IOException, InterruptedException {
    try {
      Question.Handler handler =
          handlers.stream()
              .filter(it -> query.version == VERSION && it.name().equals(query.question))
              .findFirst()
              .orElseThrow(() -> mismatch("is another release"));
      if (!scope.equals(query.scope)) {
        throw mismatch("works for " + scope + ", not for " + query.scope);
      }
      return new Reply(
          null,
          handler
              .answerer()
              .answer(query.parameters, progress -> send(client, new Reply(progress, null, null))),
          null);
    } catch (Exit.Failure refused) {
      return new Reply(
          null, null, new Refusal(refused.code(), String.valueOf(refused.getMessage())));
    }
  }

  private static Exit.Failure mismatch(String how) {
    return new Exit.Failure(Exit.USAGE, "the controller that holds this state directory " + how);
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
    return ask(controller, scope, question, parameters, Duration.ZERO, progress -> {})
        .orElseThrow(
            () -> new Exit.Failure(Exit.CANNOT_KNOW, "the running controller did not answer"));
  }

  /** The same, for as much as {@code work} longer. Empty if no answer came. */
  static <P, A> Optional<A> ask(
      SocketChannel controller,
      String scope,
      Question<P, A> question,
      P parameters,
      Duration work,
      Consumer<String> progress) {
    // A stopped process still accepts connections, and would never answer.
    CompletableFuture.delayedExecutor(work.plus(HANG_UP_AFTER).toMillis(), TimeUnit.MILLISECONDS)
        .execute(() -> hangUp(controller));
    try (controller) {
      send(
          controller,
          new Query(VERSION, scope, question.name(), Json.MAPPER.valueToTree(parameters)));
      BufferedReader replies = reader(controller);
      for (String line = replies.readLine(); line != null; line = replies.readLine()) {
        JsonNode reply = Json.MAPPER.readTree(line);
        if (reply.has("refusal")) {
          Refusal refusal = Json.MAPPER.treeToValue(reply.get("refusal"), Refusal.class);
          throw new Exit.Failure(refusal.exitCode, refusal.message);
        }
        if (reply.has("answer")) {
          return Optional.of(Json.MAPPER.treeToValue(reply.get("answer"), question.answer()));
        }
        progress.accept(reply.path("progress").asString(""));
      }
    } catch (IOException | JacksonException cutOff) {
      // The same as an early end.
    }
    return Optional.empty();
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
