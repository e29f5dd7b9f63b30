package io.sandsweep.e2e.cluster;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.sandsweep.e2e.api.Json;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import tools.jackson.databind.JsonNode;

/** The controller half of the CSI driver. A directory needs no attaching, so it only says yes. */
final class Attacher implements AutoCloseable {
  static final String ATTACHMENTS = "/apis/storage.k8s.io/v1/volumeattachments";

  private final ScheduledExecutorService thread = Executors.newSingleThreadScheduledExecutor();
  private final Api api;
  private final ScheduledFuture<?> polling;

  Attacher(Api api) {
    this.api = api;
    polling = thread.scheduleWithFixedDelay(this::attachAll, 0, 500, MILLISECONDS);
  }

  @Override
  public void close() {
    polling.cancel(true);
    thread.shutdownNow();
  }

  private void attachAll() {
    try {
      for (JsonNode attachment : api.list(ATTACHMENTS)) {
        if (!attachment.at("/status/attached").asBoolean(false)) {
          String name = Json.text(attachment, "/metadata/name");
          api.patch(ATTACHMENTS + "/" + name + "/status", "status: {attached: true}");
        }
      }
    } catch (AssertionError | RuntimeException e) {
      // A test has stopped the API server, or the attachment has just gone. The next round will do.
    }
  }
}
