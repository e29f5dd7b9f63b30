package io.sandsweep.orchestrator.kubernetes;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.sandsweep.model.Workload;
import io.sandsweep.util.HostPath;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PodManifestsTest {
  @ParameterizedTest
  @CsvSource({
    "DaemonSet, filebeat, true, DaemonSet, filebeat",
    "ReplicaSet, web-5d8f, true, Deployment, web",
    "ReplicaSet, made-by-hand, true, ReplicaSet, made-by-hand",
    "ConfigMap, settings, false, Pod, p"
  })
  void workloadIsTheControllingOwner(
      String kind, String name, boolean controller, String expectedKind, String expectedName)
      throws IOException {
    var manifest =
        read(
            """
            {"metadata": {"namespace": "ns", "name": "p", "labels": {"pod-template-hash": "5d8f"},
                          "ownerReferences": [{"kind": "%s", "name": "%s", "controller": %s}]}}
            """
                .formatted(kind, name, controller));

    assertThat(manifest.workload()).isEqualTo(new Workload(expectedKind, "ns", expectedName));
  }

  @Test
  void onlyHostPathsCountAndTheirTextIsInert() throws IOException {
    var manifest =
        read(
            """
            {"spec": {"volumes": [{"name": "tmp", "emptyDir": {}},
                                  {"name": "lib", "hostPath": {"path": "/var/lib/"}}],
                      "initContainers": [{"name": "sidecar", "volumeMounts": [
                          {"name": "tmp", "mountPath": "/tmp"},
                          {"name": "lib", "mountPath": "/k\\u0000", "subPath": "kubelet",
                           "mountPropagation": "Bidirectional"}]}]}}
            """);

    assertThat(manifest.mounts())
        .containsExactly(
            new Workload.HostMount(
                "lib",
                HostPath.of("/var/lib/kubelet"),
                "sidecar",
                HostPath.of("/k\\x00"),
                Workload.Propagation.BIDIRECTIONAL));
  }

  private static Workload.Manifest read(String pod) throws IOException {
    return PodManifests.of(PodManifests.FIELDS.read(new ByteArrayInputStream(pod.getBytes(UTF_8))));
  }
}
