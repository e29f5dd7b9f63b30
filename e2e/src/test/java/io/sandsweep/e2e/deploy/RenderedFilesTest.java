package io.sandsweep.e2e.deploy;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

/** What is committed, but made from the chart. */
class RenderedFilesTest {
  private static final String STALE = "out of date: run `make manifests`";

  @Test
  void manifestsAreTheChartsDefaults() {
    Tool.HELM4.path();
    var rendered = Manifests.parse(Exec.run("scripts/render-manifests").succeeds().out());

    assertThat(Manifests.parse(Checkout.read("deploy/manifests/sandsweep.yaml")).objects())
        .as(STALE)
        .isNotEmpty()
        .containsExactlyInAnyOrderElementsOf(rendered.objects());
  }

  @Test
  void valuesReferenceIsTheChartsComments() {
    assertThat(Checkout.read("docs/reference/values.md"))
        .as(STALE)
        .isEqualTo(Exec.run("scripts/render-values").succeeds().out());
  }

  @Test
  void kustomizationAddsAPrivilegedNamespaceAndNamesTheChartsImage() {
    var built = Manifests.parse(Tool.KUSTOMIZE.run("build", "deploy/manifests").succeeds().out());
    var kustomization =
        Manifests.YAML.readTree(Checkout.read("deploy/manifests/kustomization.yaml"));

    assertThat(built.the("Namespace").at("/metadata/labels/pod-security.kubernetes.io~1enforce"))
        .hasToString("\"privileged\"");
    assertThat(built.container().get("image").asString())
        .startsWith(kustomization.at("/images/0/name").asString() + ":");
  }
}
