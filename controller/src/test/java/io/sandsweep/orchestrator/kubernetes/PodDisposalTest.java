package io.sandsweep.orchestrator.kubernetes;

import static org.assertj.core.api.Assertions.assertThat;

import io.sandsweep.model.Volume;
import io.sandsweep.orchestrator.kubernetes.api.NodeFacts;
import io.sandsweep.sandbox.Part;
import io.sandsweep.sandbox.Part.Fate;
import io.sandsweep.sandbox.Sandbox;
import io.sandsweep.sandbox.desired.Desired;
import io.sandsweep.util.HostPath;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PodDisposalTest {
  private static final Volume VOLUME = new Volume("pv", "driver", "handle");
  private static final HostPath TARGET = HostPath.of("/pod/pv/mount");

  @ParameterizedTest
  @CsvSource({
    "nothing, KEEP",
    "confirmed, DELETE",
    "noTarget, DELETE",
    "noTarget moved, KEEP",
    "oldBoot, DELETE",
    "named, DELETE",
    "noRetention, DELETE",
    "inUse confirmed noTarget oldBoot named noRetention, KEEP",
    "inUse wanted named noRetention, KEEP",
    "inUse wanted confirmed, DELETE",
    "inUse wanted noTarget, DELETE",
    "inUse wanted oldBoot, DELETE"
  })
  void recordStaysWhileTheKubeletMayNeedIt(String facts, Fate fate) {
    Set<String> unique = Set.of(NodeFacts.uniqueName(VOLUME));
    var node =
        new NodeFacts(
            "boot",
            NodeFacts.Health.READY,
            Set.of("driver"),
            facts.contains("inUse") ? unique : Set.of(),
            null);
    var parts = new ArrayList<Part>();
    if (facts.contains("moved")) {
      parts.add(new Part(Part.replacementOf(TARGET), Fate.PRUNE, "", VOLUME, null));
    }
    if (!facts.contains("noTarget")) {
      parts.add(new Part(TARGET, Fate.PRUNE, "", VOLUME, null));
    }
    parts.add(new Part(HostPath.of("/pod/pv/vol_data.json"), Fate.DELETE, "", VOLUME, "{}"));
    var question =
        new Desired.Question(
            new Sandbox("pod", "pod", List.of(), List.of(), List.of(), Map.of()),
            parts,
            Map.of(),
            facts.contains("named"),
            Instant.EPOCH,
            facts.contains("noRetention"),
            facts.contains("confirmed") ? Set.of(TARGET) : Set.of());

    var disposal =
        new PodDisposal(node, facts.contains("wanted") ? unique : Set.of())
            .of(question, facts.contains("oldBoot"));

    assertThat(disposal.parts()).last().extracting(Part::fate).isEqualTo(fate);
    assertThat(disposal.parts())
        .allMatch(part -> (part.fate() == Fate.KEEP) == (fate == Fate.KEEP));
  }
}
