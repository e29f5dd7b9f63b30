package io.sandsweep.e2e;

import static io.sandsweep.e2e.api.Json.text;
import static io.sandsweep.e2e.node.NodeAssertions.assertThat;

import io.sandsweep.e2e.api.Json;
import io.sandsweep.e2e.node.Cgroups;
import io.sandsweep.e2e.node.Needs;
import io.sandsweep.e2e.node.NodePath;
import io.sandsweep.e2e.node.Result;
import io.sandsweep.e2e.node.TestNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** What an earlier release has stored opens whole. The files are in {@code stored/v1}. */
class StoredFormatsTest {
  private static final String REMOVED = "11111111-0000-4000-8000-000000000001";
  private static final String RETAINED = "22222222-0000-4000-8000-000000000002";
  private static final String STATIC = "33333333-0000-4000-8000-000000000003";
  private static final String KEPT = "44444444-0000-4000-8000-000000000004";
  private static final String DETACHED = "55555555-0000-4000-8000-000000000005";
  private static final String KILLED = "66666666-0000-4000-8000-000000000006";
  private static final String STORED = "e2e/src/test/resources/stored/v1/";
  private static final String RECORDED_ON = "2026-12-31";
  private static final Instant RETAINED_FROM = Instant.parse("2026-12-25T19:19:25Z");

  @Test
  void historyPrintsEveryFieldOfEveryEntry(TestNode node) {
    install(node, "state", node.stateDir());
    List<JsonNode> stored =
        node.stateDir().resolve("journal.jsonl").read().lines().skip(1).map(Json::parse).toList();

    List<JsonNode> printed = node.json("history").items("entries");

    assertThat(printed).hasSize(18).isEqualTo(stored);
    assertThat(printed.stream().map(entry -> text(entry, "/step")).distinct())
        .containsExactly(
            "keep_logs",
            "keep",
            "isolate",
            "unmount",
            "remove_cgroup",
            "quarantine",
            "remove_directory",
            "lazy",
            "kill");
    String volData = directory(node, REMOVED) + "/volumes/kubernetes.io~csi/old/vol_data.json";
    JsonNode copy = Json.parse(printed.get(12).path("files").path(volData).asString());
    assertThat(text(copy, "/volumeHandle")).isEqualTo("vol-old-11111111");
  }

  @Test
  void newEntriesFollowTheOldOnes(TestNode node) {
    install(node, "state", node.stateDir());
    List<JsonNode> old = node.json("history").items("entries");

    assertThat(node.cli("keep", "--undo", KEPT)).isDone();

    List<JsonNode> all = node.json("history").items("entries");
    assertThat(all).hasSize(19).startsWith(old.toArray(JsonNode[]::new));
    assertThat(text(all.get(18), "/id")).isEqualTo(KEPT);
  }

  @Test
  void quarantineListsAndExportsBothEntries(TestNode node) {
    install(node, "quarantine", node.kubeletRoot().resolve("sandsweep-quarantine"));

    assertThat(node.json("quarantine", "list").items("entries"))
        .containsExactlyElementsOf(
            Json.parse(
                """
                [{"entry": "20261225-191925-11111111", "time": "2026-12-25T19:19:25.404707002Z",
                  "id": "%1$s", "name": "shop/db-0", "volume": "old", "bytes": 14,
                  "driver": "disk.csi.example.com", "handle": "vol-old-11111111",
                  "origin": "%2$s/volumes/kubernetes.io~csi/old/mount"},
                 {"entry": "20261225-191926-11111111", "time": "2026-12-25T19:19:26.949218731Z",
                  "id": "%1$s", "name": "shop/db-0", "volume": "", "bytes": 20,
                  "driver": "", "handle": "", "origin": "%2$s/notes.txt"}]
                """
                    .formatted(REMOVED, directory(node, REMOVED))));
    assertThat(export(node, "20261225-191925-11111111").resolve("wal/0001.log"))
        .hasContent("the only copy\n");
    assertThat(export(node, "20261225-191926-11111111").resolve("notes.txt"))
        .hasContent("left by an operator\n");
  }

  @Test
  void keptLogsAreListedAndPrinted(TestNode node) {
    install(node, "logs", node.podLogs().parent().resolve("sandsweep-logs"));

    assertThat(node.json("logs").items("entries"))
        .containsExactly(
            Json.parse(
                """
                {"id": "%s", "name": "shop/db-0", "deleted": "2026-12-25T19:19:22.268970167Z",
                 "bytes": 26, "streams": ["app/0", "app/1"]}
                """
                    .formatted(REMOVED)));
    assertThat(node.cli("logs", "shop/db-0", "--stream=app/0").out())
        .isEqualTo("started\ncrashed\n");
    assertThat(node.cli("logs", "shop/db-0", "--stream=app/1").out()).isEqualTo("restarted\n");
  }

  @Test
  void retentionRunsFromTheStoredTime(TestNode node) {
    long seconds = Duration.between(RETAINED_FROM, Instant.now()).toSeconds();
    Needs.that(seconds > 120, "a clock that is later than " + RETAINED_FROM);
    install(node, "state", node.stateDir());
    NodePath retained = layOut(node, RETAINED);
    var justGone = node.gonePod();

    Result early = node.scan("--retention=" + (seconds + 90) + "s");
    assertThat(text(sandbox(early, RETAINED), "/name")).isEqualTo("shop/web-0");
    assertThat(text(sandbox(early, RETAINED), "/due")).isEqualTo("false");
    assertThat(node.clean("--retention=" + (seconds - 1) + "s")).isDone();

    assertThat(retained).doesNotExist();
    assertThat(justGone.etcHosts()).exists();
  }

  @Test
  void staticPodAndKeptPodAreStillLeftAlone(TestNode node) {
    install(node, "state", node.stateDir());
    NodePath mirrorless = layOut(node, STATIC);
    NodePath kept = layOut(node, KEPT);

    Result result = node.clean();

    assertThat(result).changedNothing();
    assertThat(text(sandbox(result, STATIC), "/name")).isEqualTo("kube-system/etcd-node-1");
    assertThat(text(sandbox(result, STATIC), "/standing")).isEqualTo("unknown");
    assertThat(text(sandbox(result, KEPT), "/reason")).contains("2026-12-25T19:19:24Z");
    assertThat(node.cli("keep", "--undo", KEPT)).isDone();
    node.clean();
    assertThat(kept).doesNotExist();
    assertThat(mirrorless).exists();
  }

  /** The kernel chooses the boot id, the device and the mount id, so the test puts in its own. */
  @Test
  void detachedMountIsReportedWhileItIsHeld(TestNode node) throws IOException {
    install(node, "state", node.stateDir());
    NodePath mount = layOut(node, DETACHED).resolve("volumes/kubernetes.io~csi/data/mount");
    var holder = node.process("filebeat").open(mount.mountTmpfs("1m").resolve("file").write(""));
    String[] row =
        node.host().mountTable().stream()
            .filter(line -> line.contains(DETACHED))
            .findFirst()
            .orElseThrow()
            .split(" ", 4);
    node.host().exec("umount", "--lazy", mount);
    String bootId = Files.readString(Path.of("/proc/sys/kernel/random/boot_id")).strip();
    NodePath file = node.stateDir().resolve("detached.jsonl");
    file.write(
        file.read()
            .replace("00000000-0000-0000-0000-000000000000", bootId)
            .replace("[108]", "[" + row[0] + "]")
            .replace("0:47", row[2]));

    Result scan = node.scan();

    assertThat(scan).isStuck().names(holder, "file");
    assertThat(text(sandbox(scan, DETACHED), "/status")).contains(mount.toString());
    assertThat(text(sandbox(scan, DETACHED), "/statusType")).isEqualTo("DetachedInUse");
  }

  @Test
  void cgroupThatAKillLeftFrozenIsThawed(TestNode node) {
    NodePath freezer = node.cgroupRoot().resolve("freezer");
    Needs.that(
        node.useCgroups(Cgroups.Layout.V1, Cgroups.Driver.CGROUPFS).hierarchies().contains(freezer),
        "a cgroup v1 freezer");
    install(node, "state", node.stateDir());
    NodePath state = freezer.resolve("kubepods/burstable/pod" + KILLED + "/freezer.state");
    state.write("FROZEN");

    node.clean("--grace=1h", "--timeout=1s");

    assertThat(state).hasContent("THAWED\n");
  }

  /** Entries are dropped 30 days after they end, so the test moves them to yesterday. */
  @Test
  void planAndHoldersPrintWhatTheirWriterDidAndAControllerKeepsItAll(TestNode node)
      throws IOException {
    String yesterday = LocalDate.now(ZoneOffset.UTC).minusDays(1).toString();
    install(node, "records", node.stateDir());
    List<NodePath> files =
        Stream.of("planned.jsonl", "holders.jsonl").map(node.stateDir()::resolve).toList();
    files.forEach(file -> file.write(file.read().replace(RECORDED_ON, yesterday)));
    JsonNode plan = printed(node, "plan", yesterday);
    JsonNode holders = printed(node, "holders", yesterday);

    assertHasValuesOf(plan, node.json("plan"), "/recordedSince", "/totals", "/steps");
    assertHasValuesOf(holders, node.json("holders"), "/recordedSince", "/holders");

    node.run("--mode=observe", "--resync=1s").awaitPass().stop();
    files.forEach(file -> node.host().exec("rm", file));

    // The pods are not on this node, so the steps that had not come due are no longer planned.
    Result kept = node.json("plan");
    assertThat(kept.column("steps", "step")).containsExactly("quarantine", "unmount");
    assertThat(kept.items("steps").get(1)).isEqualTo(plan.at("/steps/3"));
    assertHasValuesOf(plan, kept, "/recordedSince", "/steps/0/bytes");
    assertHasValuesOf(holders, node.json("holders"), "/recordedSince", "/holders");
  }

  private static JsonNode printed(TestNode node, String command, String day) throws IOException {
    Path file = TestNode.repository().resolve(STORED + "records-printed/" + command + ".json");
    return Json.parse(
        Files.readString(file)
            .replace(RECORDED_ON, day)
            .replace("/scratch/", node.host().tree() + "/")
            .replace("\"node-2\"", "\"" + node.name() + "\""));
  }

  private static void assertHasValuesOf(JsonNode expected, Result actual, String... pointers) {
    for (String pointer : pointers) {
      assertThat(actual.json().at(pointer)).as(pointer).isEqualTo(expected.requiredAt(pointer));
    }
  }

  /** Git keeps no modes, and sandsweep refuses a directory that others can enter. */
  private static void install(TestNode node, String fixture, NodePath target) {
    node.host()
        .sh(
            """
            cp -r "$1" "$2"
            chmod -R go= "$2"
            find "$2" -name '*.jsonl' -exec sed -i "s|/scratch/|$3/|g" {} +
            """,
            TestNode.repository().resolve(STORED + fixture),
            target,
            node.host().tree());
  }

  private static NodePath export(TestNode node, String entry) {
    var command = node.start("quarantine", "export", entry);
    assertThat(command.await()).isDone();
    NodePath target = node.path("exported/" + entry).mkdirs();
    node.host().exec("tar", "-xf", command.outFile(), "-C", target);
    return target;
  }

  private static NodePath directory(TestNode node, String id) {
    return node.kubeletRoot().resolve("pods/" + id);
  }

  private static NodePath layOut(TestNode node, String id) {
    return directory(node, id).resolve("etc-hosts").write("127.0.0.1 localhost\n").parent();
  }

  private static JsonNode sandbox(Result result, String id) {
    return result.items("sandboxes").stream()
        .filter(sandbox -> text(sandbox, "/id").equals(id))
        .findFirst()
        .orElseThrow(() -> new AssertionError(id + " is not in " + result));
  }
}
