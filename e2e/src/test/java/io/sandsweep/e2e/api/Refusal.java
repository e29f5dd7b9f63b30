package io.sandsweep.e2e.api;

import tools.jackson.databind.node.ObjectNode;

/** An answer other than success, which the client receives as a {@code Status}. */
final class Refusal extends RuntimeException {
  final int code;
  private final String reason;

  Refusal(int code, String reason, String message) {
    super(message);
    this.code = code;
    this.reason = reason;
  }

  static Refusal notFound(Request request) {
    return new Refusal(
        404, "NotFound", request.resource() + " \"" + request.name() + "\" not found");
  }

  static Refusal internalError() {
    return new Refusal(500, "InternalError", "etcdserver: request timed out");
  }

  ObjectNode status() {
    return Json.object()
        .put("apiVersion", "v1")
        .put("kind", "Status")
        .put("status", "Failure")
        .put("code", code)
        .put("reason", reason)
        .put("message", getMessage());
  }
}
