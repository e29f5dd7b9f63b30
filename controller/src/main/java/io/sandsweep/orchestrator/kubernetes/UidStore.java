package io.sandsweep.orchestrator.kubernetes;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.client.informers.cache.BasicItemStore;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * What an informer needs to tell an update from a deletion, and no more: {@link ApiCache} has the
 * fields that matter. fabric8's own reduced store turns every object into a map first.
 */
final class UidStore<T extends HasMetadata> extends BasicItemStore<T> {
  private final Supplier<T> blank;
  private final Runnable stopInformer;

  UidStore(Supplier<T> blank, Runnable stopInformer) {
    super(item -> item.getMetadata().getUid());
    this.blank = blank;
    this.stopInformer = stopInformer;
  }

  @Override
  public @Nullable T put(String key, T item) {
    // Past the limit the watch stays broken, and every pass then reads for itself.
    if (size() > Kubernetes.MAX_PODS) {
      stopInformer.run();
      throw new IllegalStateException("too many objects to watch");
    }
    var identity = new ObjectMeta();
    identity.setUid(item.getMetadata().getUid());
    identity.setResourceVersion(item.getMetadata().getResourceVersion());
    T stub = blank.get();
    stub.setMetadata(identity);
    return super.put(key, stub);
  }

  /** Otherwise the informer would hand its handlers the stubs. */
  @Override
  public boolean isFullState() {
    return false;
  }
}
