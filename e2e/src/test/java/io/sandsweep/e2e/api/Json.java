package io.sandsweep.e2e.api;

import java.util.Map;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

/** JSON as plain trees, so that the tests see the wire format and not the product's model of it. */
public final class Json {
  private static final JsonMapper MAPPER = new JsonMapper();

  private Json() {}

  public static JsonNode parse(String text) {
    return MAPPER.readTree(text);
  }

  public static ObjectNode object(String text) {
    return (ObjectNode) parse(text);
  }

  public static ObjectNode object() {
    return MAPPER.createObjectNode();
  }

  /** The scalar at a JSON pointer, or the empty string. */
  public static String text(JsonNode node, String pointer) {
    JsonNode value = node.at(pointer);
    return value.isValueNode() && !value.isNull() ? value.asString() : "";
  }

  /** Applies a merge patch. A strategic one merges {@code conditions} by type as well. */
  static void merge(ObjectNode target, JsonNode patch, boolean strategic) {
    for (Map.Entry<String, JsonNode> field : patch.properties()) {
      String name = field.getKey();
      JsonNode value = field.getValue();
      if (value.isNull()) {
        target.remove(name);
      } else if (value.isObject()) {
        merge(target.withObjectProperty(name), value, strategic);
      } else if (strategic && name.equals("conditions")) {
        value.forEach(condition -> mergeCondition(target, condition));
      } else {
        target.set(name, value);
      }
    }
  }

  private static void mergeCondition(ObjectNode status, JsonNode patch) {
    var conditions = status.withArrayProperty("conditions");
    for (int i = 0; i < conditions.size(); i++) {
      if (conditions.get(i).path("type").equals(patch.path("type"))) {
        merge((ObjectNode) conditions.get(i), patch, true);
        return;
      }
    }
    conditions.add(patch);
  }
}
