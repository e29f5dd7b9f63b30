package io.sandsweep.e2e;

import static io.sandsweep.e2e.node.NodeAssertions.assertThat;
import static io.sandsweep.e2e.node.Wait.eventually;

import io.sandsweep.e2e.api.Json;
import io.sandsweep.e2e.node.NodePath;
import io.sandsweep.e2e.node.TestNode;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DamagedStateTest {
  @Test
  void tornFilesLoseOnlyTheirLastEntry(TestNode node) {
    var first = node.gonePod().secret("token");
    var last = node.gonePod().secret("token");
    node.option("retention", "1h");
    assertThat(node.clean()).isDone();
    NodePath journal = node.stateDir().resolve("journal.jsonl");
    List<String> journaled = journal.read().lines().skip(1).map(DamagedStateTest::id).toList();
    assertThat(journaled).containsExactlyInAnyOrder(first.id(), last.id());
    tear(journal);

    NodePath state = node.stateDir().resolve("state.jsonl");

    String torn = id(state.read().lines().reduce((earlier, later) -> later).orElseThrow());
    tear(state);
    var remembered = torn.equals(last.id()) ? first : last;
    var forgotten = torn.equals(last.id()) ? last : first;

    assertThat(node.clean("--retention=0s"))
        .hasStanding(forgotten, "unknown")
        .logs("state.jsonl", "is damaged");

    assertThat(remembered).isRemoved();
    assertThat(forgotten.directory()).as("it may have been a static pod").exists();
    var history = node.json("history");
    assertThat(history.column("entries", "id")).containsExactly(journaled.get(0), remembered.id());
    assertThat(history.column("entries", "step")).containsExactly("unmount", "remove_directory");
    assertThat(history).logs("1 damaged line");
    assertThat(node.clean("--now", forgotten.id())).isDone();
    assertThat(forgotten).isRemoved();
  }

  @ParameterizedTest
  @CsvSource({"journal.jsonl, sandsweep-journal", "state.jsonl, sandsweep-state"})
  void newerFileIsLeftUntouchedAndTheControllerOnlyObserves(
      String name, String format, TestNode node) {
    node.gonePod().secret("token");
    String content = "{\"format\":\"%s\",\"version\":99}\n[\"unheard of\"]".formatted(format);
    node.host().exec("mkdir", "-m", "700", node.stateDir());
    NodePath file = node.stateDir().resolve(name).write(content);
    var before = node.snapshot();

    var controller = node.run("--resync=250ms").awaitPass();
    controller.awaitMetric(1, "sandsweep_mode", "mode=observe");
    eventually(() -> assertThat(controller.log()).contains(name, "99"));
    assertThat(node.clean("--mode=clean", "--timeout=1s")).exitedWith(3);
    controller.stop();

    assertThat(node.snapshot()).isEqualTo(before);
    assertThat(file).hasContent(content);
    assertThat(node.stateDir().list()).filteredOn(it -> it.endsWith("jsonl")).containsOnly(name);
  }

  private static String id(String line) {
    return Json.text(Json.parse(line), "/id");
  }

  private static void tear(NodePath file) {
    file.host().exec("truncate", "--size=-20", file);
  }
}
