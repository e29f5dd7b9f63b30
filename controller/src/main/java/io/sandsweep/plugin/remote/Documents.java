package io.sandsweep.plugin.remote;

import io.sandsweep.util.Json;
import io.sandsweep.util.console.Output;
import java.io.IOException;
import java.lang.reflect.RecordComponent;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;

/** Reads a node's JSON into records, so that one node's faulty answer fails that node alone. */
final class Documents {
  private Documents() {}

  /** Only a component that is marked nullable may be absent, as one that a later release added. */
  static <T> T parse(byte[] json, Class<T> type) throws IOException {
    try {
      JsonNode tree = Json.MAPPER.readTree(json);
      if (tree.path("version").intValue(0) != Output.VERSION) {
        throw new IOException("its answer is not a document of version " + Output.VERSION);
      }
      T document = Json.MAPPER.treeToValue(tree, type);
      requireComplete(document, "document");
      return document;
    } catch (JacksonException malformed) {
      throw new IOException("its answer is not the JSON that was expected");
    }
  }

  private static void requireComplete(@Nullable Object value, String name) throws IOException {
    if (value == null) {
      throw new IOException(
          "its answer lacks \"" + name + "\"; its sandsweep may be older than this plugin");
    } else if (value instanceof Map<?, ?> map) {
      requireComplete(map.values(), name);
    } else if (value instanceof Iterable<?> elements) {
      for (Object element : elements) {
        requireComplete(element, name);
      }
    } else if (value instanceof Record) {
      for (RecordComponent component : value.getClass().getRecordComponents()) {
        Object part = read(component, value);
        if (part != null || !component.getAnnotatedType().isAnnotationPresent(Nullable.class)) {
          requireComplete(part, component.getName());
        }
      }
    }
  }

  private static @Nullable Object read(RecordComponent component, Object record) {
    try {
      var accessor = component.getAccessor();
      accessor.setAccessible(true);
      return accessor.invoke(record);
    } catch (ReflectiveOperationException impossible) {
      throw new LinkageError(component.toString(), impossible);
    }
  }
}
