package io.sandsweep.reconcile.findings;

import static org.assertj.core.api.Assertions.assertThat;

import io.sandsweep.model.Subject;
import io.sandsweep.sandbox.desired.Deletion;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;

class OverduePodsTest {
  private static final Instant DELETED = Instant.parse("2026-01-01T00:00:00Z");

  private final OverduePods pods = new OverduePods(Duration.ofMinutes(1));

  @Test
  void aDeletionThatTheKubeletDatesBackMakesNoPodOverdue() {
    pods.heard(deleted(DELETED.plusSeconds(100), Duration.ofSeconds(100)), DELETED);

    pods.heard(deleted(DELETED, Duration.ZERO), DELETED.plusSeconds(90));

    assertThat(pods.isOverdue("pod", DELETED.plusSeconds(149))).isFalse();
    assertThat(pods.isOverdue("pod", DELETED.plusSeconds(150))).isTrue();
  }

  @Test
  void anOutageGivesTheKubeletNewTimeOnce() {
    pods.heard(deleted(DELETED, Duration.ZERO), DELETED);

    pods.outageEnded(id -> false, DELETED.plusSeconds(600));
    pods.outageEnded(id -> false, DELETED.plusSeconds(650));

    assertThat(pods.isOverdue("pod", DELETED.plusSeconds(659))).isFalse();
    assertThat(pods.isOverdue("pod", DELETED.plusSeconds(660))).isTrue();
  }

  private static List<Deletion> deleted(Instant deadline, Duration grace) {
    return List.of(new Deletion(new Subject("pod", "shop/db", true), deadline, grace));
  }
}
