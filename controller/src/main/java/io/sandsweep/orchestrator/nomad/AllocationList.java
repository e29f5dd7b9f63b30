package io.sandsweep.orchestrator.nomad;

import io.sandsweep.util.Fields;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import tools.jackson.databind.JsonNode;

/** Gathers a node's allocations one at a time, since each comes with a copy of its whole job. */
final class AllocationList implements Fields.Receiver {
  static final Fields FIELDS = Allocation.FIELDS.ofEachElement();
  private static final int MAX_ALLOCATIONS = 20_000;

  private final List<Allocation> allocations = new ArrayList<>();

  @Override
  public void accept(JsonNode json) throws IOException {
    Allocation allocation = Allocation.of(json);
    if (allocation.id().isEmpty()) {
      throw notAList();
    }
    if (allocations.size() == MAX_ALLOCATIONS) {
      throw new IOException("it lists more than " + MAX_ALLOCATIONS + " allocations on this node");
    }
    allocations.add(allocation);
  }

  /** {@code document} is what reading with {@link #FIELDS} returned. */
  List<Allocation> all(JsonNode document) throws IOException {
    if (!document.isArray()) {
      throw notAList();
    }
    return List.copyOf(allocations);
  }

  private static IOException notAList() {
    return new IOException("the answer is not a list of allocations");
  }
}
