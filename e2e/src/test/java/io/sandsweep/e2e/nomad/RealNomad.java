package io.sandsweep.e2e.nomad;

import static io.sandsweep.e2e.node.NodeAssertions.assertThat;

import io.sandsweep.e2e.api.Json;
import io.sandsweep.e2e.node.Command;
import io.sandsweep.e2e.node.Needs;
import io.sandsweep.e2e.node.NodePath;
import io.sandsweep.e2e.node.Result;
import io.sandsweep.e2e.node.TestNode;
import io.sandsweep.e2e.node.Wait;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/**
 * A real agent with ACLs and mutual TLS, which ends with its node. It runs as nobody, in a network
 * namespace that has only loopback; the launcher and Nomad's command line join that namespace.
 */
final class RealNomad {
  private static final String NOBODY = "65534";

  private final TestNode node;
  private final NodePath home;
  private final NodePath program;
  private final NodePath network;
  private final Map<String, String> variables = new HashMap<>();

  RealNomad(TestNode node, NomadDirectories directories, String config) throws IOException {
    Path installed = TestNode.repository().resolve(".tools/bin/nomad");
    Needs.that(Files.isExecutable(installed), "nomad, which `make tools` installs");
    Needs.root("to run Nomad as another user");
    List.of("ip", "setpriv").forEach(Needs::program);
    this.node = node;
    home = directories.data().parent();
    // Bound into the tree, since nobody may not be able to reach the checkout.
    program = node.path("bin/nomad").bind(node.host().path(installed.toRealPath().toString()));
    network = node.path("network").write("");
    node.host().exec("unshare", "--net=" + network, "ip", "link", "set", "lo", "up");
    assertThat(inNetwork("ip", "-o", "link").await().out().lines())
        .singleElement()
        .asString()
        .contains("lo:");

    NodePath launcher = node.path("bin/sandsweep");
    launcher.write(
        "#!/bin/sh\nexec nsenter --net='%s' '%s' \"$@\"\n"
            .formatted(network, TestNode.builtLauncher()));
    node.useLauncher(launcher.path());
    home.resolve("agent.hcl").write(config.replace("HOME", home.toString()));
    variables.put("NOMAD_ADDR", "https://127.0.0.1:4646");
    variables.put("NOMAD_CACERT", home + "/nomad-agent-ca.pem");
    variables.put("NOMAD_CLIENT_CERT", home + "/global-cli-nomad.pem");
    variables.put("NOMAD_CLIENT_KEY", home + "/global-cli-nomad-key.pem");
    variables.forEach(node::variable);
    variables.put("TMPDIR", home + "/tmp");
    String prepare =
        """
        cd "$1"; mkdir tmp
        "$2" tls ca create; "$2" tls cert create -server; "$2" tls cert create -cli
        chown -R "$3:$3" .; chmod 755 .. "$4"
        """;
    assertThat(inNetwork("sh", "-ec", prepare, "sh", home, program, NOBODY, launcher).await())
        .isDone();
  }

  /** Returns once its node is registered, which is a moment before it is ready. */
  RealNomad start() {
    Command agent =
        inNetwork(
            "setpriv",
            "--reuid=" + NOBODY,
            "--regid=" + NOBODY,
            "--clear-groups",
            "--no-new-privs",
            "env",
            "--ignore-environment",
            "PATH=" + System.getenv("PATH"),
            "HOME=" + home,
            "TMPDIR=" + home.resolve("tmp"),
            program,
            "agent",
            "-config=" + home.resolve("agent.hcl"));
    Wait.eventually(
        () -> {
          if (!agent.isAlive()) {
            throw new IllegalStateException("the agent has ended: " + agent.await());
          }
          assertThat(Files.readString(agent.outFile())).contains("node registration complete");
        });
    return this;
  }

  RealNomad awaitReady() {
    Wait.eventually(() -> assertThat(Json.text(get("/v1/nodes"), "/0/Status")).isEqualTo("ready"));
    return this;
  }

  RealNomad bootstrapAcls() {
    variables.put("NOMAD_TOKEN", Json.text(run("acl", "bootstrap", "-json").json(), "/SecretID"));
    return this;
  }

  /** Nomad's command line, with a management token. It must succeed. */
  Result run(Object... arguments) {
    Result result =
        inNetwork(Stream.concat(Stream.of(program), Arrays.stream(arguments)).toArray()).await();
    assertThat(result).isDone();
    return result;
  }

  JsonNode get(String path) {
    return run("operator", "api", path).json();
  }

  /** {@code link} is {@code -policy=} or {@code -role-name=} and a name. */
  String token(String link) {
    return Json.text(run("acl", "token", "create", "-json", link).json(), "/SecretID");
  }

  private Command inNetwork(Object... command) {
    Stream<Object> enter = Stream.of("nsenter", "--net=" + network);
    return node.host().start(variables, Stream.concat(enter, Arrays.stream(command)).toArray());
  }
}
