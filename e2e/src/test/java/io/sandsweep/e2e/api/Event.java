package io.sandsweep.e2e.api;

import tools.jackson.databind.JsonNode;

/** An Event that the fake API accepted. */
public record Event(JsonNode json) {
  public String type() {
    return Json.text(json, "/type");
  }

  public String reason() {
    return Json.text(json, "/reason");
  }

  public String note() {
    return Json.text(json, "/note");
  }

  /** Empty for a notice. */
  public String cause() {
    return annotation("cause");
  }

  public String annotation(String name) {
    return Json.text(json, "/metadata/annotations/sandsweep.io~1" + name);
  }

  /** As kubectl shows it: {@code Pod/db-0}. */
  public String regarding() {
    return Json.text(json, "/regarding/kind") + "/" + Json.text(json, "/regarding/name");
  }

  @Override
  public String toString() {
    return String.join("  ", type(), reason(), regarding(), note());
  }
}
