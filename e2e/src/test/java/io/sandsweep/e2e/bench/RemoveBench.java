package io.sandsweep.e2e.bench;

import static org.assertj.core.api.Assertions.assertThat;

import io.sandsweep.e2e.node.Controller;
import io.sandsweep.e2e.node.NodePath;
import io.sandsweep.e2e.node.TestNode;
import io.sandsweep.e2e.node.Volume;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/**
 * Removal, beside {@code rm -rf}. Every run gets a tree of its own, synced before the clock starts.
 */
final class RemoveBench {
  private static final int FILES = 200_000 * Bench.SCALE;
  private static final int FILES_PER_DIRECTORY = 100;
  private static final int ORPHANS = 8549 * Bench.SCALE;
  private static final String SHELL_LOOP =
      """
      for pod in "$1"/*; do
        [ ! -e "$pod/volumes/kubernetes.io~csi/data/mount/$2" ] || umount "$pod/volumes/kubernetes.io~csi/data/mount"
        rm -rf "$pod"
      done
      """;

  private RemoveBench() {}

  static void files(TestNode node, Inside inside) throws Exception {
    scaleTheHeap(node);
    Bench.setMode(node, "observe");
    var controller = node.run();
    for (int pods : List.of(1, FILES / FILES_PER_DIRECTORY)) {
      var peer = new Samples("rm -rf");
      var running = new Samples("controller: " + FILES + " files in " + pods + " pods");
      var command = new Samples("sandsweep rm: the same");
      NodePath plain = node.path("plain");
      for (int run = 0; run < Bench.RUNS; run++) {
        plant(node, inside, () -> emptyDirs(plain.path(), pods));
        peer.time(() -> Bench.expect(0, node.host().start(Map.of(), "rm", "-rf", plain)));
        plant(node, inside, () -> emptyDirs(plain.path(), pods));
        command.time(() -> Bench.expect(0, node.start("rm", plain)));
        plant(node, inside, () -> emptyDirs(pods(node).path(), pods));
        switchOn(node, controller, running);
      }
      peer.print();
      running.print(peer);
      command.print(peer);
    }
  }

  static void orphans(TestNode node, Inside inside) throws Exception {
    scaleTheHeap(node);
    Path volume = node.volumeWithCanaries().directory().path();
    Samples.Work orphans = () -> orphans(pods(node).path(), volume);
    var peer = new Samples("shell loop");
    var floor = new Samples("one rm -rf, with no mount");
    var command = new Samples("sandsweep clean: " + ORPHANS + " orphans");
    var requests = new Samples("its API requests", "");
    var running = new Samples("controller: the same");
    var beside = new Samples("controller: the same, with a scan beside it");
    var memory = new Samples("its peak and the scan's, resident", "MiB");
    for (int run = 0; run < Bench.RUNS; run++) {
      if (Bench.SCALE == 1) {
        plant(node, inside, orphans);
        peer.time(
            () ->
                Bench.expect(
                    0,
                    node.host()
                        .start(Map.of(), "sh", "-ec", SHELL_LOOP, "loop", pods(node), Volume.LOG)));
      }
      plant(node, inside, () -> orphans(Files.createDirectory(node.path("plain").path()), null));
      floor.time(
          () -> Bench.expect(0, node.host().start(Map.of(), "rm", "-rf", node.path("plain"))));
      plant(node, inside, orphans);
      int before = node.api().requests().size();
      command.time(() -> Bench.expect(0, node.start("clean", "--timeout=10m")));
      requests.add(node.api().requests().size() - before);
      assertThat(pods(node).list()).isEmpty();
    }
    Bench.setMode(node, "observe");
    var controller = node.run();
    for (int run = 0; run < Bench.RUNS; run++) {
      plant(node, inside, orphans);
      switchOn(node, controller, running);

      plant(node, inside, orphans);
      NodePath peak = node.path("peak");
      var scan =
          node.host()
              .start(
                  node.variables(),
                  "time",
                  "-qf%M",
                  "-o",
                  peak,
                  TestNode.builtLauncher(),
                  "scan",
                  "-o",
                  "json");
      switchOn(node, controller, beside);
      assertThat(scan.await(Duration.ofMinutes(10)).exitCode()).isLessThan(2);
      memory.add(
          Bench.mebibytes(controller.command().process(), "VmHWM")
              + Long.parseLong(peak.read().strip()) / 1024.0);
    }
    peer.print();
    floor.print(peer);
    command.print(peer);
    requests.print();
    running.print(peer);
    beside.print(peer);
    memory.print();
  }

  /**
   * From the Node's label changing, through the fresh read and the journal, to an empty directory.
   */
  private static void switchOn(TestNode node, Controller controller, Samples samples)
      throws Exception {
    samples.time(
        () -> {
          Bench.setMode(node, "clean");
          Bench.spinUntil(Duration.ofMillis(10), () -> isEmpty(pods(node).view()));
        });
    Bench.setMode(node, "observe");
    controller.awaitMetric(1, "sandsweep_mode", "mode=observe");
  }

  /** The limit on sandboxes rises with the heap. */
  private static void scaleTheHeap(TestNode node) {
    if (Bench.SCALE > 1) {
      String given = node.variables().getOrDefault("SANDSWEEP_JAVA_OPTS", "");
      node.variable("SANDSWEEP_JAVA_OPTS", "-Xmx" + 128 * Bench.SCALE + "m " + given);
    }
  }

  private static boolean isEmpty(Path directory) {
    try (var entries = Files.newDirectoryStream(directory)) {
      return !entries.iterator().hasNext();
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }

  private static NodePath pods(TestNode node) {
    return node.kubeletRoot().resolve("pods");
  }

  private static void plant(TestNode node, Inside inside, Samples.Work tree) throws Exception {
    inside.run(tree);
    Bench.expect(0, node.host().start(Map.of(), "sync", "-f", node.kubeletRoot()));
  }

  private static void emptyDirs(Path parent, int pods) throws IOException {
    for (int pod = 0; pod < pods; pod++) {
      Path volume = parent.resolve(UUID.randomUUID() + "/volumes/kubernetes.io~empty-dir/cache");
      for (int directory = 0; directory < FILES / FILES_PER_DIRECTORY / pods; directory++) {
        Path made = Files.createDirectories(volume.resolve("d" + directory));
        for (int file = 0; file < FILES_PER_DIRECTORY; file++) {
          Files.createFile(made.resolve("f" + file));
        }
      }
    }
  }

  /** With no {@code volume}, the mount points stay bare. */
  private static void orphans(Path parent, Path volume) throws IOException {
    for (int i = 0; i < ORPHANS; i++) {
      Path pod = Files.createDirectory(parent.resolve(UUID.randomUUID().toString()));
      Files.createFile(pod.resolve("etc-hosts"));
      if (i % 10 == 0) {
        Path point = Files.createDirectories(pod.resolve("volumes/kubernetes.io~csi/data/mount"));
        if (volume != null) {
          Inside.bind(volume, point);
        }
      }
    }
  }
}
