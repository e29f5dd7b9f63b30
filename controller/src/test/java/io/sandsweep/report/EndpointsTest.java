package io.sandsweep.report;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.net.BindException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class EndpointsTest {
  private final AtomicBoolean alive = new AtomicBoolean(true);
  private final AtomicBoolean ready = new AtomicBoolean();
  private final List<Socket> sockets = new ArrayList<>();
  private Endpoints endpoints;

  @BeforeEach
  void start() throws IOException {
    endpoints = startAt(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
  }

  @AfterEach
  void stop() throws IOException {
    endpoints.close();
    for (Socket socket : sockets) {
      socket.close();
    }
  }

  @Test
  void servesMetricsAndProbes() throws IOException {
    assertThat(ask("GET /metrics")).contains(" 200 ", "version=0.0.4").endsWith("\r\nup 1\n");
    assertThat(ask("HEAD /metrics")).contains(" 200 ").endsWith("\r\n\r\n");
    assertThat(ask("GET /healthz?verbose")).contains(" 200 ");
    assertThat(ask("GET /readyz")).contains(" 503 ");

    alive.set(false);
    ready.set(true);

    assertThat(ask("GET /healthz")).contains(" 503 ");
    assertThat(ask("GET /readyz")).contains(" 200 ");
  }

  @Test
  void refusesAllElse() throws IOException {
    assertThat(ask("POST /metrics")).contains(" 405 ", "Allow: GET, HEAD");
    assertThat(ask("GET /metrics/more")).contains(" 404 ");
  }

  @Test
  void slowClientsStarveNoProbe() throws IOException {
    for (int client = 0; client < 6 * Endpoints.EXCHANGES; client++) {
      send("GET /metrics HTTP/1.1\r\nHost: unfinished");
    }

    // The server may come to the first probe before the last of those, and cut it off with them.
    var unused = catchThrowable(() -> ask("GET /healthz"));
    assertThat(ask("GET /healthz")).contains(" 200 ");
  }

  @Test
  void closingFreesThePortThoughAClientHangsOn() throws IOException {
    InetSocketAddress address = endpoints.address();
    send("GET /metrics HTTP/1.1\r\n");
    assertThatThrownBy(() -> startAt(address)).isInstanceOf(BindException.class);

    endpoints.close();
    endpoints = startAt(address);

    assertThat(ask("GET /healthz")).contains(" 200 ");
  }

  @Test
  void noThreadKeepsTheProcessAlive() throws IOException {
    ask("GET /healthz");

    await()
        .atMost(Duration.ofSeconds(30))
        .untilAsserted(() -> assertThat(httpThreads()).isNotEmpty().allMatch(Thread::isDaemon));
  }

  private static Stream<Thread> httpThreads() {
    return Thread.getAllStackTraces().keySet().stream()
        .filter(thread -> thread.getName().matches("http|HTTP-Dispatcher|.*-timeout-task"));
  }

  private Endpoints startAt(InetSocketAddress address) throws IOException {
    return Endpoints.start(address, () -> "up 1\n", alive::get, ready::get);
  }

  private String ask(String request) throws IOException {
    Socket socket = send(request + " HTTP/1.1\r\nConnection: close\r\n\r\n");
    return new String(socket.getInputStream().readAllBytes(), UTF_8);
  }

  private Socket send(String text) throws IOException {
    var socket = new Socket(endpoints.address().getAddress(), endpoints.address().getPort());
    sockets.add(socket);
    socket.setSoTimeout(30_000);
    socket.getOutputStream().write(text.getBytes(UTF_8));
    return socket;
  }
}
