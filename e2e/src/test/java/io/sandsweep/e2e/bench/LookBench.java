package io.sandsweep.e2e.bench;

import static org.assertj.core.api.Assertions.assertThat;

import io.sandsweep.e2e.node.Controller;
import io.sandsweep.e2e.node.NodePath;
import io.sandsweep.e2e.node.Result;
import io.sandsweep.e2e.node.TestNode;
import io.sandsweep.linux.mount.MountInfo;
import io.sandsweep.linux.mount.MountTable;
import io.sandsweep.linux.sys.Fd;
import io.sandsweep.model.text.LogText;
import io.sandsweep.util.HostPath;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/** The two costs of looking: the search for holders, and the mount table. */
final class LookBench {
  private static final Path MEMORY = Path.of("/proc/meminfo");

  private LookBench() {}

  static void holders(Site site) throws Exception {
    TestNode node = site.node;
    site.gatherACrowd();
    // A filesystem of its own, since lsof finds holders by device.
    NodePath mount = node.path("held").mountTmpfs("1m");
    var holder = node.process("filebeat").open(mount.resolve("log").write("x"));
    var lsof = new Samples("lsof");
    var why = new Samples("sandsweep why");
    for (int run = 0; run < Bench.RUNS; run++) {
      double before = Bench.mebibytes(MEMORY, "SReclaimable");
      long start = System.nanoTime();
      Result found = Bench.expect(1, node.start("why", mount));
      why.addSince(start);
      assertThat(found.out()).contains(holder.pid() + " ");
      if (run == 0) {
        System.out.printf(
            "  the first search adds %.0f MiB of reclaimable slab to the machine's%n",
            Bench.mebibytes(MEMORY, "SReclaimable") - before);
      }
      lsof.time(() -> Bench.expect(0, node.host().start(Map.of(), "lsof", "-nPw", mount)));
    }
    var search = new Samples("a running controller's search");
    Controller controller = node.run("--retention=1h");
    for (int run = 0; run < Bench.RUNS; run++) {
      var pod = node.startingPod().csi("data", node.volumeWithCanaries());
      var shipper = node.openFileIn(pod.mount("data"));
      pod.forceDelete();
      Instant refused = Bench.awaitLine(controller, pod.id(), "EBUSY");
      Instant named = Bench.awaitLine(controller, pod.id(), LogText.heldBy());
      search.add((double) Duration.between(refused, named).toMillis());
      shipper.exit();
      Bench.awaitLine(controller, pod.id(), " 1h.");
    }
    controller.stop();
    lsof.print();
    why.print(lsof);
    search.print(lsof);
  }

  /** Ten times 30,000 is past {@code fs.mount-max}, so this one measures a tenth as well. */
  static void table(TestNode node, Inside inside) throws Exception {
    // Binds of a shared mount would all be peers, and take quadratic time to make.
    Path source = node.path("source").mountTmpfs("1m").path();
    node.host().exec("mount", "--make-private", source);
    HostPath table = HostPath.of(inside.mountTable().toString());
    int made = 0;
    for (int size : List.of(3000, 30_000)) {
      int missing = size - made;
      made = size;
      inside.run(
          () -> {
            for (int i = 0; i < missing; i++) {
              Inside.bind(source, source.resolve("kubelet/pods/" + UUID.randomUUID() + "/mount"));
            }
          });
      var peer = new Samples("findmnt -l");
      var model = new Samples(size + " mounts into the model");
      for (int run = -3; run < Bench.RUNS; run++) {
        long start = System.nanoTime();
        var read = new MountTable(MountInfo.parse(Fd.readFile(table, Integer.MAX_VALUE)));
        if (run >= 0) {
          model.addSince(start);
          peer.time(() -> Bench.expect(0, node.host().start(Map.of(), "findmnt", "-l")));
        }
        assertThat(read.mounts()).hasSizeGreaterThan(size);
      }
      peer.print();
      model.print(peer);
    }
  }
}
