package io.sandsweep.e2e.api;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.ServerWebSocket;
import java.util.List;
import tools.jackson.databind.node.ObjectNode;

/** A kubelet's side of {@code pods/exec}: each message begins with its channel's number. */
final class ExecStream {
  /** They differ only in how standard input ends. */
  static final List<String> PROTOCOLS = List.of("v4.channel.k8s.io", "v5.channel.k8s.io");

  private static final int STDOUT = 1;
  private static final int STDERR = 2;
  private static final int STATUS = 3;
  private static final int MESSAGE_BYTES = 32 << 10;

  private ExecStream() {}

  static void serve(ServerWebSocket socket, Containers pod, List<String> command) {
    // As the real one does, to say that the connection stands.
    socket.writeBinaryMessage(Buffer.buffer().appendByte((byte) STDOUT));
    var thread = new Thread(() -> run(socket, pod, command), "exec");
    thread.setDaemon(true);
    thread.start();
  }

  private static void run(ServerWebSocket socket, Containers pod, List<String> command) {
    ObjectNode status = Json.object().put("status", "Failure");
    try {
      Containers.Output output =
          pod.exec(command, text -> send(socket, STDERR, text.getBytes(UTF_8)));
      send(socket, STDOUT, output.out());
      send(socket, STDERR, output.err().getBytes(UTF_8));
      if (output.exitCode() == 0) {
        status.put("status", "Success");
      } else {
        status
            .put("reason", "NonZeroExitCode")
            .putObject("details")
            .putArray("causes")
            .addObject()
            .put("reason", "ExitCode")
            .put("message", Integer.toString(output.exitCode()));
      }
    } catch (RuntimeException | AssertionError failure) {
      status.put("message", "error executing command in container: " + failure.getMessage());
    }
    send(socket, STATUS, status.toString().getBytes(UTF_8));
    socket.close();
  }

  private static void send(ServerWebSocket socket, int channel, byte[] bytes) {
    for (int at = 0; at < bytes.length; at += MESSAGE_BYTES) {
      socket.writeBinaryMessage(
          Buffer.buffer()
              .appendByte((byte) channel)
              .appendBytes(bytes, at, Math.min(MESSAGE_BYTES, bytes.length - at)));
    }
  }
}
