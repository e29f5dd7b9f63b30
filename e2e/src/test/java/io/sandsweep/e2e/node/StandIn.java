package io.sandsweep.e2e.node;

import static io.sandsweep.e2e.node.NodeAssertions.assertThat;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Supplier;

/** A JSON API on loopback that a test scripts, and can break. It fails any request but a GET. */
public final class StandIn implements AutoCloseable {
  public enum Outage {
    NONE,
    DOWN,
    FORBIDDEN,
    UNAVAILABLE,
    CUT_OFF
  }

  private final Map<String, Supplier<Object>> routes = new ConcurrentHashMap<>();
  private final List<String> wrong = new CopyOnWriteArrayList<>();
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final int port;
  private HttpServer server;
  private volatile Outage outage = Outage.NONE;
  private volatile Map<String, String> required = Map.of();

  public StandIn() {
    server = listen(0);
    port = server.getAddress().getPort();
  }

  private HttpServer listen(int onPort) {
    var address = new InetSocketAddress(InetAddress.getLoopbackAddress(), onPort);
    HttpServer started = Io.get(() -> HttpServer.create(address, 0));
    started.setExecutor(threads);
    started.createContext("/", this::answer);
    started.start();
    return started;
  }

  /** JSON from a template that has single quotes. */
  public static String json(String template, Object... values) {
    return template.replace('\'', '"').formatted(values);
  }

  public String url() {
    return "http://127.0.0.1:" + port;
  }

  /** The body is what the supplier's value prints as, at each request. */
  public StandIn serve(String path, Supplier<Object> body) {
    routes.put(path, body);
    return this;
  }

  /** Answers 401 without this header. */
  public StandIn require(String header, String value) {
    required = Map.of(header, value);
    return this;
  }

  public void suffer(Outage next) {
    if (next == Outage.DOWN) {
      server.stop(0);
    } else if (outage == Outage.DOWN) {
      server = listen(port);
    }
    outage = next;
  }

  private void answer(HttpExchange exchange) throws IOException {
    try (exchange) {
      if (!exchange.getRequestMethod().equals("GET")) {
        wrong.add(exchange.getRequestMethod() + " " + exchange.getRequestURI());
      }
      Supplier<Object> route = routes.get(exchange.getRequestURI().getPath());
      int status = status(exchange, route);
      byte[] body = (status == 200 ? route.get().toString() : "no").getBytes(UTF_8);
      exchange.getResponseHeaders().set("X-Nomad-Index", "1");
      exchange.sendResponseHeaders(status, body.length);
      exchange.getResponseBody().write(body, 0, body.length - (outage == Outage.CUT_OFF ? 1 : 0));
      exchange.getResponseBody().flush();
    }
  }

  private int status(HttpExchange exchange, Supplier<Object> route) {
    boolean authenticated =
        required.entrySet().stream()
            .allMatch(
                header ->
                    header
                        .getValue()
                        .equals(exchange.getRequestHeaders().getFirst(header.getKey())));
    return switch (outage) {
      case FORBIDDEN -> 403;
      case UNAVAILABLE -> 503;
      default -> !authenticated ? 401 : route == null ? 404 : 200;
    };
  }

  @Override
  public void close() {
    server.stop(0);
    threads.shutdownNow();
    assertThat(wrong).as("requests that could change something").isEmpty();
  }
}
