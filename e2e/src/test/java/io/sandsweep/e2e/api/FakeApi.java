package io.sandsweep.e2e.api;

import io.fabric8.mockwebserver.http.MockResponse;
import io.fabric8.mockwebserver.http.RecordedRequest;
import io.fabric8.mockwebserver.http.Response;
import io.fabric8.mockwebserver.http.WebSocket;
import io.fabric8.mockwebserver.http.WebSocketListener;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Consumer;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** The part of kube-apiserver that sandsweep talks to, on loopback, with faults to switch on. */
public final class FakeApi implements AutoCloseable {
  private final Store store = new Store();
  private final Endpoints endpoints = new Endpoints(store);
  private final Listener listener = new Listener(this::handle);
  private final Map<WebSocket, Watch> watches = new HashMap<>();
  private final Set<Fault> faults = EnumSet.noneOf(Fault.class);
  private final List<Request> requests = new ArrayList<>();
  private final List<Request> denied = new ArrayList<>();
  private final List<String> rejected = new ArrayList<>();

  /** A send waits for the server's thread, which may be waiting for this object's lock. */
  private final ExecutorService sender = Executors.newSingleThreadExecutor();

  private List<Rule> rules = List.of(Rule.of("*", "*", "*"));
  private int maxPage = Integer.MAX_VALUE;
  private int staleVersion;

  private FakeApi() {}

  public static FakeApi start() {
    var api = new FakeApi();
    api.listener.up();
    return api;
  }

  public String url() {
    return listener.url();
  }

  public String kubeconfig() {
    return """
        apiVersion: v1
        kind: Config
        current-context: fake
        clusters: [{name: fake, cluster: {server: "%s"}}]
        users: [{name: fake, user: {token: fake}}]
        contexts: [{name: fake, context: {cluster: fake, user: fake}}]
        """
        .formatted(url());
  }

  /** Creates or replaces an object, as another client would: unchecked, and not logged. */
  public synchronized void put(Resource resource, ObjectNode object) {
    store.put(resource, object);
    publish();
  }

  /** A Node's namespace is the empty string. */
  public synchronized ObjectNode get(Resource resource, String namespace, String name) {
    return store.get(resource, Store.key(namespace, name)).orElseThrow();
  }

  public synchronized void edit(
      Resource resource, String namespace, String name, Consumer<ObjectNode> change) {
    ObjectNode object = get(resource, namespace, name);
    change.accept(object);
    put(resource, object);
  }

  public synchronized void delete(Resource resource, String namespace, String name) {
    store.delete(resource, Store.key(namespace, name));
    publish();
  }

  /** Starts to delete a namespace: its events go, and new ones are refused. Its pods stay. */
  public synchronized void terminate(String namespace) {
    ObjectNode object = Json.object();
    object.putObject("metadata").put("name", namespace);
    object.putObject("status").put("phase", "Terminating");
    store.at(Resource.EVENTS, store.version()).keySet().stream()
        .filter(key -> key.startsWith(Store.key(namespace, "")))
        .forEach(key -> store.delete(Resource.EVENTS, key));
    put(Resource.NAMESPACES, object);
  }

  /** The newest version of each event, in the order of their creation. */
  public synchronized List<Event> events() {
    return store.between(Resource.EVENTS, 0, store.version()).stream()
        .filter(change -> change.before() == null)
        .flatMap(change -> store.get(Resource.EVENTS, change.key()).stream())
        .map(Event::new)
        .toList();
  }

  public List<Event> events(String reason) {
    return events().stream().filter(event -> event.reason().equals(reason)).toList();
  }

  /** Every request so far, whatever its answer. */
  public synchronized List<Request> requests() {
    return List.copyOf(requests);
  }

  /** The requests that the enforced rules did not allow. */
  public synchronized List<Request> denied() {
    return List.copyOf(denied);
  }

  /** Each request that was malformed or invalid, with the reason. */
  public synchronized List<String> rejected() {
    return List.copyOf(rejected);
  }

  public synchronized int openWatches() {
    return watches.size();
  }

  /** From now on, a request that none of these rules allows gets 403. */
  public synchronized void enforce(List<Rule> granted) {
    rules = List.copyOf(granted);
  }

  /** Returns fewer items than a client's limit, as the real server may. */
  public synchronized void pageSize(int items) {
    maxPage = items;
  }

  public void fail(Fault fault) {
    synchronized (this) {
      staleVersion = cacheVersion();
      faults.add(fault);
      if (fault == Fault.DOWN || fault == Fault.SERVER_ERROR || fault == Fault.BROKEN_WATCHES) {
        watches.keySet().forEach(socket -> sender.execute(() -> socket.close(1011, "going away")));
        watches.clear();
      }
    }
    if (fault == Fault.DOWN) {
      listener.down();
    }
  }

  /** Ends every fault. Stale watches catch up. */
  public void recover() {
    synchronized (this) {
      faults.clear();
      publish();
    }
    listener.up();
  }

  @Override
  public void close() {
    listener.close();
    sender.shutdownNow();
  }

  private synchronized MockResponse handle(RecordedRequest http) {
    Request request = Request.parse(http.getMethod(), http.getPath());
    requests.add(request);
    try {
      admit(request);
      if (faults.contains(Fault.NOT_A_LIST)
          && request.verb().equals("list")
          && request.resource().equals("pods")) {
        return json(200, Json.object());
      }
      MockResponse response = serve(request, http);
      publish();
      return response;
    } catch (Refusal refusal) {
      if (Set.of(400, 405, 415, 422).contains(refusal.code)) {
        rejected.add(request + ": " + refusal.getMessage());
      }
      return json(refusal.code, refusal.status());
    } catch (RuntimeException e) {
      rejected.add(request + ": " + e);
      return json(400, new Refusal(400, "BadRequest", e.toString()).status());
    }
  }

  private void admit(Request request) {
    boolean allowed = rules.stream().anyMatch(rule -> rule.allows(request));
    if (!allowed) {
      denied.add(request);
    }
    if (!allowed || faults.contains(Fault.FORBIDDEN)) {
      throw new Refusal(
          403,
          "Forbidden",
          "%s is forbidden: User \"sandsweep\" cannot %s resource \"%1$s\" in API group \"%s\""
              .formatted(request.resource(), request.verb(), request.group()));
    }
    if (faults.stream().anyMatch(fault -> breaks(fault, request))) {
      throw Refusal.internalError();
    }
  }

  private static boolean breaks(Fault fault, Request request) {
    return switch (fault) {
      case DOWN, SERVER_ERROR -> true;
      case SECOND_PAGE -> !request.parameter("continue").isEmpty();
      case BROKEN_WATCHES -> request.verb().equals("watch");
      case EVENTS_FAIL -> request.isWrite() && request.resource().equals("events");
      case FORBIDDEN, STALE_CACHE, NOT_A_LIST -> false;
    };
  }

  private MockResponse serve(Request request, RecordedRequest http) {
    Resource resource =
        Resource.of(request.group(), request.resource().replace("/status", ""))
            .orElseThrow(() -> Refusal.notFound(request));
    int version = request.acceptsStale() ? cacheVersion() : store.version();
    int page = faults.contains(Fault.SECOND_PAGE) ? 1 : maxPage;
    String type = http.getHeader("Content-Type");
    return switch (request.isWrite() ? request.verb() + " " + request.resource() : request.verb()) {
      case "get" -> json(200, endpoints.get(resource, request, version));
      case "list" -> json(200, endpoints.list(resource, request, version, page));
      case "watch" -> watch(new Watch(store, resource, request, cacheVersion()), http);
      case "create events" -> json(201, endpoints.createEvent(request, (ObjectNode) body(http)));
      case "patch events" -> json(200, endpoints.patchEvent(request, type, body(http)));
      case "patch nodes/status" -> json(200, endpoints.patchNodeStatus(request, type, body(http)));
      default -> throw new Refusal(405, "MethodNotAllowed", "the fake API does not serve this");
    };
  }

  private MockResponse watch(Watch watch, RecordedRequest http) {
    if (!"websocket".equalsIgnoreCase(http.getHeader("Upgrade"))) {
      // The mock server cannot stream, so a plain watch gets what is due, ends, and is resumed.
      List<String> lines = watch.advanceTo(cacheVersion());
      var response = new MockResponse().setResponseCode(200).setBody(String.join("", lines) + "\n");
      return lines.isEmpty() ? response.setBodyDelay(Duration.ofMillis(500)) : response;
    }
    return new MockResponse()
        .withWebSocketUpgrade(
            new WebSocketListener() {
              @Override
              public void onOpen(WebSocket socket, Response response) {
                opened(socket, watch);
              }

              @Override
              public void onClosed(WebSocket socket, int code, String reason) {
                closed(socket);
              }

              @Override
              public void onFailure(WebSocket socket, Throwable error, Response response) {
                closed(socket);
              }
            });
  }

  private synchronized void opened(WebSocket socket, Watch watch) {
    watches.put(socket, watch);
    publish();
  }

  private synchronized void closed(WebSocket socket) {
    watches.remove(socket);
  }

  private void publish() {
    watches.forEach(
        (socket, watch) ->
            watch
                .advanceTo(cacheVersion())
                .forEach(line -> sender.execute(() -> socket.send(line))));
  }

  private int cacheVersion() {
    return faults.contains(Fault.STALE_CACHE) ? staleVersion : store.version();
  }

  private static JsonNode body(RecordedRequest http) {
    return Json.parse(http.getUtf8Body());
  }

  private static MockResponse json(int code, JsonNode body) {
    return new MockResponse()
        .setResponseCode(code)
        .setHeader("Content-Type", "application/json")
        .setBody(body.toString());
  }
}
