package io.sandsweep.e2e;

import static io.sandsweep.e2e.node.NodeAssertions.assertThat;

import io.sandsweep.e2e.node.Host;
import io.sandsweep.e2e.node.Laptop;
import io.sandsweep.e2e.node.Needs;
import io.sandsweep.e2e.node.TestNode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs the script that {@code make demo} runs once it has built everything. */
class DemoTest {
  private static final List<String> NEEDED =
      List.of(
          "e2e/demo.sh",
          ".tools/bin/kubectl",
          "deploy/manifests",
          "e2e/target/lib",
          "e2e/target/test-classes",
          "controller/target/sandsweep");

  @TempDir private Path scratch;

  @BeforeEach
  void needsKubectl() {
    Needs.that(Laptop.hasKubectl(), "kubectl, which `make tools` installs");
  }

  @Test
  void tellsItsStoryAndLeavesNothingBehind() throws Exception {
    Host.start().close(); // Skips where there can be no private namespaces.

    assertStory(List.of(TestNode.repository().resolve("e2e/demo.sh").toString()));
  }

  @Test
  void needsNoRoot() throws Exception {
    Needs.root("to become another user");
    Needs.program("setpriv");
    var asNobody = List.of("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups");
    Needs.that(
        run(join(asNobody, List.of("unshare", "-Urm", "true"))) == 0,
        "unprivileged user namespaces");
    // The checkout may be in a home directory that nobody else can read.
    assertThat(run(join(List.of("cp", "-rL", "--parents", "-t", scratch.toString()), NEEDED)))
        .isZero();
    assertThat(run(List.of("chmod", "-R", "a+rX", scratch.toString()))).isZero();

    assertStory(join(asNobody, List.of(scratch.resolve("e2e/demo.sh").toString())));
  }

  private void assertStory(List<String> command) throws Exception {
    Path temporary = Files.createDirectory(scratch.resolve("tmp"));
    Files.setPosixFilePermissions(temporary, PosixFilePermissions.fromString("rwxrwxrwx"));

    int status = run(join(List.of("env", "TMPDIR=" + temporary), command));

    assertThat(Files.readString(scratch.resolve("output")))
        .containsSubsequence(
            "rm -rf --one-file-system",
            "0 of the volume's 4 files are left",
            "shop/report-28h4k is unmounted and removed",
            "Warning  UnmountStuck  Pod/db-0",
            "filebeat",
            "sandsweep_stuck_unmounts 1",
            "sandsweep_stuck_unmounts 0",
            "Normal  Unmounted  Pod/db-0",
            "shop/db-0 is removed: 4 of the volume's 4 files are left",
            "shop/web-0 was left alone",
            "$ kubectl sandsweep why -n shop db-1",
            "filebeat",
            "$ kill ",
            "$ kubectl sandsweep plan",
            "unmount",
            "On 1 node, clean would have taken");
    assertThat(status).isZero();
    assertThat(temporary).isEmptyDirectory();
  }

  private int run(List<String> command) throws Exception {
    var builder =
        new ProcessBuilder(command)
            .directory(TestNode.repository().toFile())
            .redirectErrorStream(true)
            .redirectOutput(scratch.resolve("output").toFile());
    builder.environment().put("JAVA_HOME", System.getProperty("java.home"));
    Process process = builder.start();
    try {
      assertThat(process.waitFor(2, TimeUnit.MINUTES)).as("%s ends", command).isTrue();
      return process.exitValue();
    } finally {
      process.destroyForcibly();
    }
  }

  private static List<String> join(List<String> first, List<String> second) {
    return Stream.concat(first.stream(), second.stream()).toList();
  }
}
