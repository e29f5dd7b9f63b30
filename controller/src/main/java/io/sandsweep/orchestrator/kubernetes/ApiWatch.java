package io.sandsweep.orchestrator.kubernetes;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.informers.ResourceEventHandler;
import io.fabric8.kubernetes.client.informers.SharedIndexInformer;
import io.sandsweep.sandbox.Threads;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One informer on this node's pods and one on the Node, which feed an {@link ApiCache}. */
final class ApiWatch {
  private static final Duration FIRST_LIST_PATIENCE = Duration.ofSeconds(5);

  /** The server ends a healthy watch every few minutes; a gap that short is no news. */
  private static final int SECONDS_UNTIL_BROKEN = 3;

  private static final long PAGE_SIZE = 50;

  private final ApiCache cache;
  private final List<SharedIndexInformer<?>> informers = new CopyOnWriteArrayList<>();
  private final CompletableFuture<Void> firstAnswers;

  private int secondsDown;

  @SuppressWarnings("FutureReturnValueIgnored") // The monitor runs until the process ends.
  ApiWatch(KubernetesClient client, String nodeName, ApiCache cache) {
    this.cache = cache;
    var pods =
        new Feed<>(
            PodObject::new,
            pod -> cache.podSeen(PodFacts.of(pod)),
            pod -> cache.podDeleted(pod.getMetadata().getUid()));
    var node =
        new Feed<>(
            NodeObject::new,
            seen -> cache.nodeSeen(NodeFacts.of(seen)),
            gone -> cache.nodeSeen(null));
    // Only a list without pages comes from the server's cache, and so costs etcd nothing.
    start(
        PodObject.on(nodeName, client).runnableInformer(0),
        pods,
        () -> PodObject.on(nodeName, client).withLimit(PAGE_SIZE).runnableInformer(0));
    start(NodeObject.all(client).withName(nodeName).runnableInformer(0), node, null);
    firstAnswers = CompletableFuture.allOf(pods.answered, node.answered);
    Threads.scheduler("api-watch")
        .scheduleWithFixedDelay(this::announceBreaks, 1, 1, TimeUnit.SECONDS);
  }

  /** Where one kind's news goes. {@code answered} completes once it is watched, or has failed. */
  private record Feed<T>(
      Supplier<T> blank,
      Consumer<T> seen,
      Consumer<T> deleted,
      CompletableFuture<Boolean> answered) {
    Feed(Supplier<T> blank, Consumer<T> seen, Consumer<T> deleted) {
      this(
          blank,
          seen,
          deleted,
          new CompletableFuture<Boolean>()
              .completeOnTimeout(false, FIRST_LIST_PATIENCE.toMillis(), TimeUnit.MILLISECONDS));
    }
  }

  /** {@code paged} takes the informer's place if its list is too large for one reply. */
  @SuppressWarnings("FutureReturnValueIgnored") // It runs until the process ends.
  private <T extends HasMetadata> void start(
      SharedIndexInformer<T> informer,
      Feed<T> feed,
      @Nullable Supplier<SharedIndexInformer<T>> paged) {
    var listed = new CompletableFuture<Boolean>();
    informers.add(informer);
    informer
        .itemStore(new UidStore<>(feed.blank, informer::stop))
        .removeNamespaceIndex()
        .exceptionHandler(
            (started, failure) -> {
              if (paged != null && ApiClient.isTooLarge(failure)) {
                start(paged.get(), feed, null);
                informers.remove(informer);
                return false;
              }
              feed.answered.complete(false);
              return true;
            })
        .addEventHandler(
            new ResourceEventHandler<T>() {
              @Override
              public void onAdd(T added) {
                feed.seen.accept(added);
              }

              @Override
              public void onUpdate(T before, T after) {
                feed.seen.accept(after);
              }

              @Override
              public void onDelete(T gone, boolean finalStateUnknown) {
                feed.deleted.accept(gone);
              }

              @Override
              public void onList(String resourceVersion, boolean remainedEmpty) {
                cache.listedAnew();
                listed.complete(true);
              }
            });
    informer.start().thenCompose(watching -> listed).thenAccept(feed.answered::complete);
  }

  /** A read that began before the informers' first lists would have to be made again. */
  void awaitFirstAnswers() {
    firstAnswers.join();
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
