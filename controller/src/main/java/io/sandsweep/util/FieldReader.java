package io.sandsweep.util;

import java.io.IOException;
import java.io.Reader;
import java.util.HashSet;
import java.util.Set;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.exc.StreamConstraintsException;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.ObjectNode;

/** Parses JSON of any length into the {@link Fields} that are wanted, in bounded memory. */
final class FieldReader {
  private static final int MAX_KEPT_MEBIBYTES = 48;

  /** About what one value costs in a tree, without its text. */
  private static final int BYTES_PER_VALUE = 120;

  private static final int MAX_KEPT_DEPTH = 100;

  /** More than the largest request that the Kubernetes API accepts. */
  private static final int MAX_TEXT_CHARS = 4 << 20;

  /**
   * A workload's author chooses names and nesting in the parts that are passed over: a variable's
   * name is a key in a pod's managedFields. Jackson's usual limits would let one such object fail
   * the whole reply, and its table of names would keep every name.
   */
  private static final JsonFactory PARSERS =
      JsonFactory.builder()
          .disable(JsonFactory.Feature.CANONICALIZE_PROPERTY_NAMES)
          .streamReadConstraints(
              StreamReadConstraints.builder()
                  .maxNameLength(MAX_TEXT_CHARS)
                  .maxStringLength(MAX_TEXT_CHARS)
                  .maxNumberLength(MAX_TEXT_CHARS)
                  .maxNestingDepth(100_000)
                  .build())
          .build();

  private static final JsonNodeFactory NODES = Json.MAPPER.getNodeFactory();

  private final JsonParser parser;
  private final Fields.Receiver streamed;
  private long keptBytes;

  private FieldReader(JsonParser parser, Fields.Receiver streamed) {
    this.parser = parser;
    this.streamed = streamed;
  }

  static JsonNode one(Reader in, Fields fields, Fields.Receiver elements) throws IOException {
    try (JsonParser parser = PARSERS.createParser(ObjectReadContext.empty(), in)) {
      if (parser.nextToken() != null) {
        JsonNode value = new FieldReader(parser, elements).value(fields);
        if (parser.nextToken() == null) {
          return value;
        }
      }
      throw notJson();
    } catch (JacksonException failure) {
      throw withoutQuotation(failure);
    }
  }

  static void sequence(Reader in, Fields fields, Fields.Receiver values) throws IOException {
    try (JsonParser parser = PARSERS.createParser(ObjectReadContext.empty(), in)) {
      while (parser.nextToken() != null) {
        values.accept(new FieldReader(parser, element -> {}).value(fields));
      }
    } catch (JacksonException failure) {
      throw withoutQuotation(failure);
    }
  }

  /** The parser's own message quotes the document, which may hold secrets. */
  private static IOException withoutQuotation(JacksonException failure) {
    if (failure.getCause() instanceof IOException cause) {
      return cause;
    }
    return failure instanceof StreamConstraintsException
        ? new IOException("a name or value in the reply is too long, or too deeply nested")
        : notJson();
  }

  private static IOException notJson() {
    return new IOException("the reply was cut off, or is not JSON");
  }

  private JsonNode value(Fields fields) throws IOException {
    if (parser.streamReadContext().getNestingDepth() > MAX_KEPT_DEPTH) {
      throw new IOException("a value in the reply is too deeply nested");
    }
    count(BYTES_PER_VALUE);
    return switch (parser.currentToken()) {
      case START_ARRAY -> array(fields);
      case START_OBJECT -> object(fields);
      case VALUE_STRING -> NODES.stringNode(counted(parser.getString()));
      case VALUE_NUMBER_INT, VALUE_NUMBER_FLOAT -> Json.MAPPER.readTree(parser.getString());
      case VALUE_TRUE, VALUE_FALSE -> NODES.booleanNode(parser.getBooleanValue());
      default -> NODES.nullNode();
    };
  }

  private ArrayNode array(Fields fields) throws IOException {
    ArrayNode array = NODES.arrayNode();
    Set<JsonNode> sample = new HashSet<>();
    while (parser.nextToken() != JsonToken.END_ARRAY) {
      long before = keptBytes;
      JsonNode element = value(fields);
      if (fields.isStreamed()) {
        streamed.accept(element);
        keptBytes = before;
      } else if (admits(fields, sample, element)) {
        array.add(element);
      } else {
        keptBytes = before;
      }
    }
    return array;
  }

  private ObjectNode object(Fields fields) throws IOException {
    ObjectNode object = NODES.objectNode();
    Set<JsonNode> sample = new HashSet<>();
    // An array's elements share its Fields, and its limit is not theirs.
    boolean isElement = parser.streamReadContext().getParent().inArray();
    for (String name = parser.nextName(); name != null; name = parser.nextName()) {
      Fields wanted = fields.child(name);
      parser.nextToken();
      if (wanted == null) {
        parser.skipChildren();
        continue;
      }
      long before = keptBytes;
      JsonNode value = value(wanted);
      if (isElement || admits(fields, sample, value)) {
        object.set(counted(name), value);
      } else {
        keptBytes = before;
      }
    }
    return object;
  }

  private static boolean admits(Fields fields, Set<JsonNode> sample, JsonNode value) {
    return fields.mostElements() == Integer.MAX_VALUE
        || (sample.size() < fields.mostElements() && sample.add(value));
  }

  private String counted(String text) throws IOException {
    count(2L * text.length());
    return text;
  }

  private void count(long bytes) throws IOException {
    keptBytes += bytes;
    if (keptBytes > MAX_KEPT_MEBIBYTES << 20) {
      throw new IOException(
          "what is needed of the reply takes more than " + MAX_KEPT_MEBIBYTES + " MiB");
    }
  }
}
