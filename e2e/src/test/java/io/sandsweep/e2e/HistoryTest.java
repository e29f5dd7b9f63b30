package io.sandsweep.e2e;

import static io.sandsweep.e2e.api.Json.text;
import static io.sandsweep.e2e.node.NodeAssertions.assertThat;
import static io.sandsweep.e2e.node.Wait.eventually;

import io.sandsweep.e2e.node.Result;
import io.sandsweep.e2e.node.TestNode;
import io.sandsweep.e2e.node.Volume;
import java.util.List;
import org.junit.jupiter.api.Test;

class HistoryTest {
  @Test
  void everyChangeIsRecordedWithItsReason(TestNode node) {
    var pod =
        node.gonePod().csi("data", node.volumeWithCanaries()).unmountedCsi("old").withCgroups();
    Volume.plantIn(pod.mount("old"));
    var other = node.gonePod();

    var clean = node.clean();
    var history = node.json("history");

    assertThat(clean.column("changes", "step"))
        .contains("unmount", "remove_cgroup", "quarantine", "remove_directory");
    assertThat(steps(history, "entries")).containsAll(steps(clean, "changes"));
    assertThat(history.column("entries", "reason")).noneMatch(String::isBlank);
    assertThat(node.json("history", other.id()).column("entries", "id")).containsOnly(other.id());
    assertThat(node.cli("history")).isDone().prints(pod.name(), "unmount");
    assertThat(node.host().exec("stat", "-c", "%a", node.stateDir())).isEqualTo("700\n");
  }

  @Test
  void retriesOfOneStepAreOneEntry(TestNode node) {
    var pod = node.gonePod().csi("data", node.volumeWithCanaries());
    // Nothing announces the end of a mapping, so the unmount is tried again and again.
    var holder = node.process("filebeat").mapFileIn(pod.mount("data"));
    var controller = node.run();
    eventually(
        () -> assertThat(controller.metrics().value("sandsweep_retries_total")).isGreaterThan(5));
    holder.exit();
    eventually(() -> assertThat(pod).isRemoved());

    assertThat(node.json("history").column("entries", "step")).containsOnlyOnce("unmount");
    assertThat(controller.log().lines().filter(line -> line.contains("filebeat")))
        .as("one line for each change of state")
        .hasSizeBetween(1, 3);
  }

  @Test
  void aJournalAtItsSizeLimitIsPrintedWhole(TestNode node) {
    node.gonePod().secret("token");
    node.clean();
    List<String> lines = node.stateDir().resolve("journal.jsonl").read().lines().toList();
    int copies = (16 << 20) / lines.get(1).length();
    for (String name : List.of("journal.jsonl", "journal.1.jsonl")) {
      node.stateDir()
          .resolve(name)
          .write(lines.get(0) + "\n" + (lines.get(1) + "\n").repeat(copies));
    }

    for (String format : List.of("json", "text")) {
      String script = "\"$0\" history --limit=1000000 -o $1 | grep -c /token";
      Result count =
          node.host()
              .start(node.variables(), "sh", "-c", script, TestNode.builtLauncher(), format)
              .await();
      assertThat(count.out().strip()).as(format).isEqualTo("" + 2 * copies);
    }
  }

  private static List<String> steps(Result result, String array) {
    return result.items(array).stream()
        .map(entry -> text(entry, "/id") + " " + text(entry, "/step") + " " + text(entry, "/path"))
        .toList();
  }
}
