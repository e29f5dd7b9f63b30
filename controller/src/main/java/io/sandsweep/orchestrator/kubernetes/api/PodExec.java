package io.sandsweep.orchestrator.kubernetes.api;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.fabric8.kubernetes.client.http.WebSocket;
import io.fabric8.kubernetes.client.http.WebSocketHandshakeException;
import io.sandsweep.orchestrator.JsonApi;
import io.sandsweep.util.Durations;
import io.sandsweep.util.Fields;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.net.URI;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import tools.jackson.databind.JsonNode;

/**
 * Runs a program in a container through {@code pods/exec}, with no shell and no input. fabric8's
 * own exec needs its whole typed client, which sandsweep does not ship.
 */
public record PodExec(ApiConnection connection, String namespace, String pod, String container) {
  /** Each message begins with its channel's number, and the last one is a {@code Status}. */
  private static final String PROTOCOL = "v4.channel.k8s.io";

  private static final int STDOUT = 1;
  private static final int STDERR = 2;
  private static final int STATUS = 3;
  private static final int NORMAL_CLOSURE = 1000;
  private static final int MAX_STDERR_BYTES = 64 << 10;
  private static final Fields STATUS_FIELDS = Fields.of("status", "message", "details.causes");

  /** {@code stderr} is the end of what the program wrote there, and is not yet inert. */
  public record Ending(int exitCode, String stderr) {}

  /** What a time limit applies to. */
  public enum Limit {
    WHOLE_RUN,
    /** For an output of any length. */
    EACH_SILENCE
  }

  private sealed interface News {}

  private record Message(WebSocket socket, ByteBuffer bytes) implements News {}

  private record Broken(IOException failure) implements News {}

  /**
   * The program is not stopped when this gives up: the API has no way to do that.
   *
   * @throws ApiRefusal if the server would not start it
   */
  public Ending run(List<String> command, OutputStream stdout, Duration timeout, Limit limit)
      throws IOException {
    var news = new LinkedBlockingQueue<News>();
    CompletableFuture<WebSocket> opening =
        connection
            .http()
            .newWebSocketBuilder()
            .uri(address(command))
            .subprotocol(PROTOCOL)
            .connectTimeout(timeout.toMillis(), TimeUnit.MILLISECONDS)
            .buildAsync(listener(news))
            .whenComplete(
                (socket, failure) -> {
                  if (failure != null) {
                    news.add(new Broken(explain(failure)));
                  }
                });
    try {
      return read(news, stdout, timeout, limit);
    } catch (InterruptedException interrupted) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("interrupted");
    } finally {
      var unused = opening.thenAccept(socket -> socket.sendClose(NORMAL_CLOSURE, ""));
    }
  }

  private URI address(List<String> command) {
    return URI.create(
        "%s/api/v1/namespaces/%s/pods/%s/exec?stdout=true&stderr=true&container=%s%s"
            .formatted(
                connection.config().getMasterUrl().replaceFirst("/$", ""),
                JsonApi.segment(namespace),
                JsonApi.segment(pod),
                JsonApi.segment(container),
                command.stream().map(it -> "&command=" + JsonApi.segment(it)).collect(joining())));
  }

  private static WebSocket.Listener listener(BlockingQueue<News> news) {
    return new WebSocket.Listener() {
      @Override
      public void onMessage(WebSocket socket, ByteBuffer bytes) {
        news.add(new Message(socket, bytes));
      }

      @Override
      public void onClose(WebSocket socket, int code, String reason) {
        news.add(new Broken(new IOException("the connection closed before the command ended")));
      }

      @Override
      public void onError(WebSocket socket, Throwable failure) {
        news.add(new Broken(explain(failure)));
      }
    };
  }

  private static IOException explain(Throwable failure) {
    for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
      if (cause instanceof WebSocketHandshakeException refused) {
        return new ApiRefusal(refused.getResponse().code(), "", List.of());
      }
    }
    return new IOException(failure);
  }

  private static Ending read(
      BlockingQueue<News> news, OutputStream stdout, Duration timeout, Limit limit)
      throws IOException, InterruptedException {
    var stderr = new ByteArrayOutputStream();
    long deadline = System.nanoTime() + timeout.toNanos();
    while (true) {
      long left = deadline - System.nanoTime();
      News next = left > 0 ? news.poll(left, TimeUnit.NANOSECONDS) : null;
      if (next instanceof Broken broken) {
        throw broken.failure;
      }
      if (!(next instanceof Message message)) {
        throw new IOException("no answer in " + Durations.format(timeout));
      }
      int channel = message.bytes.hasRemaining() ? message.bytes.get() : STDOUT;
      byte[] content = new byte[message.bytes.remaining()];
      message.bytes.get(content);
      if (channel == STATUS && content.length > 0) {
        message.socket.request();
        return new Ending(exitCode(content), stderr.toString(UTF_8));
      } else if (channel == STDERR) {
        appendKeepingTheEnd(stderr, content);
      } else if (channel == STDOUT && content.length > 0) {
        stdout.write(content);
        deadline = limit == Limit.EACH_SILENCE ? System.nanoTime() + timeout.toNanos() : deadline;
      }
      // Only now, so that a slow reader slows the sender instead of filling the heap.
      message.socket.request();
    }
  }

  private static void appendKeepingTheEnd(ByteArrayOutputStream text, byte[] more) {
    text.writeBytes(more);
    if (text.size() > MAX_STDERR_BYTES) {
      byte[] all = text.toByteArray();
      text.reset();
      text.write(all, all.length - MAX_STDERR_BYTES / 2, MAX_STDERR_BYTES / 2);
    }
  }

  private static int exitCode(byte[] content) throws IOException {
    JsonNode status = STATUS_FIELDS.read(new ByteArrayInputStream(content));
    if (Fields.text(status, "/status").equals("Success")) {
      return 0;
    }
    return Fields.each(status, "/details/causes").stream()
        .filter(cause -> Fields.text(cause, "/reason").equals("ExitCode"))
        .map(cause -> Fields.text(cause, "/message"))
        .filter(code -> code.matches("[0-9]{1,3}"))
        .map(Integer::valueOf)
        .findFirst()
        .orElseThrow(() -> new IOException(Fields.text(status, "/message", 1024)));
  }
}
