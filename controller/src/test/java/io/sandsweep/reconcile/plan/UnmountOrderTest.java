package io.sandsweep.reconcile.plan;

import static org.assertj.core.api.Assertions.assertThat;

import io.sandsweep.linux.mount.Tables;
import io.sandsweep.sandbox.Sandbox;
import io.sandsweep.sandbox.Survey;
import io.sandsweep.util.HostPath;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** The sandbox is /k/pod. */
class UnmountOrderTest {
  private static final String HOST_TREE =
      """
      1 0 root:/ / shared:1
      2 1 sub:/ /host/sub shared:2
      3 1 root:/host /k/pod/bind shared:1
      4 3 sub:/ /k/pod/bind/sub shared:2
      """;

  @Test
  void aRecursiveSharedBindIsIsolatedFirst() {
    assertThat(steps(HOST_TREE))
        .containsExactly("isolate /k/pod/bind", "unmount /k/pod/bind/sub", "unmount /k/pod/bind");
  }

  @Test
  void copiesInOtherViewsOfTheSandboxAreLeftToPropagate() {
    String host =
        "1 0 root:/ / shared:1\n2 1 volume:/ /k/pod/v shared:2\n3 2 nested:/ /k/pod/v/n shared:3";
    String monitor =
        "10 9 image:/ /\n11 10 root:/ /host master:1\n12 11 volume:/ /host/k/pod/v master:2\n13 12 nested:/ /host/k/pod/v/n master:3";

    assertThat(steps(host, monitor)).containsExactly("unmount /k/pod/v/n", "unmount /k/pod/v");
  }

  @Test
  void aCopyThatOnlyAnotherContainerHasIsSparedToo() {
    String host =
        "1 0 root:/ / shared:1\n2 1 volume:/ /k/pod/v shared:2\n3 2 nested:/ /k/pod/v/n shared:3";
    String container =
        "10 9 image:/ /\n12 10 volume:/ /data master:2\n13 12 nested:/ /data/n master:3";

    assertThat(steps(host, container)).startsWith("isolate /k/pod/v");
  }

  @Test
  void aCoveredParentIsIsolatedThroughTheMountAboveIt() {
    String stacked = HOST_TREE + "5 2 top:/ /host/sub shared:3\n6 4 top:/ /k/pod/bind/sub shared:3";

    assertThat(steps(stacked))
        .containsExactly(
            "isolate /k/pod/bind",
            "unmount /k/pod/bind/sub",
            "unmount /k/pod/bind/sub",
            "unmount /k/pod/bind");
  }

  @Test
  void aLayerThatWouldTakeALivePodsAlongStaysAndTheRestGoes() {
    String table =
        """
        1 0 root:/ / shared:1
        2 1 volume:/ /k/pod/v shared:2
        3 1 volume:/ /k/live/v shared:2
        4 2 volume:/ /k/pod/v shared:2
        5 3 volume:/ /k/live/v shared:2
        6 1 secret:/ /k/pod/secret shared:3
        """;

    assertThat(steps(table)).containsExactly("unmount /k/pod/secret");
    assertThat(unmounts(table).refusals().values()).containsExactly(HostPath.of("/k/live/v"));
  }

  private static List<String> steps(String... tables) {
    return unmounts(tables).steps().stream()
        .map(step -> step.action().label() + " " + step.path())
        .toList();
  }

  private static UnmountOrder unmounts(String... tables) {
    var pod =
        new Sandbox("pod", "pod", List.of(HostPath.of("/k/pod")), List.of(), List.of(), Map.of());
    Survey survey = Survey.of("boot", Tables.of(tables[0]), List.of(pod), 0);
    var receivers = new UnmountOrder.Receivers();
    Arrays.stream(tables)
        .map(Tables::of)
        .forEach(table -> receivers.add(table, survey.ownership().claims(table)));
    return UnmountOrder.of("pod", survey.mountsOf(pod), survey.table(), () -> receivers, Set.of());
  }
}
