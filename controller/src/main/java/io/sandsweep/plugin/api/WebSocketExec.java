package io.sandsweep.plugin.api;

import static java.util.stream.Collectors.joining;

import io.sandsweep.linux.sys.Limit;
import io.sandsweep.util.Fields;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.OutputStream;
import java.net.HttpURLConnection;
import java.nio.file.Path;
import java.util.Base64;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import tools.jackson.databind.JsonNode;

/**
 * An exec through {@code kubectl proxy}. It starts no process, so hundreds of nodes are quick to
 * ask.
 */
record WebSocketExec(Path socket) implements PodExec {
  /** Each message begins with its channel's number, and the last one is a {@code Status}. */
  private static final String PROTOCOL = "v4.channel.k8s.io";

  private static final int STDOUT = 1;
  private static final int STDERR = 2;
  private static final int STATUS = 3;
  private static final Fields STATUS_FIELDS = Fields.of("status", "message", "details.causes");

  // RFC 6455.
  private static final int SWITCHING_PROTOCOLS = 101;
  private static final int LAST_FRAME = 0x80;
  private static final int MASKED = 0x80;
  private static final int CLOSE = 0x8;
  private static final int PING = 0x9;
  private static final int PONG = 0xA;
  private static final int MOST_MESSAGE_BYTES = 4 << 20;

  @Override
  public int run(Call call, OutputStream stdout, OutputStream stderr) throws IOException {
    String path =
        "/%s/%s/exec?stdout=true&stderr=true&container=%s%s"
            .formatted(
                Api.in("api/v1", call.namespace(), "pods"),
                Api.encode(call.pod()),
                Api.encode(call.container()),
                call.command().stream().map(it -> "&command=" + Api.encode(it)).collect(joining()));
    byte[] key = new byte[16];
    ThreadLocalRandom.current().nextBytes(key);
    List<String> head =
        List.of(
            "GET " + path + " HTTP/1.1",
            "Connection: Upgrade",
            "Upgrade: websocket",
            "Sec-WebSocket-Version: 13",
            "Sec-WebSocket-Key: " + Base64.getEncoder().encodeToString(key),
            "Sec-WebSocket-Protocol: " + PROTOCOL);
    return HttpExchange.send(
        socket,
        head,
        "",
        call.timeout(),
        (status, reply) -> {
          if (status != SWITCHING_PROTOCOLS) {
            throw new Refusal(status, explain(status, call));
          }
          try {
            return copy(reply, call.limit(), stdout, stderr);
          } catch (EOFException closed) {
            throw new IOException("the connection closed before the command ended", closed);
          }
        });
  }

  private static String explain(int status, Call call) {
    if (status == HttpURLConnection.HTTP_FORBIDDEN) {
      return "you may not exec into its sandsweep pod; that takes get and create on pods/exec in the namespace "
          + call.namespace();
    }
    return status >= HttpURLConnection.HTTP_INTERNAL_ERROR
        ? "the API server could not exec through its kubelet (HTTP " + status + ")"
        : "the API server refused the exec (HTTP " + status + ")";
  }

  private static int copy(HttpExchange reply, Limit limit, OutputStream stdout, OutputStream stderr)
      throws IOException {
    while (true) {
      byte[] message = nextMessage(reply);
      if (message.length < 2) {
        continue;
      }
      if (message[0] == STATUS) {
        return exitCode(
            STATUS_FIELDS.read(new ByteArrayInputStream(message, 1, message.length - 1)));
      }
      if (message[0] == STDERR) {
        stderr.write(message, 1, message.length - 1);
      } else if (message[0] == STDOUT) {
        stdout.write(message, 1, message.length - 1);
        if (limit == Limit.EACH_SILENCE) {
          reply.deadline().restart();
        }
      }
    }
  }

  private static byte[] nextMessage(HttpExchange reply) throws IOException {
    DataInputStream in = reply.body();
    var message = new ByteArrayOutputStream();
    while (true) {
      int first = in.readUnsignedByte();
      int shortLength = in.readUnsignedByte();
      long length =
          switch (shortLength) {
            case 126 -> in.readUnsignedShort();
            case 127 -> in.readLong();
            default -> shortLength;
          };
      if (length < 0 || length > MOST_MESSAGE_BYTES - message.size()) {
        throw new IOException("a message of the exec is too long");
      }
      byte[] payload = new byte[(int) length];
      in.readFully(payload);
      switch (first & 0x0F) {
        case CLOSE -> throw new EOFException();
        case PING -> {
          // A client must mask its frames, and a mask of zeros leaves the payload as it is.
          reply.write(
              new byte[] {
                (byte) (LAST_FRAME | PONG), (byte) (MASKED | payload.length), 0, 0, 0, 0
              });
          reply.write(payload);
        }
        case PONG -> {}
        default -> {
          message.writeBytes(payload);
          if ((first & LAST_FRAME) != 0) {
            return message.toByteArray();
          }
        }
      }
    }
  }

  private static int exitCode(JsonNode status) throws IOException {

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
