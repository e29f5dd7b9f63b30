package io.sandsweep.reconcile.findings;

import static org.assertj.core.api.Assertions.assertThat;

import io.sandsweep.model.Subject;
import io.sandsweep.sandbox.Verdict;
import io.sandsweep.sandbox.desired.Deletion;
import io.sandsweep.sandbox.desired.Desired;
import io.sandsweep.simulation.ModelOrchestrator;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class OverdueDetectorTest {
  private static final Instant DELETED = Instant.parse("2026-01-01T00:00:00Z");

  private record Listing(List<Deletion> deletions) implements Desired.Known {
    Listing(Instant deadline, Duration grace) {
      this(List.of(new Deletion(new Subject("pod", "shop/db", true), deadline, grace)));
    }

    @Override
    public Verdict judge(Desired.Question question) {
      throw new AssertionError("it needs no verdict");
    }
  }

  @Test
  void aDeletionThatTheKubeletDatesBackMakesNoPodOverdue() {
    var detector =
        new OverdueDetector(new ModelOrchestrator(), Duration.ofMinutes(1), id -> Optional.empty());
    detector.heard(new Listing(DELETED.plusSeconds(100), Duration.ofSeconds(100)), DELETED);

    detector.heard(new Listing(DELETED, Duration.ZERO), DELETED.plusSeconds(90));

    assertThat(detector.isOverdue("pod", DELETED.plusSeconds(149))).isFalse();
    assertThat(detector.isOverdue("pod", DELETED.plusSeconds(150))).isTrue();
  }
}
