package io.sandsweep.orchestrator.kubernetes;

import com.fasterxml.jackson.annotation.JsonIncludeProperties;
import io.fabric8.kubernetes.api.model.ContainerState;
import io.fabric8.kubernetes.api.model.ContainerStatus;
import io.fabric8.kubernetes.api.model.EphemeralVolumeSource;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.NodeStatus;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.PodStatus;
import io.fabric8.kubernetes.api.model.Status;
import io.fabric8.kubernetes.api.model.Volume;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import io.fabric8.kubernetes.internal.KubernetesDeserializer;
import java.lang.reflect.AccessibleObject;
import java.lang.reflect.Field;
import java.util.List;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.databind.json.JsonMapper;

/**
 * Reads only the fields that {@link PodFacts} and {@link NodeFacts} use. The rest of a pod is most
 * of its bytes and hundreds of classes, and may hold secrets in its environment.
 */
final class SlimJson {
  /** A reply of tiny values takes many times its size once it is parsed. */
  private static final int MAX_TOKENS = 500_000;

  @JsonIncludeProperties({"apiVersion", "kind", "metadata", "status"})
  private interface NodeFields {}

  @JsonIncludeProperties({"conditions", "nodeInfo", "volumesInUse"})
  private interface NodeStatusFields {}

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

  @JsonIncludeProperties("volumes")
  private interface PodSpecFields {}

  @JsonIncludeProperties({"persistentVolumeClaim", "ephemeral"})
  private interface VolumeFields {}

  @JsonIncludeProperties({})
  private interface NoFields {}

  @JsonIncludeProperties({
    "phase",
    "containerStatuses",
    "initContainerStatuses",
    "ephemeralContainerStatuses"
  })
  private interface PodStatusFields {}

  @JsonIncludeProperties("state")
  private interface ContainerFields {}

  @JsonIncludeProperties("running")
  private interface StateFields {}

  private SlimJson() {}

  static KubernetesSerialization serialization() {
    JsonMapper mapper =
        JsonMapper.builder(
                JsonFactory.builderWithJackson2Defaults()
                    .streamReadConstraints(
                        StreamReadConstraints.builder().maxTokenCount(MAX_TOKENS).build())
                    .build())
            .configureForJackson2()
            .addMixIn(Node.class, NodeFields.class)
            .addMixIn(NodeStatus.class, NodeStatusFields.class)
            .addMixIn(ObjectMeta.class, MetaFields.class)
            .addMixIn(PodSpec.class, PodSpecFields.class)
            .addMixIn(Volume.class, VolumeFields.class)
            .addMixIn(EphemeralVolumeSource.class, NoFields.class)
            .addMixIn(PodStatus.class, PodStatusFields.class)
            .addMixIn(ContainerStatus.class, ContainerFields.class)
            .addMixIn(ContainerState.class, StateFields.class)
            .build();
    // Without a search of the class path, which would load every kind that fabric8 knows.
    var serialization = new KubernetesSerialization(mapper, false);
    List.of(Pod.class, Node.class, Status.class).forEach(serialization::registerKubernetesResource);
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
