package io.sandsweep.orchestrator.kubernetes;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.ValueDeserializer;
import tools.jackson.databind.annotation.JsonDeserialize;

/**
 * A kind of which only a few fields are read. The rest of a pod is most of its bytes, takes
 * hundreds of fabric8's classes, and may hold secrets in its environment.
 */
@JsonDeserialize(using = ValueDeserializer.None.class)
abstract class ApiObject implements HasMetadata {
  private ObjectMeta metadata = new ObjectMeta();

  @Override
  public ObjectMeta getMetadata() {
    return metadata;
  }

  @Override
  public void setMetadata(ObjectMeta metadata) {
    this.metadata = metadata;
  }

  @Override
  public void setApiVersion(String version) {
    // The annotations of each kind give it.
  }

  static <T> List<T> orNone(@Nullable List<T> list) {
    return requireNonNullElse(list, List.of());
  }
}
