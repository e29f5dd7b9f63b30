package io.sandsweep.orchestrator.kubernetes;

import com.fasterxml.jackson.annotation.JsonIncludeProperties;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.Status;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import io.fabric8.kubernetes.internal.KubernetesDeserializer;
import java.lang.reflect.AccessibleObject;
import java.lang.reflect.Field;
import java.util.List;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.json.JsonMapper;

/** Reads the API's replies into {@link ApiObject}s, within limits. */
final class SlimJson {
  /** A reply of tiny values takes many times its size once it is parsed. */
  private static final int MAX_TOKENS = 500_000;

  @JsonIncludeProperties({
    "name",
    "namespace",
    "uid",
    "resourceVersion",
    "labels",
    "annotations",
    "deletionTimestamp",
    "finalizers"
  })
  private interface MetaFields {}

  private SlimJson() {}

  static KubernetesSerialization serialization() {
    JsonMapper mapper =
        JsonMapper.builder(
                JsonFactory.builderWithJackson2Defaults()
                    .streamReadConstraints(
                        StreamReadConstraints.builder().maxTokenCount(MAX_TOKENS).build())
                    .build())
            .configureForJackson2()
            .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
            .addMixIn(ObjectMeta.class, MetaFields.class)
            .build();
    // Without a search of the class path, which would load every kind that fabric8 knows.
    var serialization = new KubernetesSerialization(mapper, false);
    List.of(PodObject.class, NodeObject.class, Status.class)
        .forEach(serialization::registerKubernetesResource);
    // The readers are built now, beside the rest of the start, and not between a request and its
    // answer.
    List.of(PodObject.Page.class, NodeObject.Page.class)
        .forEach(page -> serialization.unmarshal("{}", page));
    return serialization;
  }

  /**
   * fabric8 reads a kubeconfig with a mapper of its own, which would first load every kind on the
   * class path, and offers no switch for that. Should this fail, only time and memory are lost.
   */
  static boolean skipSearchForKinds() {
    try {
      Field own = KubernetesDeserializer.class.getDeclaredField("mapping");
      Field shared = KubernetesDeserializer.class.getDeclaredField("DEFAULT_MAPPING");
      AccessibleObject.setAccessible(new Field[] {own, shared}, true);
      shared.set(null, own.get(new KubernetesDeserializer(false)));
      return true;
    } catch (ReflectiveOperationException changed) {
      return false;
    }
  }
}
