package io.sandsweep.e2e.deploy;

import static io.sandsweep.e2e.deploy.Manifests.YAML;
import static org.assertj.core.api.Assertions.assertThat;

import dev.cel.bundle.Cel;
import dev.cel.bundle.CelFactory;
import dev.cel.common.CelException;
import dev.cel.common.types.SimpleType;
import dev.cel.parser.CelStandardMacro;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

/** Evaluates the policy's expressions with cel-java. The API server has its own CEL, in Go. */
class AdmissionPolicyTest {
  private static final Cel CEL =
      CelFactory.plannerCelBuilder()
          .setStandardMacros(CelStandardMacro.STANDARD_MACROS)
          .addVar("request", SimpleType.DYN)
          .addVar("object", SimpleType.DYN)
          .addVar("oldObject", SimpleType.DYN)
          .addVar("variables", SimpleType.DYN)
          .build();

  private static final String ACCOUNT = "username: 'system:serviceaccount:sandsweep:sandsweep'";
  private static final String READY = "{type: Ready, status: 'True'}";
  private static final String STUCK = "{type: SandboxTeardownStuck, status: 'True'}";
  private static final String LABELS = "labels: {zone: a}";

  private final JsonNode policy =
      Manifests.render("--set=nodeCondition=true").the("ValidatingAdmissionPolicy").get("spec");

  @Test
  void podMaySetItsConditionOnItsOwnNode() throws CelException {
    assertThat(denials(podOn("node-1"), node(LABELS, STUCK, READY))).isEmpty();
  }

  @Test
  void podMayNotTouchAnotherNode() throws CelException {
    String denial = "sandsweep may update only the Node that its pod runs on";

    assertThat(denials(podOn("node-2"), node(LABELS, STUCK, READY))).containsExactly(denial);
    assertThat(denials(ACCOUNT, node(LABELS, STUCK, READY))).containsExactly(denial);
  }

  @Test
  void podMayNotChangeAddOrRemoveAnotherCondition() throws CelException {
    String denial = "sandsweep may change no condition but SandboxTeardownStuck";

    assertThat(denials(podOn("node-1"), node(LABELS, "{type: Ready, status: 'False'}")))
        .containsExactly(denial);
    assertThat(denials(podOn("node-1"), node(LABELS, READY, "{type: DiskPressure}")))
        .containsExactly(denial);
    assertThat(denials(podOn("node-1"), node(LABELS, STUCK))).containsExactly(denial);
  }

  @Test
  void podMayNotChangeLabelsOrAnnotationsThroughTheStatus() throws CelException {
    assertThat(denials(podOn("node-1"), node("labels: {zone: b}", READY)))
        .containsExactly("sandsweep may not change a Node's labels");
    assertThat(denials(podOn("node-1"), node("annotations: {a: b}", READY))).hasSize(2);
  }

  /** The garbage collector deletes a Node whose owner does not exist. */
  @Test
  void podMayNotGiveItsNodeAnOwnerOrAFinalizer() throws CelException {
    assertThat(denials(podOn("node-1"), node(LABELS + ", ownerReferences: [{uid: x}]", READY)))
        .containsExactly("sandsweep may not change a Node's ownerReferences");
    assertThat(denials(podOn("node-1"), node(LABELS + ", finalizers: [a/b]", READY)))
        .containsExactly("sandsweep may not change a Node's finalizers");
  }

  @ParameterizedTest
  @ValueSource(strings = {"volumesInUse", "volumesAttached"})
  void podMayNotAddDropOrChangeItsNodesVolumes(String field) throws CelException {
    String node = "{metadata: {name: node-1}, status: {%s}}";
    Object none = YAML.readValue(node.formatted(""), Object.class);
    Object one = YAML.readValue(node.formatted(field + ": [a]"), Object.class);
    Object other = YAML.readValue(node.formatted(field + ": [b]"), Object.class);
    String denial = "sandsweep may not change a Node's " + field;

    assertThat(denials(podOn("node-1"), one, one)).isEmpty();
    assertThat(denials(podOn("node-1"), none, one)).containsExactly(denial);
    assertThat(denials(podOn("node-1"), one, none)).containsExactly(denial);
    assertThat(denials(podOn("node-1"), one, other)).containsExactly(denial);
  }

  @Test
  void kubeletIsNotAffected() throws CelException {
    assertThat(denials("username: 'system:node:node-1'", node(LABELS))).isEmpty();
  }

  private static String podOn(String node) {
    return ACCOUNT + ", extra: {authentication.kubernetes.io/node-name: [" + node + "]}";
  }

  private static Object node(String metadata, String... conditions) {
    return YAML.readValue(
        "{metadata: {name: node-1, %s}, status: {conditions: [%s]}}"
            .formatted(metadata, String.join(", ", conditions)),
        Object.class);
  }

  private List<String> denials(String user, Object updated) throws CelException {
    return denials(user, node(LABELS, READY), updated);
  }

  private List<String> denials(String user, Object old, Object updated) throws CelException {
    var variables = new HashMap<String, Object>();
    Map<String, Object> scope =
        Map.of(
            "request",
            YAML.readValue("userInfo: {" + user + "}", Object.class),
            "oldObject",
            old,
            "object",
            updated,
            "variables",
            variables);
    var denials = new ArrayList<String>();
    if (evaluate(policy.at("/matchConditions/0"), scope).equals(true)) {
      for (JsonNode variable : policy.get("variables")) {
        variables.put(variable.get("name").asString(), evaluate(variable, scope));
      }
      for (JsonNode validation : policy.get("validations")) {
        if (!evaluate(validation, scope).equals(true)) {
          denials.add(validation.get("message").asString());
        }
      }
    }
    return denials;
  }

  private static Object evaluate(JsonNode holder, Map<String, Object> scope) throws CelException {
    return CEL.createProgram(CEL.compile(holder.get("expression").asString()).getAst()).eval(scope);
  }
}
