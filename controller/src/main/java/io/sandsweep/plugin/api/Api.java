package io.sandsweep.plugin.api;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.sandsweep.util.Fields;
import io.sandsweep.util.Threads;
import io.sandsweep.util.console.Exit;
import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.URLEncoder;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import tools.jackson.databind.JsonNode;

/**
 * The cluster's API, with the operator's credentials. A collection is a path such as
 * "api/v1/nodes".
 */
public final class Api implements AutoCloseable {
  public static final int TOO_MANY_REQUESTS = 429;

  private static final int PAGE_SIZE = 250;

  /** All pages of a list together may take as long as this many requests. */
  private static final int TIMEOUTS_PER_LIST = 6;

  private static final int TRIES_WHEN_THROTTLED = 4;
  private static final Duration TIME_TO_LOG_IN = Duration.ofMinutes(10);

  private final Kubectl kubectl;
  private final KubectlProxy proxy;
  private final Kubeconfig kubeconfig;
  private final Duration timeout;

  private Api(Kubectl kubectl, KubectlProxy proxy, Kubeconfig kubeconfig, Duration timeout) {
    this.kubectl = kubectl;
    this.proxy = proxy;
    this.kubeconfig = kubeconfig;
    this.timeout = timeout;
  }

  /** {@code timeout} is for each request. */
  public static Api connect(Kubectl kubectl, Duration timeout) throws IOException {
    var proxy = new KubectlProxy(kubectl);
    try {
      var api = new Api(kubectl, proxy, Kubeconfig.read(kubectl), timeout);
      proxy.awaitListening();
      if (api.kubeconfig.hasLoginProgram()) {
        api.logIn();
      }
      return api;
    } catch (IOException | RuntimeException failure) {
      proxy.close();
      throw failure;
    }
  }

  /**
   * A person needs longer than a request may take, and a login that fails should be tried only
   * once.
   */
  private void logIn() throws IOException {
    try {
      send("GET", "version", "", TIME_TO_LOG_IN, body -> true);
    } catch (Refusal refusal) {
      if (refusal.code() >= HttpURLConnection.HTTP_INTERNAL_ERROR) {
        throw new Exit.Failure(
            Exit.CANNOT_KNOW, "cannot connect to the cluster: " + refusal.getMessage());
      }
    }
  }

  /** The context's. */
  public String namespace() {
    return kubeconfig.namespace();
  }

  /** The collection of one namespace. {@code group} is such as "api/v1". */
  public static String in(String group, String namespace, String plural) {
    return group + "/namespaces/" + encode(namespace) + "/" + plural;
  }

  public static String labels(String selector) {
    return selector.isEmpty() ? "" : "&labelSelector=" + encode(selector);
  }

  public static String fields(String selector) {
    return selector.isEmpty() ? "" : "&fieldSelector=" + encode(selector);
  }

  static String encode(String word) {
    return URLEncoder.encode(word, UTF_8).replace("+", "%20");
  }

  /** Empty if there is no such object. */
  public Optional<JsonNode> get(String collection, String name, Fields fields)
      throws UnreadableException {
    try {
      return Optional.of(read(collection + "/" + encode(name), fields::read));
    } catch (IOException failure) {
      if (failure instanceof Refusal refusal
          && refusal.code() == HttpURLConnection.HTTP_NOT_FOUND) {
        return Optional.empty();
      }
      throw new UnreadableException("get " + plural(collection) + "/" + name, failure);
    }
  }

  /** {@code selectors} come from {@link #labels} and {@link #fields}. */
  public <R> List<R> list(
      String collection, String selectors, Fields fields, Function<JsonNode, Optional<R>> select)
      throws UnreadableException {
    var kept = new ArrayList<R>();
    forEach(collection, selectors, fields, object -> select.apply(object).ifPresent(kept::add));
    return kept;
  }

  /** Gives the receiver every object, one at a time, or fails. */
  public void forEach(String collection, String selectors, Fields fields, Fields.Receiver receiver)
      throws UnreadableException {
    Fields ofPage =
        fields.ofEachElement().under("items", "metadata.resourceVersion", "metadata.continue");
    Instant giveUp = Instant.now().plus(timeout.multipliedBy(TIMEOUTS_PER_LIST));
    String next = "";
    try {
      do {
        if (Instant.now().isAfter(giveUp)) {
          throw new IOException("the list did not end in time");
        }
        String query =
            "?limit=" + PAGE_SIZE + selectors + (next.isEmpty() ? "" : "&continue=" + encode(next));
        JsonNode page = read(collection + query, body -> ofPage.read(body, receiver));
        // "{}" from a confused proxy must not pass for an empty list.
        if (!page.has("items") || Fields.text(page, "/metadata/resourceVersion").isEmpty()) {
          throw new IOException("the reply is not a list");
        }
        next = Fields.text(page, "/metadata/continue");
      } while (!next.isEmpty());
    } catch (IOException failure) {
      throw new UnreadableException("list " + plural(collection), failure);
    }
  }

  /** Throws a {@link Refusal} if the server does not take it. */
  public void create(String path, JsonNode object) throws IOException {
    send("POST", path, object.toString(), timeout, body -> true);
  }

  /**
   * {@code kubectl proxy} dials the server directly for an exec, which would go round any other
   * proxy.
   */
  public PodExec exec() {
    return kubeconfig.hasProxy() ? new KubectlExec(kubectl) : new WebSocketExec(proxy.socket());
  }

  private interface BodyReader<T> {
    T read(InputStream body) throws IOException;
  }

  private JsonNode read(String path, BodyReader<JsonNode> reader) throws IOException {
    for (int tries = 1; ; tries++) {
      try {
        return send("GET", path, "", timeout, reader);
      } catch (Refusal refusal) {
        if (refusal.code() != TOO_MANY_REQUESTS || tries == TRIES_WHEN_THROTTLED) {
          throw refusal;
        }
        Threads.pause(Duration.ofSeconds(tries));
      }
    }
  }

  /** In HTTP/1.0, a reply's body is simply all that comes until the connection closes. */
  private <T> T send(String method, String path, String body, Duration limit, BodyReader<T> reader)
      throws IOException {
    List<String> head =
        List.of(
            method + " /" + path + " HTTP/1.0",
            "Accept: application/json",
            "Content-Type: application/json");
    return HttpExchange.send(
        proxy.socket(),
        head,
        body,
        limit,
        (status, reply) -> {
          if (status / 100 != 2) {
            throw Refusal.read(status, reply.body());
          }
          return reader.read(reply.body());
        });
  }

  private static String plural(String collection) {
    return collection.substring(collection.lastIndexOf('/') + 1);
  }

  @Override
  public void close() {
    proxy.close();
  }
}
