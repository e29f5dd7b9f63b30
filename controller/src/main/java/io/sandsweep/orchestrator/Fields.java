package io.sandsweep.orchestrator;

import io.sandsweep.linux.Text;
import io.sandsweep.sandbox.Json;
import java.io.IOException;
import java.io.InputStream;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.ObjectReader;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** The parts of a JSON document to keep. The rest is passed over, and never held in memory. */
public final class Fields {
  private static final ObjectReader SUBTREE =
      Json.MAPPER.reader().without(DeserializationFeature.FAIL_ON_TRAILING_TOKENS);

  /** Empty where the whole value is kept. */
  private final Map<String, Fields> children = new HashMap<>();

  private Fields() {}

  /**
   * Each path is names, or {@code *} for any, with dots between. An array stands for its elements.
   */
  public static Fields of(String... paths) {
    var top = new Fields();
    for (String path : paths) {
      Fields level = top;
      for (String name : path.split("\\.", -1)) {
        level = level.children.computeIfAbsent(name, key -> new Fields());
      }
    }
    return top;
  }

  /** Fails unless the stream holds exactly one whole value. */
  public JsonNode read(InputStream in) throws IOException {
    try (JsonParser parser = Json.MAPPER.createParser(in)) {
      JsonNode value = parser.nextToken() == null ? null : value(parser);
      if (value != null && parser.nextToken() == null) {
        return value;
      }
    } catch (JacksonException failure) {
      // The parser's own message quotes the document.
      if (failure.getCause() instanceof IOException cause) {
        throw cause;
      }
    }
    throw new IOException("the reply was cut off, or is not JSON");
  }

  private JsonNode value(JsonParser parser) {
    if (children.isEmpty() || !parser.currentToken().isStructStart()) {
      return SUBTREE.readTree(parser);
    }
    if (parser.currentToken() == JsonToken.START_ARRAY) {
      ArrayNode array = Json.MAPPER.createArrayNode();
      while (parser.nextToken() != JsonToken.END_ARRAY) {
        array.add(value(parser));
      }
      return array;
    }
    ObjectNode object = Json.MAPPER.createObjectNode();
    for (String name = parser.nextName(); name != null; name = parser.nextName()) {
      Fields wanted = children.containsKey(name) ? children.get(name) : children.get("*");
      parser.nextToken();
      if (wanted == null) {
        parser.skipChildren();
      } else {
        object.set(name, wanted.value(parser));
      }
    }
    return object;
  }

  /** The string at a JSON pointer, made inert; empty if there is none. */
  public static String text(JsonNode json, String pointer) {
    JsonNode value = json.at(pointer);
    return value.isString() ? Text.inert(value.stringValue()) : "";
  }

  /** The elements or values of what is at a JSON pointer; none if it is absent or null. */
  public static List<JsonNode> each(JsonNode json, String pointer) {
    return json.at(pointer).valueStream().toList();
  }
}
