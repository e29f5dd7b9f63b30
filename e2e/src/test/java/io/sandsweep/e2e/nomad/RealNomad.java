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
 * A real agent with ACLs and mutual TLS, which ends with its node. It is root only of a user
 * namespace, sees no cgroups, and has only loopback. Its data directory is a small disk of its own.
 * The launcher, at {@code /opt/sandsweep}, and Nomad's command line join its namespaces.
 */
final class RealNomad {
  /** The user that is root in the namespace. */
  private static final int FIRST_ID = 100_000;

  private final TestNode node;
  private final NodePath home;
  private final NodePath program;
  private final List<String> enter;
  private final Map<String, String> variables = new HashMap<>();

  RealNomad(TestNode node, NomadDirectories directories, String config) throws IOException {
    Path installed = TestNode.repository().resolve(".tools/bin/nomad");
    Needs.that(Files.isExecutable(installed), "nomad, which `make tools` installs");
    Needs.root("to map a range of users into a namespace");
    List.of("ip", "setpriv", "fallocate").forEach(Needs::program);
    this.node = node;
    home = directories.data().parent();
    directories.data().mountTmpfs("64m").resolve("alloc").mkdirs();
    // Bound into the tree, since that user may not be able to reach the checkout.
    program = bind(installed, "bin/nomad");
    bind(TestNode.builtLauncher().getParent().getParent(), "opt/sandsweep");
    NodePath jdk = bind(Path.of(System.getProperty("java.home")), "jdk");
    node.host()
        .sh(
            "chmod 755 \"$1\"; chown -R \"$2:$2\" \"$3\" \"$4\"",
            node.host().tree(),
            FIRST_ID,
            home,
            node.stateDir().mkdirs());
    enter =
        List.of("nsenter", "--target=" + makeNamespaces(), "--user", "--mount", "--pid", "--net");
    assertThat(inside("ip", "-o", "link").await().out().lines())
        .singleElement()
        .asString()
        .contains("lo:");

    NodePath launcher = node.path("bin/sandsweep");
    launcher.write(
        "#!/bin/sh\nexec %s /opt/sandsweep/bin/sandsweep \"$@\"\n"
            .formatted(String.join(" ", enter)));
    node.host().exec("chmod", "755", launcher);
    node.useLauncher(launcher.path());
    variables.put("JAVA_HOME", jdk.toString());
    home.resolve("agent.hcl").write(config.replace("HOME", home.toString()));
    variables.put("NOMAD_ADDR", "https://127.0.0.1:4646");
    variables.put("NOMAD_CACERT", home + "/nomad-agent-ca.pem");
    variables.put("NOMAD_CLIENT_CERT", home + "/global-cli-nomad.pem");
    variables.put("NOMAD_CLIENT_KEY", home + "/global-cli-nomad-key.pem");
    variables.forEach(node::variable);
    variables.put("TMPDIR", home + "/tmp");
    variables.put("HOME", home.toString());
    sh(
        """
        ip link set lo up; cd "$1"; mkdir tmp
        "$NOMAD" tls ca create; "$NOMAD" tls cert create -server; "$NOMAD" tls cert create -cli
        """,
        home);
  }

  private NodePath bind(Path source, String name) throws IOException {
    return node.path(name).bind(node.host().path(source.toRealPath().toString()));
  }

  /** Returns the pid, on the node, of the first process in them. */
  private String makeNamespaces() {
    NodePath pid = home.resolve("pid");
    NodePath mapped = home.resolve("mapped");
    NodePath ready = home.resolve("ready");
    String script =
        """
        umount --recursive /sys/fs/cgroup
        mount --rbind "$1" /opt
        exec setpriv --reuid="$2" --regid="$2" --clear-groups --no-new-privs unshare --user --keep-caps sh -ec '
          echo $$ >"$1"
          for try in $(seq 600); do [ -e "$2" ] || sleep 0.1; done
          exec unshare --mount --propagation unchanged --net --pid --fork --mount-proc sh -ec "touch $3; sleep 3600 & wait"
        ' sh "$3" "$4" "$5"
        """;
    Command keeper =
        node.host()
            .start(
                Map.of(),
                "unshare",
                "--mount",
                "--propagation=slave",
                "sh",
                "-ec",
                script,
                "sh",
                node.path("opt"),
                FIRST_ID,
                pid,
                mapped,
                ready);
    Wait.eventually(() -> assertThat(pid.exists() ? pid.read() : keeper.err()).matches("\\d+\n"));
    node.host()
        .sh(
            "for map in uid_map gid_map; do echo \"0 $1 65536\" >/proc/$2/$map; done; touch \"$3\"",
            FIRST_ID,
            pid.read().strip(),
            mapped);
    Wait.eventually(() -> assertThat(ready).as(keeper.err()).exists());
    return node.host().sh("cat /proc/$1/task/$1/children", pid.read().strip()).strip();
  }

  /** Returns once its node is registered, which is a moment before it is ready. */
  RealNomad start() {
    Command agent =
        inside(
            "env",
            "--ignore-environment",
            "PATH=" + System.getenv("PATH"),
            "JAVA_HOME=" + variables.get("JAVA_HOME"),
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
        inside(Stream.concat(Stream.of(program), Arrays.stream(arguments)).toArray()).await();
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

  /**
   * Runs a script that must succeed in the agent's namespaces, where $NOMAD is its command line.
   */
  String sh(String script, Object... arguments) {
    Stream<Object> shell = Stream.of("env", "NOMAD=" + program, "sh", "-ec", script, "sh");
    Result result = inside(Stream.concat(shell, Arrays.stream(arguments)).toArray()).await();
    assertThat(result).isDone();
    return result.out();
  }

  private Command inside(Object... command) {
    return node.host()
        .start(variables, Stream.concat(enter.stream(), Arrays.stream(command)).toArray());
  }
}
