package io.sandsweep.e2e.cluster;

import static io.sandsweep.e2e.cluster.Patience.await;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Nothing is wrong, so sandsweep says nothing and does nothing. */
@OnCluster
class HealthyPodsTest {
  /** A little more than the default {@code --stuck-after}. */
  private static final Duration STUCK_AFTER = Duration.ofSeconds(70);

  @Test
  void podWithADiskAndASubPathGoesUnremarked(Cluster cluster, Tenant tenant) {
    var pod = tenant.pod().disk(tenant.disk()).subPath("data", "tables").start();
    cluster.agent().awaitPass();

    pod.delete();

    pod.awaitFreed();
    tenant.assertLeftAloneFor(STUCK_AFTER);
  }

  @Test
  void podKeepsItsDiskThroughALongShutdown(Tenant tenant) {
    var pod =
        tenant
            .pod()
            .disk(tenant.disk())
            .gracePeriod(100)
            .script("while :; do date >/data/heartbeat; sleep 1; done")
            .start();

    pod.delete();

    tenant.assertLeftAloneFor(STUCK_AFTER);
    var heartbeat = pod.diskMount().resolve("heartbeat");
    String before = heartbeat.read();
    await(() -> assertThat(heartbeat.read()).isNotIn(before, ""));
    assertThat(pod.diskMount().isMounted()).isTrue();
    pod.awaitFreed();
    tenant.assertLeftAloneFor(Duration.ZERO);
  }

  @Test
  void ordinaryWorkloadsComeAndGoUnremarked(Cluster cluster, Tenant tenant) {
    Api api = cluster.api();
    api.create(tenant.path("secrets"), Api.yaml("{metadata: {name: db}, stringData: {key: x}}"));
    var web =
        tenant
            .pod()
            .memoryEmptyDir()
            .volume("secret", "secret: {secretName: db}")
            .initScript("cat /secret/key >/work/key")
            .subPath("secret", "key");
    var batch = tenant.pod().emptyDir().restartPolicy("Never").script("date >/work/result");
    var crashing = tenant.pod().disk(tenant.disk()).emptyDir().script("exit 1");
    String deployment = tenant.create("apps", "deployments", web, "replicas: 1");
    tenant.create("batch", "jobs", batch, "completions: 2");
    api.create(tenant.path("pods"), crashing.manifest());

    var seen = new ArrayList<>(List.of(tenant.awaitReady(web)));
    api.patch(deployment, "spec: {template: {metadata: {labels: {version: two}}}}");
    seen.get(0).awaitFreed();
    seen.add(tenant.awaitReady(web));
    await(
        () ->
            assertThat(tenant.pods(batch))
                .extracting(Pod::phase)
                .containsExactly("Succeeded", "Succeeded"));
    await(() -> assertThat(tenant.pods(crashing).get(0).restarts()).isGreaterThan(1));
    seen.addAll(tenant.pods(crashing));
    tenant.assertLeftAloneFor(STUCK_AFTER);

    api.delete(deployment);
    tenant.pods(crashing).forEach(Pod::delete);
    seen.forEach(Pod::awaitFreed);
    tenant.assertLeftAloneFor(Duration.ofSeconds(10));
  }
}
