package io.sandsweep.orchestrator;

import static org.assertj.core.api.Assertions.assertThat;

import io.sandsweep.sandbox.Part;
import io.sandsweep.util.HostPath;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class FormerMountsTest {
  @Test
  void longMountPointsAreRememberedInLittleRoomAndStillGuarded() {
    var facts = new HashMap<String, String>();
    List<HostPath> points =
        IntStream.range(0, 200)
            .mapToObj(i -> HostPath.of("/run/" + i + "/" + "\n".repeat(4000)))
            .toList();

    FormerMounts.remember(facts, points);

    assertThat(String.join("", facts.keySet()).length()).isLessThan(70_000);
    assertThat(fateOf("/run/199", facts)).isEqualTo(Part.Fate.QUARANTINE);
  }

  @Test
  void thoseThatDidNotFitAreNotForgottenWhenAnotherFactGoes() {
    var facts = new HashMap<>(Map.of("ended", "", "other", ""));
    FormerMounts.remember(
        facts, IntStream.range(0, 300).mapToObj(i -> HostPath.of("/run/" + i)).toList());

    facts.keySet().removeAll(Set.of("ended", "other"));

    assertThat(fateOf("/run/299", facts)).isEqualTo(Part.Fate.QUARANTINE);
  }

  private static Part.Fate fateOf(String path, Map<String, String> facts) {
    return FormerMounts.guard(new Part(HostPath.of(path), Part.Fate.DELETE, "scratch"), facts)
        .fate();
  }
}
