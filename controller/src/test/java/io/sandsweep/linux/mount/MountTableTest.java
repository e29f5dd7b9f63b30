package io.sandsweep.linux.mount;

import static org.assertj.core.api.Assertions.assertThat;

import io.sandsweep.util.HostPath;
import java.util.Map;
import org.junit.jupiter.api.Test;

class MountTableTest {
  private final MountTable table =
      Tables.of(
          """
          1 0 root:/ /
          2 1 disk:/kubelet /k
          3 2 hidden:/ /k/pod/a/deep
          4 2 lower:/ /k/pod/a
          5 4 inner:/ /k/pod/a/inner
          6 4 upper:/ /k/pod/a
          7 1 disk:/ /mnt
          8 7 lower:/ /mnt/kubelet/pod/a
          9 2 other:/ /k/pod2
          """);

  @Test
  void aLookupEndsInTheVisibleMount() {
    assertThat(table.containing(HostPath.of("/k/pod/a/deep/file")).map(Mount::id)).contains(6);
    assertThat(table.containing(HostPath.of("/k/pod/ab")).map(Mount::id)).contains(2);
    assertThat(table.at(HostPath.ROOT).map(Mount::id)).contains(1);
  }

  @Test
  void topsOfStacksGoFirstThenChildrenThenWhatTheyCovered() {
    assertThat(table.unmountOrder(table.byId(2).orElseThrow()))
        .extracting(Mount::id)
        .containsExactly(6, 5, 4, 3, 9, 2);
  }

  @Test
  void aDirectoryIsRecognisedThroughABindOfItsAncestor() {
    var ownership =
        new OwnershipIndex(Map.of(table.locate(HostPath.of("/k/pod")).orElseThrow(), "pod"));

    assertThat(ownership.claims(table).keySet())
        .extracting(Mount::id)
        .containsExactlyInAnyOrder(3, 4, 5, 6, 8);
  }

  @Test
  void ownersComeOutermostFirstAndOnlyAtWholeNamesOfTheirOwnDevice() {
    var ownership =
        new OwnershipIndex(
            Map.of(place("disk", "/k/pod"), "outer", place("disk", "/k/pod/in"), "inner"));

    assertThat(ownership.ownersOf(place("disk", "/k/pod/in/file")))
        .containsExactly("outer", "inner");
    assertThat(ownership.ownersOf(place("disk", "/k/pod"))).containsExactly("outer");
    assertThat(ownership.ownersOf(place("disk", "/k/pod/inner"))).containsExactly("outer");
    assertThat(ownership.ownersOf(place("disk", "/k/pod2/i/file"))).isEmpty();
    assertThat(ownership.ownersOf(place("disk", "/k"))).isEmpty();
    assertThat(ownership.ownersOf(place("other", "/k/pod"))).isEmpty();
  }

  private static Location place(String device, String path) {
    return new Location(device, HostPath.of(path));
  }
}
