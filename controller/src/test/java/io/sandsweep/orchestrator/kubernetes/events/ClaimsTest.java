package io.sandsweep.orchestrator.kubernetes.events;

import static io.sandsweep.sandbox.Reports.pod;
import static org.assertj.core.api.Assertions.assertThat;

import io.sandsweep.model.Notice;
import io.sandsweep.model.Place;
import io.sandsweep.model.TeardownCause;
import io.sandsweep.model.Volume;
import io.sandsweep.orchestrator.kubernetes.api.ApiRefusal;
import io.sandsweep.sandbox.Reports;
import io.sandsweep.util.HostPath;
import io.sandsweep.util.Json;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class ClaimsTest {
  private final List<String> reads = new ArrayList<>();
  private String namespace = "shop";
  private int refusal;
  private long nanos;
  private final Claims claims =
      new Claims(
          name -> {
            reads.add(name);
            if (refusal != 0) {
              throw new ApiRefusal(refusal, "", List.of());
            }
            return Json.MAPPER.readTree(
                "{\"spec\": {\"claimRef\": {\"namespace\": \"%s\", \"name\": \"data\"}}}"
                    .formatted(namespace));
          },
          () -> nanos);

  @Test
  void oneReadServesEveryEventOfAStuckVolumeAndANoticeMakesNone() {
    var notice =
        new EventText.OfNotice(
            new Notice(pod(0), place("csi", "pvc-1"), new Notice.Unmounted(Duration.ZERO)));
    assertThat(claims.of(notice)).isEmpty();

    for (EventText text : List.of(stuck("csi", "pvc-1"), stuck("csi", "pvc-1"), notice)) {
      assertThat(claims.of(text)).contains(new Claims.Claim("pvc-1", "shop/data"));
    }
    assertThat(reads).containsExactly("pvc-1");
  }

  @Test
  void anotherNamespacesClaimIsNeverNamed() {
    namespace = "bank";

    assertThat(claims.of(stuck("csi", "pvc-1"))).isEmpty();
  }

  @Test
  void secretsAndImpossibleNamesAreNotLookedUp() {
    assertThat(claims.of(stuck("secret", "token"))).isEmpty();
    assertThat(claims.of(stuck("csi", "../nodes/x"))).isEmpty();
    assertThat(reads).isEmpty();
  }

  @Test
  void refusalStopsTheReadsForAnHour() {
    refusal = 403;
    assertThat(claims.of(stuck("csi", "pvc-1"))).isEmpty();
    nanos += Duration.ofMinutes(59).toNanos();
    assertThat(claims.of(stuck("csi", "pvc-2"))).isEmpty();

    refusal = 0;
    nanos += Duration.ofMinutes(1).toNanos();
    assertThat(claims.of(stuck("csi", "pvc-3"))).isPresent();
    assertThat(reads).containsExactly("pvc-1", "pvc-3");
  }

  private static EventText stuck(String plugin, String volume) {
    return new EventText.OfFinding(
        Reports.finding(new TeardownCause.HeldMount(), pod(0), place(plugin, volume)));
  }

  private static Place place(String plugin, String volume) {
    return new Place(
        HostPath.of("/pods/0"),
        plugin.equals("csi") ? Place.Kind.VOLUME : Place.Kind.KUBELET_VOLUME,
        Volume.named(volume));
  }
}
