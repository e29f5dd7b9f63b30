package io.sandsweep.util;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** The parts of a JSON document to keep. The rest is passed over, and never held in memory. */
public final class Fields {
  /** Receives values one at a time, so that they need not all be in memory. */
  public interface Receiver {
    void accept(JsonNode value) throws IOException;
  }

  /** Empty where the whole value is kept. */
  private final Map<String, Fields> children = new HashMap<>();

  private int mostElements = Integer.MAX_VALUE;
  private boolean streamed;

  private Fields() {}

  /**
   * Each path is names, or {@code *} for any, with dots between. An array stands for its elements.
   * A backslash before a dot makes it part of a name.
   */
  public static Fields of(String... paths) {
    var top = new Fields();
    for (String path : paths) {
      top.at(path);
    }
    return top;
  }

  /**
   * Of the array or object at each path, keeps only the first {@code most} different values. This
   * is for lists whose length a workload's author chooses.
   */
  public Fields sampling(int most, String... paths) {
    for (String path : paths) {
      at(path).mostElements = most;
    }
    return this;
  }

  /** These fields of each element of a document that is an array. The elements are streamed. */
  public Fields ofEachElement() {
    var array = new Fields();
    array.children.putAll(children);
    array.streamed = true;
    return array;
  }

  /** An object with the given paths, and with these fields under {@code name}. */
  public Fields under(String name, String... paths) {
    Fields object = of(paths);
    object.children.put(name, this);
    return object;
  }

  private Fields at(String path) {
    Fields level = this;
    for (String name : path.split("(?<!\\\\)\\.", -1)) {
      level = level.children.computeIfAbsent(name.replace("\\.", "."), key -> new Fields());
    }
    return level;
  }

  /** Null for a field that is not kept. */
  @Nullable Fields child(String name) {
    return children.isEmpty() ? this : children.getOrDefault(name, children.get("*"));
  }

  int mostElements() {
    return mostElements;
  }

  boolean isStreamed() {
    return streamed;
  }

  /** Fails unless the stream holds exactly one whole value. */
  public JsonNode read(InputStream in) throws IOException {
    return read(in, element -> {});
  }

  /**
   * As {@link #read(InputStream)}. A streamed array goes to {@code elements}, and is left empty.
   */
  public JsonNode read(InputStream in, Receiver elements) throws IOException {
    return FieldReader.one(new InputStreamReader(in, UTF_8), this, elements);
  }

  /** Passes on each value of a sequence as soon as it is whole, until the stream ends. */
  public void readSequence(InputStream in, Receiver values) throws IOException {
    FieldReader.sequence(new InputStreamReader(in, UTF_8), this, values);
  }

  /** The string at a JSON pointer, made inert; empty if there is none. */
  public static String text(JsonNode json, String pointer) {
    return text(json, pointer, Integer.MAX_VALUE);
  }

  /** The same, cut to {@code most} characters. */
  public static String text(JsonNode json, String pointer, int most) {
    JsonNode value = json.at(pointer);
    return value.isString() ? cut(Text.inert(cut(value.stringValue(), most)), most) : "";
  }

  private static String cut(String text, int most) {
    if (text.length() <= most) {
      return text;
    }
    return text.substring(0, Character.isHighSurrogate(text.charAt(most - 1)) ? most - 1 : most);
  }

  /** The elements or values of what is at a JSON pointer; none if it is absent or null. */
  public static List<JsonNode> each(JsonNode json, String pointer) {
    return json.at(pointer).valueStream().toList();
  }
}
