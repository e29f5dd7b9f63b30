package io.sandsweep.e2e.api;

import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Every version of every object, so that a page or a stale read can be served from the past. */
final class Store {
  /** {@code before} is null for a creation, and {@code after} for a deletion. */
  record Change(int version, Resource resource, String key, ObjectNode before, ObjectNode after) {}

  /** Versions start above zero, which means "any" to a client. */
  private static final int FIRST_VERSION = 100;

  private final List<Change> history = new ArrayList<>();
  private final Map<Resource, NavigableMap<String, ObjectNode>> newest =
      new EnumMap<>(Resource.class);

  static String key(String namespace, String name) {
    return namespace + "/" + name;
  }

  static String key(JsonNode object) {
    return key(Json.text(object, "/metadata/namespace"), Json.text(object, "/metadata/name"));
  }

  int version() {
    return FIRST_VERSION + history.size();
  }

  ObjectNode put(Resource resource, ObjectNode object) {
    int version = version() + 1;
    ObjectNode stored =
        object.deepCopy().put("apiVersion", resource.apiVersion()).put("kind", resource.kind);
    stored.withObjectProperty("metadata").put("resourceVersion", Integer.toString(version));
    String key = key(stored);
    record(new Change(version, resource, key, get(resource, key).orElse(null), stored));
    return stored.deepCopy();
  }

  void delete(Resource resource, String key) {
    record(new Change(version() + 1, resource, key, get(resource, key).orElseThrow(), null));
  }

  /** A copy of the newest version. */
  Optional<ObjectNode> get(Resource resource, String key) {
    return Optional.ofNullable(newest(resource).get(key)).map(ObjectNode::deepCopy);
  }

  private NavigableMap<String, ObjectNode> newest(Resource resource) {
    return newest.computeIfAbsent(resource, unseen -> new TreeMap<>());
  }

  private void record(Change change) {
    history.add(change);
    newest(change.resource()).compute(change.key(), (key, old) -> change.after());
  }

  NavigableMap<String, ObjectNode> at(Resource resource, int version) {
    var objects = new TreeMap<>(newest(resource));
    List<Change> later = between(resource, version, version());
    for (int i = later.size() - 1; i >= 0; i--) {
      Change undone = later.get(i);
      objects.compute(undone.key(), (key, old) -> undone.before());
    }
    return objects;
  }

  List<Change> between(Resource resource, int after, int upTo) {
    int end = Math.max(0, Math.min(upTo - FIRST_VERSION, history.size()));
    return history.subList(Math.max(0, Math.min(after - FIRST_VERSION, end)), end).stream()
        .filter(change -> change.resource() == resource)
        .toList();
  }
}
