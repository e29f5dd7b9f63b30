package io.sandsweep.e2e.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.UUID;

/** Somebody's only copy of some files. Their content is unique, so they are found if moved. */
public record Canaries(NodeFile directory, String content) {
  public static final int COUNT = 20;

  /** The one that a holder opens. */
  public static final String FIRST = "canary-1";

  public static Canaries plantIn(NodeFile directory) {
    var canaries = new Canaries(directory, UUID.randomUUID().toString());
    directory
        .node()
        .sh(
            "mkdir -p \"$1\"; for n in $(seq \"$2\"); do echo \"$3\" >\"$1/canary-$n\"; done",
            directory,
            COUNT,
            canaries.content);
    return canaries;
  }

  /** How many are neither where they were planted nor in the quarantine. */
  public int lost() {
    return COUNT - countIn(directory) - countIn(quarantine());
  }

  void assertIntact() {
    assertThat(countIn(directory)).as("canaries left in %s", directory).isEqualTo(COUNT);
  }

  void assertQuarantined() {
    assertThat(countIn(quarantine()))
        .as("canaries of %s in quarantine", directory)
        .isEqualTo(COUNT);
  }

  private NodeFile quarantine() {
    return directory.node().file("/var/lib/kubelet/sandsweep-quarantine");
  }

  private int countIn(NodeFile place) {
    return (int) place.node().run("grep", "-rlsF", content, place).out().lines().count();
  }
}
