package io.sandsweep.e2e;

import static io.sandsweep.e2e.node.NodeAssertions.assertThat;
import static io.sandsweep.e2e.node.Wait.eventually;

import io.sandsweep.e2e.api.Json;
import io.sandsweep.e2e.api.Rule;
import io.sandsweep.e2e.node.Command;
import io.sandsweep.e2e.node.Result;
import io.sandsweep.e2e.node.TestNode;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** One hostile name, in every place that a name comes from, and in every place that one goes. */
class OddNamesTest {
  /**
   * For printf: a space, a newline, ESC, a byte that is not UTF-8, and a right-to-left override.
   */
  private static final String ODD = "a b\\nFAKE\\033[\\377\\342\\200\\256";

  private static final String SHOWN = "a b\\x0aFAKE\\x1b[\\xff\\xe2\\x80\\xae";

  /** Any control but a line's end, any invisible mark, and the trace of a byte that was mangled. */
  private static final String HARMFUL = "[\\p{Cc}\\p{Cf}\\p{Cs}\\x{FFFD}&&[^\\n]]|\\nFAKE";

  private static final String SET_UP =
      """
      odd=$(printf "$1"); volumes=$2/volumes/kubernetes.io~csi
      mkdir -p "$volumes/$odd/mount" "$volumes/old $odd/mount" "$2/$odd" "$2/../$odd"
      mount --bind "$3" "$volumes/$odd/mount"
      echo held >"$3/$odd"
      echo stranded >"$volumes/old $odd/mount/$odd"
      echo strange >"$2/$odd/$odd"
      for each in "$volumes"/*; do printf %s "$4" >"$each/vol_data.json"; done
      mv "$5" "${5%/*}/shop_${odd}_${2##*/}"
      """;

  @Test
  void areHandledAndShownHarmlessly(TestNode node) {
    String text = "a b\nFAKE\u001b[\u009b" + Character.toString(0x202e);
    var pod = node.gonePod();
    var listed = node.terminatingPod().secret("token");
    listed.edit(it -> it.withObjectProperty("metadata").putArray("finalizers").add(text));
    var volume = node.volumeWithCanaries();
    var volData = Json.object().put("driverName", TestNode.DRIVER).put("volumeHandle", text);
    node.host().sh(SET_UP, ODD, pod.directory(), volume.directory(), volData, pod.logs());
    String mount = pod.directory() + "/volumes/kubernetes.io~csi/$odd/mount";
    var holder = node.process("holder").run("odd=$(printf '" + ODD + "')");
    holder.run("exec 3<\"" + mount + "/$odd\"; printf %s \"$odd\" >/proc/$$/comm");
    node.option("stuck-after", "0s");

    var controller = node.run("--log-format=json");
    eventually(() -> assertThat(controller.log()).contains(holder.pidInWords()));
    eventually(
        () -> assertThat(node.api().events("DataAtRisk").toString()).contains(holder.pidInWords()));
    eventually(() -> assertThat(controller.metrics().text()).contains("FAKE"));
    assertHarmless(controller.metrics().text());
    controller.stop();
    controller.log().lines().forEach(line -> assertHarmless(Json.parse(line)));
    for (Result result : all(node, "scan", "scan -o json", "why \"" + mount + "\"", "status")) {
      assertShown(result);
    }

    holder.exit();
    var second = node.run();
    eventually(() -> assertThat(pod).isRemoved());
    node.awaitEvent("DataQuarantined");
    assertHarmless(second.stop().err());
    assertThat(second.log()).contains(SHOWN);
    node.api().events().forEach(event -> assertHarmless(event.json()));
    all(node, "history", "quarantine list", "rm \"/$odd/missing\"").forEach(this::assertShown);
    assertThat(
            node.host()
                .sh(
                    "cat \"$1\"/*/data/\"$(printf \"$2\")\" | sort",
                    node.kubeletRoot().resolve("sandsweep-quarantine"),
                    ODD))
        .isEqualTo("stranded\nstrange\n");
  }

  /** Side by side, and through a shell, which alone can pass a byte that is not UTF-8. */
  private static List<Result> all(TestNode node, String... lines) {
    node.grant(Rule.of("events.k8s.io", "events", "list"), Rule.of("", "namespaces", "list"));
    var commands = new ArrayList<Command>();
    for (String line : lines) {
      String options = line.equals("status") ? " --kubeconfig " + node.path("kubeconfig") : "";
      String script = "odd=$(printf \"$1\"); exec \"$0\" " + line + options;
      commands.add(
          node.host().start(node.variables(), "sh", "-c", script, TestNode.builtLauncher(), ODD));
    }
    return commands.stream().map(command -> command.await()).toList();
  }

  private void assertShown(Result result) {
    String printed = result.out() + result.err();
    assertHarmless(printed);
    boolean isJson = printed.startsWith("{");
    assertThat(printed).contains(isJson ? SHOWN.replace("\\", "\\\\") : SHOWN);
    if (isJson) {
      assertHarmless(result.json());
    }
  }

  /** Also once it is decoded, as by {@code jq -r} or {@code kubectl describe}. */
  private static void assertHarmless(JsonNode json) {
    if (json.isString()) {
      assertHarmless(json.asString());
    }
    json.valueStream().forEach(OddNamesTest::assertHarmless);
  }

  private static void assertHarmless(String text) {
    assertThat(text).doesNotContainPattern(HARMFUL);
  }
}
