package io.sandsweep.e2e.deploy;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import tools.jackson.core.StreamReadFeature;
import tools.jackson.databind.JsonNode;
import tools.jackson.dataformat.yaml.YAMLMapper;

/** Kubernetes objects, as Helm or kustomize printed them. */
record Manifests(List<JsonNode> objects) {
  static final YAMLMapper YAML =
      YAMLMapper.builder().enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION).build();
  static final Path CHART = Checkout.file("deploy/helm");
  static final String WITH_TESTS = "--skip-tests=false";
  static final String EVERYTHING = "--values=" + CHART.resolve("ci/everything-values.yaml");

  static Manifests parse(String documents) {
    List<JsonNode> all = YAML.readerFor(JsonNode.class).<JsonNode>readValues(documents).readAll();
    return new Manifests(
        all.stream().filter(object -> object != null && object.isObject()).toList());
  }

  static Manifests render(String... flags) {
    return render(Tool.anyHelm(), flags);
  }

  static Manifests render(Tool helm, String... flags) {
    return parse(template(helm, CHART, flags).succeeds().out());
  }

  static Exec template(Tool helm, Path chart, String... flags) {
    var fixed =
        Stream.of(
            "template",
            "sandsweep",
            chart,
            "--namespace=sandsweep",
            "--kube-version=1.33.0",
            "--skip-tests");
    return helm.run(Stream.concat(fixed, Stream.of(flags)).toArray());
  }

  static List<String> strings(JsonNode array) {
    return array.valueStream().map(JsonNode::asString).toList();
  }

  List<String> kinds() {
    return objects.stream().map(object -> object.get("kind").asString()).toList();
  }

  JsonNode the(String kind) {
    return the(kind, "sandsweep");
  }

  JsonNode the(String kind, String name) {
    var found =
        objects.stream()
            .filter(object -> object.get("kind").asString().equals(kind))
            .filter(object -> object.at("/metadata/name").asString().equals(name))
            .toList();
    assertThat(found).as("%s %s", kind, name).hasSize(1);
    return found.get(0);
  }

  JsonNode podTemplate() {
    return the("DaemonSet").at("/spec/template");
  }

  JsonNode container() {
    return podTemplate().at("/spec/containers/0");
  }

  JsonNode config() {
    return YAML.readTree(the("ConfigMap").at("/data/config.yaml").asString());
  }

  /** The PrometheusRule as a rule file for Prometheus. */
  String ruleFile() {
    return YAML.writeValueAsString(the("PrometheusRule").get("spec"));
  }

  List<JsonNode> alerts() {
    return the("PrometheusRule").findParents("alert");
  }
}
