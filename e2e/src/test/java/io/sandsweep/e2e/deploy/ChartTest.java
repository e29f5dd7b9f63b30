package io.sandsweep.e2e.deploy;

import static io.sandsweep.e2e.deploy.Manifests.CHART;
import static io.sandsweep.e2e.deploy.Manifests.EVERYTHING;
import static io.sandsweep.e2e.deploy.Manifests.YAML;
import static io.sandsweep.e2e.deploy.Manifests.strings;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import io.sandsweep.e2e.node.ChartRole;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import tools.jackson.databind.JsonNode;

@ParameterizedClass
@EnumSource(names = {"HELM3", "HELM4"})
class ChartTest {
  private static final String[] SERVICE_MONITOR = {
    EVERYTHING, "--set=podMonitor.enabled=false,service.enabled=false,serviceMonitor.enabled=true"
  };

  private final Tool helm;

  ChartTest(Tool helm) {
    this.helm = helm;
  }

  @Test
  void passesStrictLint() {
    helm.run("lint", "--strict", CHART).succeeds();
    helm.run("lint", "--strict", "--kube-version=1.33.0", CHART, EVERYTHING).succeeds();
  }

  @Test
  void byDefaultObservesEveryNodeAndMountsNothingOfTheHost() {
    var chart = render();
    var pod = chart.podTemplate().get("spec");

    assertThat(chart.kinds())
        .containsExactlyInAnyOrder(
            "DaemonSet",
            "ConfigMap",
            "ServiceAccount",
            "ClusterRole",
            "ClusterRole",
            "ClusterRoleBinding");
    assertThat(chart.config().get("mode").asString()).isEqualTo("observe");
    assertThat(chart.the("ClusterRole").toString()).doesNotContain("nodes/status");
    assertThat(pod.get("hostPID").asBoolean()).isTrue();
    assertThat(pod.findValues("hostPath")).isEmpty();
    assertThat(pod.get("tolerations")).isEqualTo(YAML.readTree("[{operator: Exists}]"));
    assertThat(pod.get("priorityClassName").asString()).isEqualTo("system-node-critical");
    assertThat(chart.container().at("/livenessProbe/httpGet/path").asString())
        .isEqualTo("/healthz");
    assertThat(chart.container().at("/readinessProbe/httpGet/path").asString())
        .isEqualTo("/readyz");
  }

  @Test
  void nodeConditionAddsOneVerbAndThePolicyThatLimitsIt() {
    var chart = render("--set=nodeCondition=true");

    assertThat(ChartRole.rulesOf(chart.the("ClusterRole")))
        .hasSize(ChartRole.DEFAULT.size() + 1)
        .containsAll(ChartRole.DEFAULT)
        .contains(ChartRole.NODE_CONDITION);
    assertThat(chart.kinds()).contains("ValidatingAdmissionPolicy");
  }

  @Test
  void withEverythingOnTheObjectsFitTogether() {
    var chart = render(EVERYTHING);
    var podLabels = chart.podTemplate().at("/metadata/labels");

    selects(chart.the("DaemonSet").at("/spec/selector/matchLabels"), podLabels);
    selects(chart.the("Service").at("/spec/selector"), podLabels);
    selects(chart.the("PodMonitor").at("/spec/selector/matchLabels"), podLabels);
    selects(chart.the("NetworkPolicy").at("/spec/podSelector/matchLabels"), podLabels);
    assertThat(chart.config().get("listen").asString()).isEqualTo(":9900");
    assertThat(chart.container().at("/ports/0/containerPort").asInt()).isEqualTo(9900);
    assertThat(chart.the("NetworkPolicy").at("/spec/ingress/0/ports/0/port").asInt())
        .isEqualTo(9900);
    assertThat(chart.podTemplate().at("/spec/serviceAccountName"))
        .isEqualTo(chart.the("ServiceAccount", "sweeper").at("/metadata/name"))
        .isEqualTo(chart.the("ClusterRoleBinding").at("/subjects/0/name"));
    assertThat(chart.the("ValidatingAdmissionPolicyBinding").at("/spec/policyName"))
        .isEqualTo(chart.the("ValidatingAdmissionPolicy").at("/metadata/name"));
    assertThat(strings(chart.container().get("args"))).containsExactly("run", "--grace=4m");
    assertThat(chart.container().get("image").asString())
        .startsWith("registry.example.com/platform/sandsweep:canary@sha256:0123");
    assertThat(chart.the("ConfigMap", "sandsweep-dashboard").at("/data/sandsweep.json").asString())
        .as("the dashboard, with three periods of the full pass")
        .isEqualTo(
            Checkout.read("deploy/helm/dashboards/sandsweep.json")
                .replace("\"300\"", "\"1800\"")
                .replace("\"query\": \"cluster\"", "\"query\": \"k8s_cluster\""))
        .contains("\"1800\"");
  }

  @Test
  void helmTestRunsDoctorAsAnAgentWouldAndIsNotTakenForOne() {
    var chart =
        render(
            EVERYTHING,
            Manifests.WITH_TESTS,
            "--set=tolerations[0].operator=Exists,tolerations[1].key=gpu");
    var test = chart.the("Pod", "sandsweep-doctor");
    var container = test.at("/spec/containers/0");

    assertThat(chart.objects()).hasSize(render(EVERYTHING).objects().size() + 1);
    assertThat(test.at("/metadata/annotations/helm.sh~1hook").asString()).isEqualTo("test");
    assertThat(test.at("/metadata/labels/app.kubernetes.io~1name").asString())
        .isEqualTo("sandsweep-doctor");
    assertThat(strings(container.get("args"))).containsExactly("doctor", "--wait=2m", "--grace=4m");
    assertThat(test.at("/spec/tolerations")).isEqualTo(YAML.readTree("[{key: gpu}]"));
    for (String key : List.of("serviceAccountName", "hostPID", "volumes", "affinity")) {
      assertThat(test.get("spec").required(key)).isEqualTo(chart.podTemplate().at("/spec/" + key));
    }
    for (String key : List.of("image", "command", "env", "securityContext", "volumeMounts")) {
      assertThat(container.required(key)).isEqualTo(chart.container().get(key));
    }
  }

  /** fabric8's model is generated from the API's schema, and keeps what it does not know apart. */
  @Test
  void everyFieldExistsInTheKubernetesApi() {
    var serialization = new KubernetesSerialization();
    var builtIn =
        render(EVERYTHING, Manifests.WITH_TESTS).objects().stream()
            .filter(object -> !object.get("apiVersion").asString().startsWith("monitoring."))
            .map(object -> serialization.<Object>unmarshal(object.toString()).toString());

    assertThat(builtIn)
        .hasSize(13)
        .allSatisfy(
            object ->
                assertThat(object)
                    .contains("additionalProperties={}")
                    .doesNotContain("GenericKubernetesResource")
                    .doesNotContainPattern("additionalProperties=\\{[^}]"));
  }

  @Test
  void eitherMonitorGivesTheJobAndNodeLabelsThatTheAlertsUse() {
    var withPods = render(EVERYTHING);
    var withService = render(SERVICE_MONITOR);
    var podMonitor = withPods.the("PodMonitor").get("spec");
    var serviceMonitor = withService.the("ServiceMonitor").get("spec");
    var serviceLabels = withService.the("Service").at("/metadata/labels");

    selects(serviceMonitor.at("/selector/matchLabels"), serviceLabels);
    assertThat(serviceLabels.get(serviceMonitor.get("jobLabel").asString()).asString())
        .isEqualTo("sandsweep");
    assertThat(
            withPods
                .podTemplate()
                .at("/metadata/labels")
                .get(podMonitor.get("jobLabel").asString()))
        .hasToString("\"sandsweep\"");
    assertThat(serviceMonitor.get("endpoints")).isEqualTo(podMonitor.get("podMetricsEndpoints"));
    assertThat(serviceMonitor.at("/endpoints/0/relabelings/0/targetLabel").asString())
        .isEqualTo("node");
    assertThat(serviceMonitor.at("/endpoints/0/relabelings/1/replacement").asString())
        .isEqualTo("prod");
    assertThat(serviceMonitor.at("/endpoints/0/metricRelabelings/0/action").asString())
        .isEqualTo("drop");
    assertThat(serviceMonitor.at("/endpoints/0/honorLabels").asBoolean()).isTrue();
    assertThat(serviceMonitor.at("/endpoints/0/port"))
        .isEqualTo(withService.the("Service").at("/spec/ports/0/name"))
        .isEqualTo(withPods.container().at("/ports/0/name"));
  }

  @Test
  void changedConfigurationRollsThePodsATenthAtATime() {
    var before = render();
    var after = render("--set=mode=clean");

    assertThat(after.config().get("mode").asString()).isEqualTo("clean");
    assertThat(after.podTemplate()).isNotEqualTo(before.podTemplate());
    assertThat(after.the("DaemonSet").at("/spec/updateStrategy/rollingUpdate/maxUnavailable"))
        .hasToString("\"10%\"");
  }

  @Test
  void updateStrategyWinsOverMaxUnavailable() {
    assertThat(strategy("--set=maxUnavailable=3"))
        .isEqualTo(YAML.readTree("{type: RollingUpdate, rollingUpdate: {maxUnavailable: 3}}"));
    assertThat(strategy(EVERYTHING).at("/rollingUpdate/maxUnavailable").asInt()).isEqualTo(5);
    assertThat(strategy("--set=updateStrategy.type=OnDelete"))
        .isEqualTo(YAML.readTree("{type: OnDelete}"));
  }

  private JsonNode strategy(String flag) {
    return render(flag).the("DaemonSet").at("/spec/updateStrategy");
  }

  @Test
  void nameOverrideRenamesTheObjectsAndLeavesTheLabelThatFindsTheAgents() {
    var agents = render("--set=nameOverride=broom").the("DaemonSet", "sandsweep-broom");

    assertThat(agents.at("/spec/selector"))
        .isEqualTo(render().the("DaemonSet").at("/spec/selector"));
  }

  @Test
  void globalRegistryWinsOverTheImagesOwn() {
    var chart = render(EVERYTHING, "--set=global.imageRegistry=mirror.example.com,global.other=1");

    assertThat(chart.container().get("image").asString())
        .startsWith("mirror.example.com/sandsweep:");
  }

  @Test
  void extraVolumesAreMountedBesideTheConfiguration() {
    var chart = render(EVERYTHING);

    assertThat(chart.podTemplate().at("/spec/volumes").valueStream())
        .map(volume -> volume.at("/configMap/name").asString())
        .containsExactly("sandsweep", "logback");
    assertThat(chart.container().get("volumeMounts").findValuesAsString("mountPath"))
        .containsExactly("/etc/sandsweep", "/etc/logback");
  }

  @Test
  void readerRoleOnlyReadsAndIsBoundToItsSubjects() {
    var chart = render(EVERYTHING);
    var binding = chart.the("ClusterRoleBinding", "sandsweep-reader");

    assertThat(ChartRole.rulesOf(chart.the("ClusterRole", binding.at("/roleRef/name").asString())))
        .isNotEmpty()
        .allSatisfy(
            rule -> {
              assertThat(rule.verbs()).isSubsetOf("get", "list");
              assertThat(rule.resources())
                  .noneMatch(it -> it.matches(".*[/*].*|secrets|configmaps"));
            });
    assertThat(binding.get("subjects")).isEqualTo(YAML.readTree("[{kind: Group, name: support}]"));
    assertThat(render("--set=rbac.create=false").kinds()).doesNotContain("ClusterRole");
  }

  /** An upgrade with --reuse-values has none of the keys that are newer than the release. */
  @Test
  void rendersTheSameAgentsAndRulesWithoutTheNewerKeys() {
    String rules = "--set=prometheusRule.enabled=true";
    var chart =
        render(
            rules,
            "--set=global=null,nameOverride=null,updateStrategy=null,extraVolumes=null",
            "--set=extraVolumeMounts=null,rbac.reader=null,clusterLabel=null",
            "--set=prometheusRule.fleetOutage=null");
    var current = render(rules);

    assertThat(chart.the("DaemonSet")).isEqualTo(current.the("DaemonSet"));
    assertThat(chart.ruleFile()).isEqualTo(current.ruleFile());
  }

  @Test
  void newChartVersionAloneRestartsNoPod(@TempDir Path directory) {
    helm.run("package", CHART, "--version=99.0.0", "--destination", directory).succeeds();
    Path packaged = directory.resolve("sandsweep-99.0.0.tgz");

    var bumped = Manifests.parse(Manifests.template(helm, packaged, EVERYTHING).succeeds().out());

    assertThat(bumped.podTemplate()).isEqualTo(render(EVERYTHING).podTemplate());
    assertThat(bumped.alerts()).isNotEmpty().isEqualTo(render(EVERYTHING).alerts());
  }

  @Test
  void podsTellStatusHowLongTheyTakeToReport() {
    var annotations = render(EVERYTHING).podTemplate().at("/metadata/annotations");

    assertThat(annotations.get("sandsweep.io/stuck-after").asString()).isEqualTo("90s");
    assertThat(annotations.get("sandsweep.io/mode").asString()).isEqualTo("clean");
  }

  @Test
  void ownLabelsCannotBeOverridden() {
    var chart = render("--set=podLabels.app\\.kubernetes\\.io/name=other");

    assertThat(chart.podTemplate().at("/metadata/labels").get("app.kubernetes.io/name").asString())
        .isEqualTo("sandsweep");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          --set=mdoe=clean                                          | mdoe
          --set=image.tga=1                                         | tga
          --set=resources.limit.memory=1Gi                          | limit
          --set=prometheusRule.alerts.unmountStuck.severty=page     | severty
          --set=podMonitor.relabelings[0].target_label=x            | target_label
          --set=mode=claen                                          | mode
          --set=grace=3                                             | grace
          --set=retention=1hour                                     | retention
          --set=listen=127.0.0.1:9847                               | listen
          --set=updateStrategy.rollingUpdate.maxSurge=1             | maxSurge
          --set=serviceAccount.create=false                         | serviceAccount.name
          --set=podMonitor.enabled=true,serviceMonitor.enabled=true | not both
          --set=nodeCondition=true --kube-version=1.29.0            | needs Kubernetes 1.30
          """)
  void refusesWrongValuesByName(String flags, String named) {
    assertThat(Manifests.template(helm, CHART, flags.split(" ", -1)).exits(1).err())
        .contains(named);
  }

  private Manifests render(String... flags) {
    return Manifests.render(helm, flags);
  }

  private static void selects(JsonNode selector, JsonNode labels) {
    assertThat(selector.properties()).isNotEmpty();
    assertThat(labels.properties()).containsAll(selector.properties());
  }
}
