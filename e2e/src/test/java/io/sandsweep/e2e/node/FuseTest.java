package io.sandsweep.e2e.node;

import static io.sandsweep.e2e.node.NodeAssertions.assertThat;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** The test filesystem fails as it is told to, and never outlives its test. */
class FuseTest {
  @Test
  void servesFailsAndDies(TestNode node) {
    var fuse = Fuse.mountAt(node.path("share"));
    assertThat(fuse.point().list()).containsExactly("dir", "file");
    assertThat(fuse.point().resolve("dir/file")).hasContent("served\n");

    fuse.failWith("ESTALE");
    assertThatThrownBy(() -> node.host().exec("stat", fuse.point())).hasMessageContaining("Stale");
    fuse.heal().stop();
    var stat = node.host().start(Map.of(), "stat", fuse.point());
    Wait.eventually(() -> assertThat(fuse.waiting()).isOne());
    fuse.resume();
    assertThat(stat.await()).isDone();

    fuse.die();
    assertThatThrownBy(() -> node.host().exec("stat", fuse.point()))
        .hasMessageContaining("not connected");
  }

  @Test
  void closingTheNodeEndsTheDaemonsAndTheCallsThatWaitForThem() {
    List<Fuse> hung;
    List<Command> callers;
    try (var node = new TestNode()) {
      hung =
          List.of(
              Fuse.mountAt(node.path("stopped")).stop(),
              Fuse.mountAt(node.path("silent")).swallowRequests());
      callers = hung.stream().map(f -> node.host().start(Map.of(), "stat", f.point())).toList();
      Wait.eventually(() -> assertThat(hung).allMatch(fuse -> fuse.waiting() == 1));
    }

    Wait.eventually(() -> assertThat(hung).noneMatch(Fuse::isServing));
    Wait.eventually(() -> assertThat(callers).noneMatch(Command::isAlive));
  }
}
