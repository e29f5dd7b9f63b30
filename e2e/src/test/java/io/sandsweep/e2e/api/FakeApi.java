package io.sandsweep.e2e.api;

import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** The part of kube-apiserver that sandsweep talks to, on loopback, with faults to switch on. */
public final class FakeApi implements AutoCloseable {
  private final Store store = new Store();
  private final Endpoints endpoints = new Endpoints(store);
  private final Listener listener = new Listener(this::handle);
  private final Map<Exchange, Watch> watches = new HashMap<>();
  private final Set<Fault> faults = EnumSet.noneOf(Fault.class);
  private final List<Request> requests = new ArrayList<>();
  private final List<Request> denied = new ArrayList<>();
  private final List<String> rejected = new ArrayList<>();

  /** Stalled replies and silent watches. */
  private final List<Exchange> hanging = new ArrayList<>();

  private final Map<String, List<Rule>> users = new HashMap<>();
  private final Map<String, String> namespacesOfUsers = new HashMap<>();
  private final Set<String> protectedByABudget = new HashSet<>();
  private final Map<String, Containers> containers = new HashMap<>();
  private List<Rule> rules = List.of(Rule.of("*", "*", "*"));
  private int maxPage = Integer.MAX_VALUE;
  private int staleVersion;

  private FakeApi() {}

  public static FakeApi start() {
    var api = new FakeApi();
    api.listener.up();
    api.listener.every(Duration.ofMinutes(1), api::sendBookmarks);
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

  /** A person, whose token is their name. They have these rules, and a refusal is no fault. */
  public synchronized void addUser(String token, List<Rule> granted) {
    users.put(token, List.copyOf(granted));
  }

  /** The same, for one whose rules hold in one namespace only. */
  public synchronized void addUser(String token, String namespace, List<Rule> granted) {
    addUser(token, granted);
    namespacesOfUsers.put(token, namespace);
  }

  /**
   * Whether a disruption budget forbids the pod's eviction. An eviction only marks a pod as
   * deleted.
   */
  public synchronized void protectByABudget(String namespace, String pod, boolean isProtected) {
    if (isProtected) {
      protectedByABudget.add(Store.key(namespace, pod));
    } else {
      protectedByABudget.remove(Store.key(namespace, pod));
    }
  }

  private void evict(Request request, Exchange http) {
    ObjectNode pod = endpoints.get(Resource.PODS, request, store.version()).deepCopy();
    if (!http.body().at("/deleteOptions/preconditions/uid").equals(pod.at("/metadata/uid"))) {
      throw new Refusal(409, "Conflict", "the UID in the precondition does not match");
    }
    if (protectedByABudget.contains(Store.key(pod))) {
      throw new Refusal(
          429,
          "TooManyRequests",
          "Cannot evict pod as it would violate the pod's disruption budget.");
    }
    pod.withObject("/metadata")
        .put(
            "deletionTimestamp",
            Instant.now().plusSeconds(600).truncatedTo(ChronoUnit.SECONDS).toString());
    store.put(Resource.PODS, pod);
    reply(http, 201, Json.object().put("status", "Success"));
  }

  /** An exec into any other pod fails, as it does when the pod's kubelet cannot be reached. */
  public synchronized void serveExec(String namespace, String pod, Containers inside) {
    containers.put(Store.key(namespace, pod), inside);
  }

  /** Returns fewer items than a client's limit, as the real server may. */
  public synchronized void pageSize(int items) {
    maxPage = items;
  }

  public void fail(Fault fault) {
    synchronized (this) {
      staleVersion = cacheVersion();
      faults.add(fault);
      switch (fault) {
        case DOWN, SERVER_ERROR, BROKEN_WATCHES -> dropWatches(Exchange::end);
        case CUT_WATCHES -> dropWatches(Exchange::cut);
        case SILENT_WATCHES -> dropWatches(hanging::add);
        default -> {}
      }
    }
    if (fault == Fault.DOWN) {
      listener.down();
    }
  }

  /** Ends every fault. Stale watches catch up; stalled replies and silent watches are cut. */
  public void recover() {
    synchronized (this) {
      hanging.forEach(Exchange::cut);
      hanging.clear();
    }
    recoverButLeaveHanging();
  }

  /** Ends every fault, but only a client's own deadline ends a stalled reply or a silent watch. */
  public void recoverButLeaveHanging() {
    synchronized (this) {
      faults.clear();
      publish();
    }
    listener.up();
  }

  /** To each open watch that asked for them. It also happens by itself, every minute. */
  public synchronized void sendBookmarks() {
    watches.values().forEach(Watch::bookmark);
    publish();
  }

  @Override
  public void close() {
    listener.close();
  }

  private void dropWatches(Consumer<Exchange> how) {
    watches.keySet().forEach(how);
    watches.clear();
  }

  private synchronized void handle(Exchange http) {
    Request request = http.request();
    requests.add(request);
    try {
      Optional<ObjectNode> discovery = KubectlViews.discovery(request.resource());
      if (discovery.isPresent()) {
        reply(http, 200, discovery.get());
        return;
      }
      admit(request, http.user());
      if (faults.contains(Fault.NOT_A_LIST)
          && request.verb().equals("list")
          && request.resource().equals("pods")) {
        reply(http, 200, Json.object());
        return;
      }
      serve(request, http);
      publish();
    } catch (Refusal refusal) {
      if (Set.of(400, 405, 415, 422).contains(refusal.code)) {
        rejected.add(request + ": " + refusal.getMessage());
      }
      if (refusal.code == 429) {
        http.header("Retry-After", "2");
      }
      reply(http, refusal.code, refusal.status());
    } catch (RuntimeException e) {
      rejected.add(request + ": " + e);
      reply(http, 400, new Refusal(400, "BadRequest", e.toString()).status());
    }
  }

  private void admit(Request request, String token) {
    boolean allowed =
        AccessReviews.isOne(request)
            || (namespacesOfUsers
                    .getOrDefault(token, request.namespace())
                    .equals(request.namespace())
                && users.getOrDefault(token, rules).stream()
                    .anyMatch(rule -> rule.allows(request)));
    if (!allowed && !users.containsKey(token)) {
      denied.add(request);
    }
    if (!allowed || faults.contains(Fault.FORBIDDEN)) {
      throw new Refusal(
          403,
          "Forbidden",
          "%s is forbidden: User \"sandsweep\" cannot %s resource \"%1$s\" in API group \"%s\""
              .formatted(request.resource(), request.verb(), request.group()));
    }
    if (faults.contains(Fault.THROTTLED)) {
      throw new Refusal(429, "TooManyRequests", "Too many requests, please try again later.");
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
      default -> false;
    };
  }

  private void exec(Request request, Exchange http) {
    if (http.user().isEmpty()) {
      throw new Refusal(401, "Unauthorized", "Unauthorized");
    }
    endpoints.get(Resource.PODS, request, store.version());
    Containers pod = containers.get(Store.key(request.namespace(), request.name()));
    if (pod == null) {
      throw new Refusal(500, "InternalError", "error dialing backend: no route to host");
    }
    http.exec(pod);
  }

  private void serve(Request request, Exchange http) {
    if (AccessReviews.isOne(request)) {
      reply(http, 201, AccessReviews.answer(http.body(), rules));
      return;
    }
    if (request.resource().equals("pods/exec")) {
      exec(request, http);
      return;
    }
    if (request.resource().equals("pods/eviction")) {
      evict(request, http);
      return;
    }
    if (KubectlViews.isForCoreEvents(request)) {
      Request newer = KubectlViews.forNewerEvents(request);
      ObjectNode list = endpoints.list(Resource.EVENTS, newer, store.version(), maxPage);
      reply(http, 200, KubectlViews.asCoreEvents(list));
      return;
    }
    Resource resource =
        Resource.of(request.group(), request.resource().replace("/status", ""))
            .orElseThrow(() -> Refusal.notFound(request));
    int version = request.acceptsStale() ? cacheVersion() : store.version();
    int page = faults.contains(Fault.SECOND_PAGE) ? 1 : maxPage;
    String type = http.contentType();
    switch (request.isWrite() ? request.verb() + " " + request.resource() : request.verb()) {
      case "get" -> reply(http, 200, endpoints.get(resource, request, version));
      case "list" -> reply(http, 200, endpoints.list(resource, request, version, page));
      case "watch" -> watch(new Watch(store, resource, request, cacheVersion()), http);
      case "create events" ->
          reply(http, 201, endpoints.createEvent(request, (ObjectNode) http.body()));
      case "patch events" -> reply(http, 200, endpoints.patchEvent(request, type, http.body()));
      case "patch nodes/status" ->
          reply(http, 200, endpoints.patchNodeStatus(request, type, http.body()));
      default -> throw new Refusal(405, "MethodNotAllowed", "the fake API does not serve this");
    }
    ;
  }

  private void watch(Watch watch, Exchange http) {
    http.whenClientLeaves(() -> closed(http));
    http.begin(200);
    watches.put(http, watch);
  }

  private synchronized void closed(Exchange http) {
    watches.remove(http);
  }

  private void publish() {
    Map.copyOf(watches)
        .forEach(
            (http, watch) -> {
              List<String> lines = watch.advanceTo(cacheVersion());
              if (faults.contains(Fault.CUT_AFTER_EVENT) && !lines.isEmpty()) {
                http.write(lines.get(0));
                http.cut();
                watches.remove(http);
              } else {
                lines.forEach(http::write);
              }
            });
  }

  private int cacheVersion() {
    return faults.contains(Fault.STALE_CACHE) ? staleVersion : store.version();
  }

  private void reply(Exchange http, int code, JsonNode body) {
    if (faults.contains(Fault.STALLED_REPLIES)) {
      String text = body.toString();
      http.begin(code);
      http.write(text.substring(0, text.length() / 2));
      hanging.add(http);
    } else {
      http.reply(code, body);
    }
  }
}
