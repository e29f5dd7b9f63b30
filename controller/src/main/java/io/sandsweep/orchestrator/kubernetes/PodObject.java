package io.sandsweep.orchestrator.kubernetes;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonProperty;
import io.fabric8.kubernetes.api.model.DefaultKubernetesResourceList;
import io.fabric8.kubernetes.api.model.Namespaced;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.dsl.FilterWatchListDeletable;
import io.fabric8.kubernetes.client.dsl.Resource;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.Kind;
import io.fabric8.kubernetes.model.annotation.Plural;
import io.fabric8.kubernetes.model.annotation.Version;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A pod, as far as {@link PodFacts} needs it. */
@Group("")
@Version("v1")
@Kind("Pod")
@Plural("pods")
public final class PodObject extends ApiObject implements Namespaced {
  /** One page of a list. */
  public static final class Page extends DefaultKubernetesResourceList<PodObject> {}

  /** An object of which only the presence counts. */
  record Present() {}

  record Volume(@Nullable Present persistentVolumeClaim, @Nullable Present ephemeral) {}

  record Spec(@Nullable List<Volume> volumes) {}

  record State(@Nullable Present running) {}

  record Container(@Nullable State state) {}

  record Status(
      @Nullable String phase,
      @Nullable List<Container> containerStatuses,
      @Nullable List<Container> initContainerStatuses,
      @Nullable List<Container> ephemeralContainerStatuses) {}

  @JsonProperty private @Nullable Spec spec;
  @JsonProperty private @Nullable Status status;

  static FilterWatchListDeletable<PodObject, Page, Resource<PodObject>> on(
      String nodeName, KubernetesClient client) {
    return client
        .resources(PodObject.class, Page.class)
        .inAnyNamespace()
        .withField("spec.nodeName", nodeName);
  }

  String phase() {
    return status == null ? "Pending" : requireNonNullElse(status.phase, "Pending");
  }

  boolean runsAContainer() {
    return status != null
        && Stream.of(
                status.containerStatuses,
                status.initContainerStatuses,
                status.ephemeralContainerStatuses)
            .flatMap(containers -> orNone(containers).stream())
            .anyMatch(container -> container.state != null && container.state.running != null);
  }

  boolean hasClaims() {
    return spec != null
        && orNone(spec.volumes).stream()
            .anyMatch(volume -> volume.persistentVolumeClaim != null || volume.ephemeral != null);
  }
}
