package io.sandsweep.e2e.api;

import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.UUID;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** What each verb does to the store, when nothing is wrong with the server. */
final class Endpoints {
  private final Store store;

  Endpoints(Store store) {
    this.store = store;
  }

  ObjectNode get(Resource resource, Request request, int version) {
    ObjectNode object = store.at(resource, version).get(key(request));
    if (object == null) {
      throw Refusal.notFound(request);
    }
    return object;
  }

  /** Later pages come from the version of the first, and a read from the cache is never paged. */
  ObjectNode list(Resource resource, Request request, int newest, int maxPage) {
    String token = request.parameter("continue");
    String[] position = (token.isEmpty() ? newest + ":" : token).split(":", 2);
    List<ObjectNode> rest =
        store
            .at(resource, Integer.parseInt(position[0]))
            .tailMap(position[1], false)
            .values()
            .stream()
            .filter(Selector.of(resource, request))
            .toList();
    int limit = Integer.parseInt(request.query().getOrDefault("limit", "0"));
    boolean paged = limit > 0 && !request.acceptsStale();
    int size = paged ? Math.min(rest.size(), Math.min(limit, maxPage)) : rest.size();

    ObjectNode list =
        Json.object().put("apiVersion", resource.apiVersion()).put("kind", resource.kind + "List");
    ObjectNode metadata = list.putObject("metadata").put("resourceVersion", position[0]);
    if (size < rest.size()) {
      metadata.put("continue", position[0] + ":" + Store.key(rest.get(size - 1)));
    }
    var items = list.putArray("items");
    // As on the real server, an item does not repeat the kind of its list.
    rest.subList(0, size)
        .forEach(item -> items.add(item.deepCopy().remove(List.of("apiVersion", "kind"))));
    return list;
  }

  ObjectNode createEvent(Request request, ObjectNode event) {
    ObjectNode metadata = event.withObjectProperty("metadata");
    String uid = UUID.randomUUID().toString();

    if (!metadata.has("namespace")) {
      metadata.put("namespace", request.namespace());
    }
    if (!Json.text(metadata, "/namespace").equals(request.namespace())) {
      throw new Refusal(400, "BadRequest", "metadata.namespace: differs from the request's");
    }
    if (store
        .get(Resource.NAMESPACES, Store.key("", request.namespace()))
        .filter(namespace -> Json.text(namespace, "/status/phase").equals("Terminating"))
        .isPresent()) {
      throw Refusal.terminating(request.namespace());
    }
    refuseIfBroken(EventRules.checkNew(event));
    if (store.get(Resource.EVENTS, Store.key(event)).isPresent()) {
      throw new Refusal(409, "AlreadyExists", Store.key(event) + " already exists");
    }
    metadata.put("uid", uid);
    metadata.put("creationTimestamp", Instant.now().truncatedTo(ChronoUnit.SECONDS).toString());
    return store.put(Resource.EVENTS, event);
  }

  ObjectNode patchEvent(Request request, String contentType, JsonNode patch) {
    ObjectNode before = get(Resource.EVENTS, request, store.version());
    ObjectNode after = patched(before, contentType, patch);
    refuseIfBroken(EventRules.checkChange(before, after));
    return store.put(Resource.EVENTS, after);
  }

  ObjectNode patchNodeStatus(Request request, String contentType, JsonNode patch) {
    ObjectNode before = get(Resource.NODES, request, store.version());
    JsonNode status = patched(before, contentType, patch).get("status");
    return store.put(Resource.NODES, before.deepCopy().set("status", status));
  }

  private static ObjectNode patched(ObjectNode before, String contentType, JsonNode patch) {
    ObjectNode after = before.deepCopy();
    switch (contentType.split(";", 2)[0]) {
      case "application/merge-patch+json" -> Json.merge(after, patch, false);
      case "application/strategic-merge-patch+json" -> Json.merge(after, patch, true);
      default -> throw new Refusal(415, "UnsupportedMediaType", "cannot patch with " + contentType);
    }
    return after;
  }

  private static void refuseIfBroken(List<String> broken) {
    if (!broken.isEmpty()) {
      throw new Refusal(422, "Invalid", String.join("; ", broken));
    }
  }

  private static String key(Request request) {
    return Store.key(request.namespace(), request.name());
  }
}
