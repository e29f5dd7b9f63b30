package io.sandsweep.orchestrator.kubernetes;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.informers.ResourceEventHandler;
import io.fabric8.kubernetes.client.informers.SharedIndexInformer;
import io.sandsweep.sandbox.Threads;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** One informer on this node's pods and one on the Node, which feed an {@link ApiCache}. */
final class ApiWatch {
  private static final Duration FIRST_LIST_PATIENCE = Duration.ofSeconds(5);

  /** The server ends a healthy watch every few minutes; a gap that short is no news. */
  private static final int SECONDS_UNTIL_BROKEN = 3;

  /** An informer cannot fall back on smaller pages, so it starts with modest ones. */
  private static final long PAGE_SIZE = 50;

  private final ApiCache cache;
  private final List<SharedIndexInformer<?>> informers;
  private final List<CompletableFuture<?>> firstAnswers = new ArrayList<>();

  private int secondsDown;

  @SuppressWarnings(
      "FutureReturnValueIgnored") // The informers and the monitor run until the process ends.
  ApiWatch(KubernetesClient client, String nodeName, ApiCache cache) {
    this.cache = cache;
    SharedIndexInformer<PodObject> pods =
        PodObject.on(nodeName, client).withLimit(PAGE_SIZE).runnableInformer(0);
    SharedIndexInformer<NodeObject> node =
        NodeObject.all(client).withName(nodeName).runnableInformer(0);
    informers = List.of(pods, node);
    start(
        pods,
        PodObject::new,
        pod -> cache.podSeen(PodFacts.of(pod)),
        pod -> cache.podDeleted(pod.getMetadata().getUid()));
    start(
        node,
        NodeObject::new,
        seen -> cache.nodeSeen(NodeFacts.of(seen)),
        gone -> cache.nodeSeen(null));
    Threads.scheduler("api-watch")
        .scheduleWithFixedDelay(this::announceBreaks, 1, 1, TimeUnit.SECONDS);
  }

  private <T extends HasMetadata> void start(
      SharedIndexInformer<T> informer, Supplier<T> blank, Consumer<T> seen, Consumer<T> deleted) {
    var listed = new CompletableFuture<Boolean>();
    var failed = new CompletableFuture<Boolean>();
    informer
        .itemStore(new UidStore<>(blank, informer::stop))
        .removeNamespaceIndex()
        .exceptionHandler(
            (started, failure) -> {
              failed.complete(true);
              return true;
            })
        .addEventHandler(
            new ResourceEventHandler<T>() {
              @Override
              public void onAdd(T added) {
                seen.accept(added);
              }

              @Override
              public void onUpdate(T before, T after) {
                seen.accept(after);
              }

              @Override
              public void onDelete(T gone, boolean finalStateUnknown) {
                deleted.accept(gone);
              }

              @Override
              public void onList(String resourceVersion, boolean remainedEmpty) {
                cache.listedAnew();
                listed.complete(true);
              }
            });
    firstAnswers.add(
        CompletableFuture.anyOf(
                failed, informer.start().toCompletableFuture().thenCompose(watching -> listed))
            .completeOnTimeout(false, FIRST_LIST_PATIENCE.toMillis(), TimeUnit.MILLISECONDS)
            .exceptionally(stopped -> false));
  }

  /** A read that began before the informers' first lists would have to be made again. */
  void awaitFirstAnswers() {
    firstAnswers.forEach(CompletableFuture::join);
  }

  boolean isUnbroken() {
    return informers.stream().allMatch(SharedIndexInformer::isWatching);
  }

  /** fabric8 reconnects by itself and tells no handler. */
  private void announceBreaks() {
    boolean wasBroken = secondsDown >= SECONDS_UNTIL_BROKEN;
    secondsDown = isUnbroken() ? 0 : Math.min(secondsDown + 1, SECONDS_UNTIL_BROKEN);
    if (wasBroken != (secondsDown >= SECONDS_UNTIL_BROKEN)) {
      cache.changed();
    }
  }
}
