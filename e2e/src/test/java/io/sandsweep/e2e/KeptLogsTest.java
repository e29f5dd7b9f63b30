package io.sandsweep.e2e;

import static io.sandsweep.e2e.node.NodeAssertions.assertThat;

import io.sandsweep.e2e.api.Json;
import io.sandsweep.e2e.node.Controller;
import io.sandsweep.e2e.node.NodePath;
import io.sandsweep.e2e.node.Result;
import io.sandsweep.e2e.node.TestNode;
import io.sandsweep.e2e.node.TestPod;
import io.sandsweep.e2e.node.Wait;
import org.junit.jupiter.api.Test;

class KeptLogsTest {

  private static NodePath shelf(TestNode node) {
    return node.podLogs().parent().resolve("sandsweep-logs");
  }

  private static void awaitLinks(NodePath directory, int count) {
    Wait.eventually(
        () -> {
          assertThat(directory.resolve("record.jsonl")).exists();
          assertThat(directory.list()).hasSize(count + 1);
        });
  }

  @Test
  void aPodsLogsOutliveItThroughRotationAndOnlyInModeClean(TestNode node) {
    TestPod pod = node.runningPod();
    NodePath log = pod.logs().resolve("app/0.log").write("one\n");
    pod.logs().resolve("proxy/0.log").symlinkTo(node.path("shadow").write("not a log"));
    pod.logs().resolve("elsewhere").symlinkTo(node.path("other/0.log").write("nor this").parent());
    NodePath kept = shelf(node).resolve(pod.id());
    node.editNode(object -> object.withObject("/metadata/labels").put("sandsweep/mode", "observe"));

    Controller controller = node.run("--keep-logs=24h");
    Wait.eventually(() -> assertThat(controller.log()).contains("would keep logs"));
    assertThat(shelf(node)).doesNotExist();

    node.editNode(object -> object.withObject("/metadata/labels").remove("sandsweep/mode"));
    awaitLinks(kept, 1);
    assertThat(node.host().exec("stat", "-c", "%a %h", shelf(node), log))
        .startsWith("700 ")
        .endsWith("644 2\n");
    node.host().sh("mv \"$1\" \"$1.20260301-120000\"; echo two >\"$1\"", log);
    awaitLinks(kept, 2);
    node.host().sh("printf 'three\\033[2J' >>\"$1\"; rm -r \"$2\"", log, pod.logs());
    Wait.eventually(() -> assertThat(kept.resolve("record.jsonl").read()).contains("deleted"));

    assertThat(controller.log()).containsOnlyOnce(pod.logs().resolve("proxy/0.log").toString());
    Result list = node.json("logs");
    assertThat(list.column("entries", "name")).containsExactly(pod.name());
    assertThat(list.column("entries", "bytes")).containsExactly("17");
    assertThat(node.cli("logs", pod.name()).out()).isEqualTo("one\ntwo\nthree\033[2J");
    assertThat(node.json("logs", pod.id().substring(0, 8)).out().lines())
        .hasSize(3)
        .endsWith("{\"stream\":\"app/0\",\"text\":\"three\\u001B[2J\"}");
    assertThat(node.cli("logs", "shop/other")).isRefused("no logs are kept");
  }

  @Test
  void whereALinkIsImpossibleAFindingAndDoctorSaySo(TestNode node) {
    node.podLogs().mountTmpfs("1m");
    node.runningPod().logs().resolve("db/0.log").write("one\n");

    node.run("--keep-logs=24h", "--stuck-after=0s", "--resync=250ms");

    assertThat(node.awaitCause("LogsNotKept").note()).contains(node.podLogs().toString());
    assertThat(node.json("doctor", "--controller-only").items("checks"))
        .filteredOn(check -> Json.text(check, "/name").equals("kept-logs"))
        .extracting(check -> Json.text(check, "/result"))
        .containsExactly("warning");
  }
}
