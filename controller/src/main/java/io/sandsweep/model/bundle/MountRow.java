package io.sandsweep.model.bundle;

import java.util.List;

/** A row of a mount table, without credentials. */
public record MountRow(
    int id,
    int parent,
    String device,
    String root,
    String point,
    String propagation,
    String type,
    String source,
    List<String> options) {

  /** In the order of mountinfo's fields. */
  public String line() {
    return "%d %d %s %s %s %s - %s %s %s"
        .formatted(
            id, parent, device, root, point, propagation, type, source, String.join(",", options));
  }
}
