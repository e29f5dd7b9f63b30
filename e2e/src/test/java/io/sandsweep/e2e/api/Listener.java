package io.sandsweep.e2e.api;

import io.fabric8.mockwebserver.MockWebServer;
import io.fabric8.mockwebserver.http.Dispatcher;
import io.fabric8.mockwebserver.http.MockResponse;
import io.fabric8.mockwebserver.http.RecordedRequest;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.util.function.Function;
import java.util.logging.Level;
import java.util.logging.Logger;

/** fabric8's mock server on a loopback port, which it keeps through an outage. */
final class Listener implements AutoCloseable {
  private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();

  /** Held, because a logger that is collected forgets its level. */
  private static final Logger SERVER_LOG = Logger.getLogger(MockWebServer.class.getName());

  private final Function<RecordedRequest, MockResponse> handler;
  private MockWebServer server;
  private Socket placeholder;
  private int port;

  Listener(Function<RecordedRequest, MockResponse> handler) {
    SERVER_LOG.setLevel(Level.WARNING);
    // Vert.x would make a cache directory, which a killed JVM leaves behind.
    System.setProperty("vertx.disableFileCPResolving", "true");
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
    server = new MockWebServer();
    server.setHttp2ClearTextEnabled(false);
    server.setDispatcher(
        new Dispatcher() {
          @Override
          public MockResponse dispatch(RecordedRequest request) {
            return handler.apply(request);
          }
        });
    server.start(LOOPBACK, port);
    port = server.getPort();
  }

  /** A socket that is bound but does not listen refuses clients, and keeps others off the port. */
  void down() {
    close();
    try {
      placeholder = new Socket();
      placeholder.setReuseAddress(true);
      placeholder.bind(new InetSocketAddress(LOOPBACK, port));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public void close() {
    releasePort();
    if (server != null) {
      server.shutdown();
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
