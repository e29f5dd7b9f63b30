package io.sandsweep.plugin.api;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** One request over a Unix socket, which the JDK's HTTP client cannot use, and its reply. */
final class HttpExchange {
  private static final Pattern STATUS_LINE = Pattern.compile("HTTP/1\\.[01] (\\d{3})");
  private static final int MOST_HEADER_BYTES = 64 << 10;

  /** Reads the reply, whose body ends when the connection does. */
  interface ReplyReader<T> {
    T read(int status, HttpExchange reply) throws IOException;
  }

  private final SocketChannel channel;
  private final DataInputStream in;
  private final Deadline deadline;

  private HttpExchange(SocketChannel channel, Deadline deadline) {
    this.channel = channel;
    this.deadline = deadline;
    in = new DataInputStream(new BufferedInputStream(Channels.newInputStream(channel), 1 << 16));
  }

  /** {@code head} is the request line, and then any headers. */
  static <T> T send(
      Path socket, List<String> head, String body, Duration timeout, ReplyReader<T> reader)
      throws IOException {
    try (var channel = SocketChannel.open(UnixDomainSocketAddress.of(socket));
        var deadline = new Deadline(timeout, () -> hangUp(channel))) {
      try {
        var exchange = new HttpExchange(channel, deadline);
        String headers =
            "\r\nHost: localhost\r\nUser-Agent: kubectl-sandsweep\r\nContent-Length: "
                + body.getBytes(UTF_8).length;
        exchange.write((String.join("\r\n", head) + headers + "\r\n\r\n" + body).getBytes(UTF_8));
        return reader.read(exchange.readStatus(), exchange);
      } catch (IOException failure) {
        deadline.check();
        throw failure;
      }
    }
  }

  DataInputStream body() {
    return in;
  }

  Deadline deadline() {
    return deadline;
  }

  void write(byte[] bytes) throws IOException {
    Channels.newOutputStream(channel).write(bytes);
  }

  private int readStatus() throws IOException {
    var head = new StringBuilder();
    while (head.length() < MOST_HEADER_BYTES && head.indexOf("\r\n\r\n", head.length() - 4) < 0) {
      int next = in.read();
      if (next < 0) {
        throw new IOException("the connection closed before the reply came");
      }
      head.append((char) next);
    }
    Matcher status = STATUS_LINE.matcher(head);
    if (!status.lookingAt()) {
      throw new IOException("the reply is not HTTP");
    }
    return Integer.parseInt(status.group(1));
  }

  private static void hangUp(SocketChannel channel) {
    try {
      channel.close();
    } catch (IOException alreadyBroken) {
      // The reader has met the same error.
    }
  }
}
