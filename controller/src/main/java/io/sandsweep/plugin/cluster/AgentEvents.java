package io.sandsweep.plugin.cluster;

import io.sandsweep.util.Fields;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import tools.jackson.databind.JsonNode;

/** Gathers the events of findings, and refuses a flood of them before it fills the heap. */
final class AgentEvents implements Fields.Receiver {
  /** About what one costs in memory, without its text. */
  private static final int BYTES_PER_EVENT = 700;

  private final List<AgentEvent> events = new ArrayList<>();
  private final Map<String, Long> bytesByNamespace = new HashMap<>();
  private long bytesLeft;

  AgentEvents(long mostBytes) {
    bytesLeft = mostBytes;
  }

  @Override
  public void accept(JsonNode object) throws IOException {
    AgentEvent event = AgentEvent.of(object);
    if (event.isReadable() && !event.isOfAFinding()) {
      return;
    }
    long bytes =
        BYTES_PER_EVENT
            + size(event.note())
            + size(event.reason())
            + event.marks().values().stream().mapToLong(AgentEvents::size).sum();
    bytesByNamespace.merge(event.namespace(), bytes, Long::sum);
    bytesLeft -= bytes;
    if (bytesLeft < 0) {
      throw new IOException(
          "there are too many with sandsweep's label, most of them in namespace "
              + Collections.max(bytesByNamespace.entrySet(), Map.Entry.comparingByValue())
                  .getKey());
    }
    events.add(event);
  }

  List<AgentEvent> events() {
    return events;
  }

  private static long size(String text) {
    return text.chars().allMatch(c -> c <= 0xFF) ? text.length() : 2L * text.length();
  }
}
