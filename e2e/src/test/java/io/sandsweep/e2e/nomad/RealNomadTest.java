package io.sandsweep.e2e.nomad;

import static io.sandsweep.e2e.node.NodeAssertions.assertThat;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.sandsweep.e2e.api.Json;
import io.sandsweep.e2e.node.NodePath;
import io.sandsweep.e2e.node.TestNode;
import io.sandsweep.e2e.node.Wait;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

class RealNomadTest {
  private static final Path SHIPPED = TestNode.repository().resolve("deploy/nomad");
  private static final String SERVICE =
      """
      job "web" {
        namespace = "shop"
        update {
          max_parallel = 0
        }
        group "app" {
          task "main" {
            driver = "raw_exec"
            config {
              command = "/bin/sh"
              args = ["-c", "trap 'echo goodbye; exit' INT TERM; echo hello; sleep 300 & wait"]
            }
          }
          task "cleanup" {
            driver = "raw_exec"
            lifecycle {
              hook = "poststop"
            }
            config {
              command = "/bin/echo"
              args = ["cleaned up"]
            }
          }
        }
      }
      """;

  private static final String CRASH =
      """
      job "crash-NUMBER" {
        type = "batch"
        group "app" {
          restart {
            attempts = 0
            mode     = "fail"
          }
          reschedule {
            attempts  = 0
            unlimited = false
          }
          task "main" {
            driver = "raw_exec"
            config {
              command = "/bin/sh"
              args = ["-c", "echo fatal NUMBER >&2; exit 1"]
            }
            resources {
              cpu    = 20
              memory = 32
            }
          }
        }
      }
      """;

  @Test
  void shippedJobKeepsEveryLogOnANearlyFullDiskAndOnlyTheOrphanGoes(TestNode node)
      throws IOException {
    var directories = new NomadDirectories(node);
    RealNomad nomad = new RealNomad(node, directories, agentConfig()).start().bootstrapAcls();
    nomad.run("namespace", "apply", "shop");
    nomad.run("acl", "policy", "apply", "sandsweep", shipped(node, "policy.hcl"));
    nomad.run("acl", "role", "create", "-name=sweeper", "-policy=sandsweep");
    String token = nomad.token("-role-name=sweeper");
    node.variable("NOMAD_TOKEN", token).variable("NOMAD_TLS_SERVER_NAME", "server.global.nomad");
    NodePath controllerLog = runTheShippedJob(node, nomad, directories);
    // From here on, the commands have only what a shell on the client has.
    node.option("orchestrator", null).option("nomad-data-dir", null);

    nomad.run("job", "run", "-detach", node.path("web.hcl").write(SERVICE));
    String web = awaitRunning(nomad, "/v1/job/web/allocations?namespace=shop");
    assertThat(
            nomad.sh(
                "stat -f -c %T \"$1\"; mountpoint -q \"$1\"",
                directories.of(web).resolve("main/secrets")))
        .isEqualTo("tmpfs\n");
    String orphan = directories.plantAs(nomad);
    Wait.eventually(() -> assertThat(directories.of(orphan)).doesNotExist());
    assertThat(directories.of(web).resolve("alloc/logs/main.stdout.0")).hasContent("hello\n");

    // Past 80%, Nomad collects each allocation as soon as it ends.
    nomad.sh("fallocate -l 53M \"$1/filler\"", directories.data());
    nomad.run("job", "stop", "-detach", "-namespace=shop", "web");
    nomad.sh(
        """
        for n in $(seq 0 9); do sed "s/NUMBER/$n/" "$1" | "$NOMAD" job run -detach - & done; wait
        """,
        node.path("crash.hcl").write(CRASH));
    var crashed = new TreeMap<String, String>();
    Wait.eventually(
        () -> {
          for (JsonNode each : nomad.get("/v1/allocations")) {
            if (Json.text(each, "/ClientStatus").equals("failed")) {
              crashed.put(Json.text(each, "/JobID").replace("crash-", ""), Json.text(each, "/ID"));
            }
          }
          assertThat(crashed).hasSize(10);
        });
    Wait.eventually(() -> assertThat(directories.data().resolve("alloc").list()).hasSize(1));

    NodePath kept = directories.data().resolve("sandsweep-logs");
    crashed.forEach(
        (number, id) ->
            assertThat(nomad.sh("cat \"$1\"/[0-9]*", kept.resolve(id)))
                .isEqualTo("fatal " + number + "\n"));
    assertThat(node.json("logs").column("entries", "id")).containsAll(crashed.values());
    assertThat(node.cli("logs", "shop/web.app[0]").out())
        .contains("main.stdout <==\nhello\ngoodbye\n", "cleanup.stdout <==\ncleaned up\n");

    String narrow = Files.readString(SHIPPED.resolve("policy.hcl")).replace("*", "default");
    nomad.run("acl", "policy", "apply", "narrow", node.path("narrow.hcl").write(narrow));
    node.variable("NOMAD_TOKEN", nomad.token("-policy=narrow"));
    assertThat(node.scan()).cannotKnow("lacks read-job");
    node.variable("NOMAD_TOKEN", token).variable("NOMAD_TLS_SERVER_NAME", "client.other.nomad");
    assertThat(node.scan()).cannotKnow("not for client.other.nomad");
    assertThat(controllerLog.read()).doesNotContain(token, "LogsNotKept", "DataAtRisk", "DataLost");
  }

  @Test
  void withoutAclsItNeedsNoTokenAndItsStateMayBeElsewhere(TestNode node) throws IOException {
    var directories = new NomadDirectories(node);
    String config = agentConfig().replace("acl {\n  enabled = true", "acl {\n  enabled = false");
    config = config.replace("client {", "client {\n  state_dir = \"HOME/state\"");
    node.option("nomad-state-dir", directories.data().parent().resolve("state"));
    RealNomad nomad = new RealNomad(node, directories, config).start().awaitReady();
    String orphan = directories.plantAs(nomad);

    assertThat(node.clean()).isDone();
    assertThat(directories.of(orphan)).doesNotExist();
  }

  /** The file is unchanged: the job's variable gives it the scratch roots. Returns its log. */
  private static NodePath runTheShippedJob(
      TestNode node, RealNomad nomad, NomadDirectories directories) throws IOException {
    var put = new ArrayList<Object>(List.of("var", "put", "nomad/jobs/sandsweep"));
    node.variables()
        .forEach(
            (name, value) -> {
              if (name.matches(
                  "NOMAD_.*|SANDSWEEP_(STATE_DIR|CGROUP_ROOT|NOMAD_NETNS_DIR|GRACE|RETENTION)")) {
                put.add(name + "=" + value);
              }
            });
    // The hour between passes leaves it to the blocking queries and the kernel to say when to look.
    put.add("SANDSWEEP_RESYNC=1h");
    nomad.run(put.toArray());
    nomad.run(
        "job",
        "run",
        "-detach",
        "-var=mode=clean",
        "-var=data_dir=" + directories.data(),
        shipped(node, "sandsweep.nomad.hcl"));
    String id = awaitRunning(nomad, "/v1/job/sandsweep/allocations");
    NodePath log = directories.of(id).resolve("alloc/logs/sandsweep.stderr.0");
    Wait.eventually(() -> assertThat(log.read()).contains("127.0.0.1:9847", "is watching nomad"));
    return log;
  }

  /** A copy that the agent's user can reach. */
  private static NodePath shipped(TestNode node, String name) throws IOException {
    return node.path(name).write(Files.readString(SHIPPED.resolve(name)));
  }

  /** Returns the id of the list's one allocation. */
  private static String awaitRunning(RealNomad nomad, String list) {
    var id = new AtomicReference<String>();
    Wait.eventually(
        () -> {
          JsonNode allocations = nomad.get(list);
          if (Json.text(allocations, "/0/ClientStatus").equals("failed")) {
            throw new IllegalStateException(allocations.findValues("DisplayMessage").toString());
          }
          assertThat(Json.text(allocations, "/0/ClientStatus")).isEqualTo("running");
          id.set(Json.text(allocations, "/0/ID"));
        });
    return id.get();
  }

  private static String agentConfig() throws IOException {
    try (var in = RealNomadTest.class.getResourceAsStream("agent.hcl")) {
      return new String(in.readAllBytes(), UTF_8);
    }
  }
}
