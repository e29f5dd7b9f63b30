package io.sandsweep.orchestrator.kubernetes.events;

import io.sandsweep.model.Subject;
import io.sandsweep.orchestrator.kubernetes.api.ApiClient;
import io.sandsweep.orchestrator.kubernetes.api.ApiFailure;
import io.sandsweep.orchestrator.kubernetes.api.ApiRefusal;
import io.sandsweep.util.Fields;
import java.io.IOException;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.LongSupplier;
import java.util.regex.Pattern;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import tools.jackson.databind.JsonNode;

/**
 * Tells which claim an event's volume is bound to. The node knows only the PersistentVolume's name,
 * so that is read, once for each pod whose volume is warned of. Only the events' thread calls it.
 */
final class Claims {
  private static final Logger LOG = LoggerFactory.getLogger(Claims.class);
  private static final Fields CLAIM = Fields.of("spec.claimRef.namespace", "spec.claimRef.name");
  private static final int NAME_CHARS = 253;

  /** Only what the API allows, so that a name is safe in a request's path. */
  private static final Pattern VOLUME_NAME = Pattern.compile("[a-z0-9][a-z0-9.-]{0,252}");

  /** More than the events that can be open or waiting, so none of theirs is pushed out. */
  private static final int MAX_ENTRIES = 512;

  private static final Duration AFTER_A_REFUSAL = Duration.ofHours(1);
  private static final Duration AFTER_A_FAILURE = Duration.ofMinutes(1);

  /** {@code name} is "namespace/name". */
  record Claim(String volume, String name) {}

  interface Volumes {
    JsonNode read(String name) throws IOException;
  }

  /** A volume that is retained can be bound again, but not while this pod has it. */
  private record Key(String pod, String volume) {}

  private final Volumes volumes;
  private final LongSupplier nanos;
  private final Map<Key, Optional<Claim>> known = new LinkedHashMap<>(16, 0.75f, true);
  private long quietUntil;

  Claims(Volumes volumes, LongSupplier nanos) {
    this.volumes = volumes;
    this.nanos = nanos;
    quietUntil = nanos.getAsLong();
  }

  static Claims through(ApiClient client) {
    return new Claims(
        name -> client.get("api/v1/persistentvolumes/" + name, CLAIM), System::nanoTime);
  }

  /** A notice costs no request: it names the claim only if a warning has before it. */
  Optional<Claim> of(EventText text) {
    Subject pod = text.subject();
    Optional<String> volume =
        text.persistentVolume().filter(name -> VOLUME_NAME.matcher(name).matches());
    if (pod == null || volume.isEmpty()) {
      return Optional.empty();
    }
    var key = new Key(pod.id(), volume.get());
    if (!known.containsKey(key)
        && text instanceof EventText.OfFinding
        && nanos.getAsLong() - quietUntil >= 0) {
      known.put(key, read(key.volume).filter(claim -> mayBeOf(pod, claim)));
      if (known.size() > MAX_ENTRIES) {
        known.remove(known.keySet().iterator().next());
      }
    }
    return known.getOrDefault(key, Optional.empty());
  }

  /** A pod's author can name an inline volume after another tenant's PersistentVolume. */
  private static boolean mayBeOf(Subject pod, Claim claim) {
    return claim.name.startsWith(pod.name().substring(0, pod.name().indexOf('/') + 1));
  }

  private Optional<Claim> read(String volume) {
    try {
      JsonNode found = volumes.read(volume);
      String namespace = Fields.text(found, "/spec/claimRef/namespace", NAME_CHARS);
      String name = Fields.text(found, "/spec/claimRef/name", NAME_CHARS);
      return Optional.of(new Claim(volume, namespace + "/" + name)).filter(it -> !name.isEmpty());
    } catch (IOException | RuntimeException failure) {
      int code = failure instanceof ApiRefusal refusal ? refusal.code() : 0;
      if (code != 404) {
        quietUntil =
            nanos.getAsLong() + (code == 403 ? AFTER_A_REFUSAL : AFTER_A_FAILURE).toNanos();
        LOG.info(
            "events name no claims for now, as a PersistentVolume cannot be read: {}",
            ApiFailure.describe(failure));
      }
      return Optional.empty();
    }
  }
}
