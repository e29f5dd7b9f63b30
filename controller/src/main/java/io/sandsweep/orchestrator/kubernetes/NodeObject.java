package io.sandsweep.orchestrator.kubernetes;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonProperty;
import io.fabric8.kubernetes.api.model.DefaultKubernetesResourceList;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.dsl.MixedOperation;
import io.fabric8.kubernetes.client.dsl.Resource;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.Kind;
import io.fabric8.kubernetes.model.annotation.Plural;
import io.fabric8.kubernetes.model.annotation.Version;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A Node, as far as {@link NodeFacts} and {@link NodeCondition} need it. */
@Group("")
@Version("v1")
@Kind("Node")
@Plural("nodes")
public final class NodeObject extends ApiObject {
  /** One page of a list. */
  public static final class Page extends DefaultKubernetesResourceList<NodeObject> {}

  record Condition(
      @Nullable String type, @Nullable String status, @Nullable String lastTransitionTime) {}

  record Info(@JsonProperty("bootID") @Nullable String bootId) {}

  record Status(
      @Nullable List<Condition> conditions,
      @Nullable Info nodeInfo,
      @Nullable List<String> volumesInUse) {}

  @JsonProperty private @Nullable Status status;

  static MixedOperation<NodeObject, Page, Resource<NodeObject>> all(KubernetesClient client) {
    return client.resources(NodeObject.class, Page.class);
  }

  String bootId() {
    return status == null || status.nodeInfo == null
        ? ""
        : requireNonNullElse(status.nodeInfo.bootId, "");
  }

  Optional<Condition> condition(String type, String wantedStatus) {
    return orNone(status == null ? null : status.conditions).stream()
        .filter(each -> type.equals(each.type) && wantedStatus.equals(each.status))
        .findAny();
  }

  List<String> volumesInUse() {
    return orNone(status == null ? null : status.volumesInUse);
  }
}
