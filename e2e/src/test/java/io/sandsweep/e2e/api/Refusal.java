package io.sandsweep.e2e.api;

import tools.jackson.databind.node.ObjectNode;

/** An answer other than success, which the client receives as a {@code Status}. */
final class Refusal extends RuntimeException {
  final int code;
  private final String reason;

  private final String cause;

  Refusal(int code, String reason, String message) {
    this(code, reason, message, "");
  }

  private Refusal(int code, String reason, String message, String cause) {
    super(message);
    this.cause = cause;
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

  static Refusal terminating(String namespace) {
    String message =
        "unable to create new content in namespace "
            + namespace
            + " because it is being terminated";
    return new Refusal(403, "Forbidden", message, "NamespaceTerminating");
  }

  ObjectNode status() {
    ObjectNode status = Json.object();
    if (!cause.isEmpty()) {
      status
          .putObject("details")
          .putArray("causes")
          .addObject()
          .put("reason", cause)
          .put("field", "metadata.namespace");
    }
    return status
        .put("apiVersion", "v1")
        .put("kind", "Status")
        .put("status", "Failure")
        .put("code", code)
        .put("reason", reason)
        .put("message", getMessage());
  }
}
