package io.sandsweep.e2e.api;

import java.util.ArrayList;
import java.util.List;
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
    history.add(new Change(version, resource, key, get(resource, key).orElse(null), stored));
    return stored.deepCopy();
  }

  void delete(Resource resource, String key) {
    history.add(new Change(version() + 1, resource, key, get(resource, key).orElseThrow(), null));
  }

  /** A copy of the newest version. */
  Optional<ObjectNode> get(Resource resource, String key) {
    for (int i = history.size() - 1; i >= 0; i--) {
      Change change = history.get(i);
      if (change.resource() == resource && change.key().equals(key)) {
        return Optional.ofNullable(change.after()).map(ObjectNode::deepCopy);
      }
    }
    return Optional.empty();
  }

  NavigableMap<String, ObjectNode> at(Resource resource, int version) {
    var objects = new TreeMap<String, ObjectNode>();
    for (Change change : between(resource, FIRST_VERSION, version)) {
      objects.compute(change.key(), (key, old) -> change.after());
    }
    return objects;
  }

  List<Change> between(Resource resource, int after, int upTo) {
    return history.stream()
        .filter(change -> change.resource() == resource)
        .filter(change -> change.version() > after && change.version() <= upTo)
        .toList();
  }
}
