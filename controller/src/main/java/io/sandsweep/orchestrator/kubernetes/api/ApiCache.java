package io.sandsweep.orchestrator.kubernetes.api;

import io.sandsweep.sandbox.desired.Orchestrator;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The last consistent read, with what the watches have said since. The watches alone will not do:
 * they start from a list that may be arbitrarily old.
 */
public final class ApiCache {
  public record Snapshot(@Nullable NodeFacts node, List<PodFacts> pods) {}

  /** A whole list, and room for the pods that come after it. */
  static final int MAX_ENTRIES = 2 * ListedPods.MAX_PODS;

  private final Map<String, PodFacts> pods = new HashMap<>();
  private @Nullable NodeFacts node;
  private Orchestrator.@Nullable Watcher watcher;

  /** Whether a read has succeeded, and no watch has listed anew since that read began. */
  private boolean current;

  /**
   * The news that arrives while a read is under way may be newer than its answer. Null otherwise.
   */
  private @Nullable List<Runnable> replay;

  public synchronized void tell(Orchestrator.Watcher newWatcher) {
    watcher = newWatcher;
  }

  public synchronized Optional<Snapshot> snapshot() {
    return current ? Optional.of(new Snapshot(node, List.copyOf(pods.values()))) : Optional.empty();
  }

  public synchronized void readBegins() {
    replay = new ArrayList<>();
  }

  public synchronized void readEnds(@Nullable Snapshot answer) {
    // After a read that is not kept, any word about a pod may differ from what that read said.
    pods.clear();
    current = false;
    if (answer != null && replay != null) {
      answer.pods.forEach(pod -> pods.put(pod.uid(), pod));
      node = answer.node;
      current = true;
      replay.forEach(Runnable::run);
    }
    replay = null;
  }

  public synchronized void podSeen(PodFacts pod) {
    if (replay != null || !pod.equals(pods.get(pod.uid()))) {
      mention(pod.ids());
      apply(() -> pods.put(pod.uid(), pod));
      if (pod.isEnding()) {
        announceEnd(pod);
      }
    }
  }

  public synchronized void podDeleted(PodFacts pod) {
    mention(pod.ids());
    apply(() -> pods.remove(pod.uid()));
    announceEnd(pod);
  }

  public synchronized void nodeSeen(@Nullable NodeFacts seen) {
    if (replay != null || !Objects.equals(seen, node)) {
      changed();
      apply(() -> node = seen);
    }
  }

  /** What changed before a new list is never announced. */
  public synchronized void listedAnew() {
    changed();
    apply(() -> current = false);
  }

  public synchronized void changed() {
    if (watcher != null) {
      watcher.changed();
    }
  }

  private void mention(Stream<String> ids) {
    if (watcher != null) {
      ids.forEach(watcher::mentioned);
    }
  }

  private void announceEnd(PodFacts pod) {
    if (watcher != null) {
      pod.ids().forEach(watcher::ends);
    }
  }

  private void apply(Runnable news) {
    news.run();
    if (replay != null) {
      replay.add(news);
    }
    if (pods.size() > MAX_ENTRIES || (replay != null && replay.size() > MAX_ENTRIES)) {
      forget();
    }
  }

  /** Every look then reads for itself. */
  private void forget() {
    pods.clear();
    current = false;
    if (replay != null) {
      replay.clear();
      replay.add(
          () -> {
            pods.clear();
            current = false;
          });
    }
  }
}
