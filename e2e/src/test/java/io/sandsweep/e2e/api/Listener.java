package io.sandsweep.e2e.api;

import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import io.vertx.core.http.HttpServer;
import io.vertx.core.http.HttpServerOptions;
import io.vertx.core.http.HttpServerRequest;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.BindException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.time.Duration;
import java.util.function.Consumer;
import org.awaitility.Awaitility;

/** An HTTP server on a loopback port, which it keeps through an outage. */
final class Listener implements AutoCloseable {
  private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();

  static {
    // Vert.x would make a cache directory, which a killed JVM leaves behind.
    System.setProperty("vertx.disableFileCPResolving", "true");
  }

  private final Vertx vertx = Vertx.vertx(new VertxOptions().setEventLoopPoolSize(1));
  private final Consumer<Exchange> handler;
  private HttpServer server;
  private Socket placeholder;
  private int port;

  Listener(Consumer<Exchange> handler) {
    this.handler = handler;
  }

  String url() {
    return "http://127.0.0.1:" + port;
  }

  void up() {
    if (server != null) {
      return;
    }
    releasePort();
    server =
        vertx
            .createHttpServer(
                new HttpServerOptions()
                    .setHttp2ClearTextEnabled(false)
                    .setWebSocketSubProtocols(ExecStream.PROTOCOLS))
            .requestHandler(this::receive)
            .listen(port, LOOPBACK.getHostAddress())
            .await();
    port = server.actualPort();
  }

  private void receive(HttpServerRequest http) {
    if (http.headers().contains("Upgrade", "websocket", true)) {
      // Once its body has been read, a request can no longer be upgraded.
      handler.accept(new Exchange(http, ""));
    } else {
      http.body().onSuccess(body -> handler.accept(new Exchange(http, body.toString())));
    }
  }

  void every(Duration interval, Runnable action) {
    vertx.setPeriodic(interval.toMillis(), timer -> action.run());
  }

  /** A socket that is bound but does not listen refuses clients, and keeps others off the port. */
  void down() {
    stop();
    // The server's socket closes only at its event loop's next turn.
    Awaitility.await()
        .pollInSameThread()
        .pollDelay(Duration.ZERO)
        .ignoreException(BindException.class)
        .until(this::bindPlaceholder);
  }

  private boolean bindPlaceholder() throws IOException {
    releasePort();
    placeholder = new Socket();
    placeholder.setReuseAddress(true);
    placeholder.bind(new InetSocketAddress(LOOPBACK, port));
    return true;
  }

  @Override
  public void close() {
    stop();
    vertx.close().await();
  }

  private void stop() {
    releasePort();
    if (server != null) {
      server.close().await();
      server = null;
    }
  }

  private void releasePort() {
    try {
      if (placeholder != null) {
        placeholder.close();
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
