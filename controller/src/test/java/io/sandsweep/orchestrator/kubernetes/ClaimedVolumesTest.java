package io.sandsweep.orchestrator.kubernetes;

import static org.assertj.core.api.Assertions.assertThat;

import io.sandsweep.util.Json;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

class ClaimedVolumesTest {
  private static final String VOLUME =
      "{'spec': {'claimRef': {'namespace': 'shop', 'name': 'db-data'}, 'csi': {'driver': 'd', 'volumeHandle': 'h'}}}";
  private static final String CLAIM =
      "{'name': 'v', 'persistentVolumeClaim': {'claimName': 'db-data'}}";

  @ParameterizedTest
  @ValueSource(strings = {CLAIM, "{'name': 'data', 'ephemeral': {}}"})
  void aVolumeThatThePodClaimsGivesItsRecord(String declared) {
    assertThat(recordFor(VOLUME, "shop/db", declared).map(Json.MAPPER::readTree))
        .contains(
            json(
                "{'driverName': 'd', 'volumeHandle': 'h', 'specVolID': 'pv', 'volumeLifecycleMode': 'Persistent'}"));
  }

  @Test
  void nothingIsGuessed() {
    assertThat(recordFor(VOLUME, "bank/db", CLAIM)).as("another namespace's claim").isEmpty();
    assertThat(recordFor(VOLUME, "shop/db", CLAIM.replace("db-data", "other")))
        .as("another claim")
        .isEmpty();
    assertThat(recordFor(VOLUME, "shop/db", CLAIM + ", {'name': 'pv', 'csi': {}}"))
        .as("an inline volume of that name")
        .isEmpty();
    assertThat(recordFor(VOLUME.replace("csi", "nfs"), "shop/db", CLAIM))
        .as("no CSI volume")
        .isEmpty();
  }

  private static Optional<String> recordFor(String volume, String podName, String declared) {
    JsonNode pod = json("{'metadata': {'name': 'db'}, 'spec': {'volumes': [" + declared + "]}}");
    return ClaimedVolumes.recordFor("pv", json(volume), podName, pod);
  }

  private static JsonNode json(String text) {
    return Json.MAPPER.readTree(text.replace('\'', '"'));
  }
}
