package io.sandsweep.records;

import io.sandsweep.model.Workload;
import io.sandsweep.sandbox.desired.Orchestrator;
import io.sandsweep.util.Threads;
import java.io.IOException;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Asks the orchestrator for a holder's manifest, once, and one at a time. It belongs to one thread,
 * and never makes that wait.
 */
final class ManifestCache implements HoldRecord.Manifests {
  private static final Logger LOG = LoggerFactory.getLogger(ManifestCache.class);
  private static final int MAX_ENTRIES = 64;
  private static final Duration KEPT_FOR = Duration.ofHours(1);
  private static final Duration AFTER_A_FAILURE = Duration.ofMinutes(1);

  private record Entry(Optional<Workload.Manifest> manifest, long lastUsed) {}

  private final Orchestrator orchestrator;
  private final Executor owner;
  private final Runnable answered;
  private final Map<String, Entry> entries = new LinkedHashMap<>();
  private boolean asking;
  private long quietUntil = System.nanoTime();

  /** {@code answered} runs on {@code owner}, the thread that this belongs to. */
  ManifestCache(Orchestrator orchestrator, Executor owner, Runnable answered) {
    this.orchestrator = orchestrator;
    this.owner = owner;
    this.answered = answered;
  }

  @Override
  public Optional<Workload.Manifest> of(String id, String name) {
    long now = System.nanoTime();
    Entry known = entries.get(id);
    if (known != null) {
      entries.put(id, new Entry(known.manifest, now));
      return known.manifest;
    }
    // Pushing out one that is in use would have the same holders asked for again and again.
    Duration unusedFor = entries.size() < MAX_ENTRIES ? KEPT_FOR : AFTER_A_FAILURE;
    entries.values().removeIf(entry -> now - entry.lastUsed > unusedFor.toNanos());
    if (!asking && now - quietUntil >= 0 && entries.size() < MAX_ENTRIES) {
      asking = true;
      Threads.daemon("manifest", () -> ask(id, name)).start();
    }
    return Optional.empty();
  }

  @Override
  public Optional<Workload.Manifest> known(String id) {
    return Optional.ofNullable(entries.get(id)).flatMap(Entry::manifest);
  }

  private void ask(String id, String name) {
    try {
      var entry = new Entry(orchestrator.manifestOf(id, name), System.nanoTime());
      owner.execute(() -> done(id, entry));
    } catch (IOException | RuntimeException failure) {
      LOG.warn("cannot tell which workload {} belongs to: {}", name, failure.getMessage());
      owner.execute(() -> done(id, null));
    }
  }

  private void done(String id, @Nullable Entry entry) {
    asking = false;
    if (entry == null) {
      quietUntil = System.nanoTime() + AFTER_A_FAILURE.toNanos();
    } else {
      entries.put(id, entry);
      answered.run();
    }
  }
}
