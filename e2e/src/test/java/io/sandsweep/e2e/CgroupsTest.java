package io.sandsweep.e2e;

import static io.sandsweep.e2e.node.NodeAssertions.assertThat;
import static io.sandsweep.e2e.node.Wait.eventually;
import static io.sandsweep.e2e.node.Wait.throughout;

import io.sandsweep.e2e.node.Cgroups.Driver;
import io.sandsweep.e2e.node.Cgroups.Layout;
import io.sandsweep.e2e.node.Command;
import io.sandsweep.e2e.node.Result;
import io.sandsweep.e2e.node.TestNode;
import io.sandsweep.e2e.node.Wait;
import java.io.IOException;
import java.time.Duration;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class CgroupsTest {
  @ParameterizedTest
  @CsvSource({
    "V2, SYSTEMD",
    "V2, CGROUPFS",
    "V1, SYSTEMD",
    "V1, CGROUPFS",
    "HYBRID, SYSTEMD",
    "HYBRID, CGROUPFS"
  })
  void onlyTheEmptyCgroupsOfDeadPodsGo(Layout layout, Driver driver, TestNode node) {
    node.useCgroups(layout, driver);
    var dead =
        Stream.of("guaranteed", "burstable", "besteffort")
            .map(qos -> node.gonePod().withCgroups(qos))
            .toList();
    var withoutDirectory = dead.get(0);
    node.host().exec("rm", "-r", withoutDirectory.directory());
    var starting = node.startingPod().withCgroups();
    var occupied = node.gonePod();
    // In one hierarchy only, which must be enough to protect the others.
    var task = node.process("postgres").inCgroup(occupied.containerCgroups().get(0));

    assertThat(node.clean()).isStuck().names(task);

    dead.forEach(pod -> assertThat(pod).isRemoved());
    starting.containerCgroups().forEach(cgroup -> assertThat(cgroup).exists());
    occupied.containerCgroups().forEach(cgroup -> assertThat(cgroup).exists());
  }

  /** MESOS-10107. */
  @ParameterizedTest
  @ValueSource(ints = {24, 5000})
  void cgroupGoesOnceItsLastTaskHasLeft(int millis, TestNode node) {
    var pod = node.gonePod();
    var task = node.process("postgres").in(pod);

    var clean = startCleanAndAwaitItsFirstLook(node);
    Wait.throughout(Duration.ofMillis(millis), () -> assertThat(clean.isAlive()).isTrue());
    task.exit();

    assertNoFailure(clean.await());
    assertThat(pod).isRemoved();
  }

  /** MESOS-10107. Version 1 hides a task that is outside the reader's pid namespace. */
  @Test
  void cgroupThatLooksEmptyButIsBusyIsRetried(TestNode node) throws IOException {
    node.useCgroups(Layout.V1, Driver.CGROUPFS);
    var pod = node.gonePod();
    var procs = pod.containerCgroups().get(0).resolve("cgroup.procs");
    Process invisible = new ProcessBuilder("cat").start();
    Command clean;
    try (var input = invisible.getOutputStream()) {
      procs.write(Long.toString(invisible.pid()));
      assertThat(node.host().exec("cat", procs)).isEmpty();

      clean = startCleanAndAwaitItsFirstLook(node);
      throughout(Duration.ofSeconds(2), () -> assertThat(clean.isAlive()).isTrue());
    }

    assertNoFailure(clean.await());
    assertThat(pod).isRemoved();
  }

  @Test
  void nestedClustersPodsAreNotThisNodes(TestNode node) {
    node.useCgroups(Layout.V2, Driver.CGROUPFS);
    var outer = node.runningPod();
    var inner = "kubepods/burstable/pod" + UUID.randomUUID();
    var nested = outer.containerCgroups().get(0).resolve(inner).mkdirs();

    assertThat(node.clean()).isDone().changedNothing();

    assertThat(nested).exists();
  }

  private static Command startCleanAndAwaitItsFirstLook(TestNode node) {
    var witness = node.gonePod();
    var clean = node.start("clean", "-o", "json");
    eventually(() -> assertThat(witness).isRemoved());
    return clean;
  }

  private static void assertNoFailure(Result result) {
    assertThat(result).isDone();
    assertThat(result.err()).doesNotContain("ERROR").doesNotContainIgnoringCase("failed");
  }
}
