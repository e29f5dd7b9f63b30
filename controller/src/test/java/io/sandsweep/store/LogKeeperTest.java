package io.sandsweep.store;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.sandsweep.linux.OnKernel;
import io.sandsweep.linux.Scratch;
import io.sandsweep.model.NodeCause.LogsNotKept.Obstacle;
import io.sandsweep.sandbox.Logs;
import io.sandsweep.util.HostPath;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;

@OnKernel
class LogKeeperTest {
  private static final Instant START = Instant.parse("2026-03-01T12:00:00Z");

  /** The files are {@code disk/base/<id>/logs/<stream>.<position>}. */
  private record PlainLogs(HostPath base, HostPath keptIn) implements Logs {
    @Override
    public Optional<Source> sourceAt(HostPath name) {
      return Optional.of(new Source(name.toString(), name.toString()));
    }

    @Override
    public boolean leadsToLogs(HostPath path) {
      return path.toString().equals("logs");
    }

    @Override
    public Optional<File> fileAt(HostPath path) {
      String[] parts = path.name().toString().split("\\.", -1);
      return parts.length == 2
          ? Optional.of(new File(parts[0], Long.parseLong(parts[1])))
          : Optional.empty();
    }
  }

  /** A keeper with 8 MiB for an hour, on a disk of 64 MiB, and its clock. */
  private static final class Node {
    private final Scratch scratch;
    private LogKeeper keeper;
    private Instant now = START;

    Node(Scratch scratch) throws Exception {
      this.scratch = scratch;
      scratch.sh("mkdir disk; mount -t tmpfs -o size=64m tmpfs disk; mkdir disk/base");
      keeper = newKeeper();
    }

    private LogKeeper newKeeper() throws IOException {
      return new LogKeeper(
          new PlainLogs(scratch.hostPath("disk/base"), scratch.hostPath("disk/store")),
          new LogLimits(Duration.ofHours(1), 8 << 20, OptionalInt.empty()),
          Journal.open(scratch.open("state")),
          id -> Optional.empty());
    }

    /** Runs a script in the base, and then the keeper. No time passes. */
    Node sh(String script) throws Exception {
      scratch.sh("cd disk/base; " + script);
      return after(Duration.ZERO);
    }

    Node after(Duration time) {
      now = now.plus(time);
      for (int rounds = 0; keeper.round(now); rounds++) {
        assertThat(rounds).as("rounds without a pause").isLessThan(100);
      }
      return this;
    }

    Node aMomentLater() {
      return after(Duration.ofSeconds(2));
    }

    Node restart() throws IOException {
      keeper.close();
      keeper = newKeeper();
      return after(Duration.ZERO);
    }

    /** Each sandbox's streams, one after another. */
    Map<String, String> kept() throws IOException {
      var texts = new TreeMap<String, String>();
      try (KeptLogStore store = KeptLogStore.open(scratch.hostPath("disk/store")).orElseThrow()) {
        store.forEach(
            log -> {
              var out = new ByteArrayOutputStream();
              for (String stream : log.streams()) {
                store.copy(log, stream, out);
              }
              texts.put(log.id(), out.size() > 100 ? out.size() + " bytes" : out.toString(UTF_8));
            });
      }
      return texts;
    }

    List<Obstacle> obstacles() {
      return keeper.troubles().stream().map(trouble -> trouble.cause().obstacle()).toList();
    }
  }

  @Test
  void followsRotationThenDeletionThenTheClockAcrossARestart(Scratch scratch) throws Exception {
    var node =
        new Node(scratch).sh("mkdir -p .a/logs; cd .a/logs; printf a >out.8; printf c >out.10");
    assertThat(node.sh("printf b >.a/logs/out.9").kept()).isEqualTo(Map.of(".a", "abc"));

    node.sh("rm .a/logs/out.8").aMomentLater();
    assertThat(node.kept()).as("after a live sandbox's rotation").isEqualTo(Map.of(".a", "bc"));

    node.sh("rm .a/logs/out.9").sh("rm -r .a").restart().after(Duration.ofMinutes(59));
    assertThat(node.kept()).as("after a deletion in two steps").isEqualTo(Map.of(".a", "bc"));

    node.after(Duration.ofMinutes(1));
    assertThat(scratch.sh("ls -A disk/store")).isEmpty();
    var steps = new ArrayList<String>();
    Journal.read(scratch.open("state"), entry -> steps.add(entry.step()));
    assertThat(steps).containsExactly("keep_logs", "drop_logs");
  }

  @Test
  void kernelAnnouncesEachDirectoryAndFileWhileTheClockStandsStill(Scratch scratch)
      throws Exception {
    var node = new Node(scratch).after(Duration.ZERO);

    node.sh("mkdir a").sh("mkdir a/logs").sh("printf fatal >a/logs/err.0").sh("rm -r a");

    assertThat(node.kept()).isEqualTo(Map.of("a", "fatal"));
  }

  @Test
  void logsBeneathABindOfThemselvesAreKeptAndAnotherMountIsReported(Scratch scratch)
      throws Exception {
    var node = new Node(scratch).sh("mkdir -p a/logs b/logs; mount --bind a/logs a/logs");
    node.sh("printf own >a/logs/out.0; umount a/logs; mount --bind a/logs a/logs");
    assertThat(node.obstacles()).isEmpty();

    node.sh("mount -t tmpfs tmpfs b/logs; printf other >b/logs/out.0").aMomentLater();
    assertThat(node.kept()).isEqualTo(Map.of("a", "own"));
    assertThat(node.obstacles()).containsExactly(Obstacle.OTHER_MOUNT);

    assertThat(node.sh("umount b/logs").aMomentLater().obstacles()).isEmpty();
  }

  @Test
  void onlyDeletedBlocksCountAndALargeSandboxPushesOutNoOther(Scratch scratch) throws Exception {
    var node = new Node(scratch);
    node.sh("mkdir -p crashed/logs holes/logs noisy/logs; printf fatal >crashed/logs/err.0");
    node.sh("truncate -s 20M holes/logs/out.0");
    node.sh(
        "for n in 0 1 2; do fallocate -l 3M noisy/logs/out.$n; done; printf end >noisy/logs/err.0");
    node.sh("rm -r crashed holes").aMomentLater();
    assertThat(node.kept()).containsEntry("noisy", "9437187 bytes");

    node.sh("rm -r noisy").aMomentLater();

    assertThat(node.kept())
        .isEqualTo(Map.of("crashed", "fatal", "holes", "20971520 bytes", "noisy", "6291459 bytes"));
  }

  @Test
  void fullDiskGetsItsRoomBackAndKeepsACrashLog(Scratch scratch) throws Exception {
    var node = new Node(scratch).sh("mkdir -p crashed/logs large/logs");
    node.sh("printf fatal >crashed/logs/err.0; fallocate -l 7M large/logs/out.0");

    node.sh("cat /dev/zero >../filler 2>/dev/null || true; rm -r crashed large").aMomentLater();

    assertThat(node.kept()).isEqualTo(Map.of("crashed", "fatal"));
    assertThat(node.aMomentLater().obstacles()).isEmpty();
  }

  @Test
  void deletedFileThatItsWriterStillFillsIsCounted(Scratch scratch) throws Exception {
    var node = new Node(scratch).sh("mkdir -p a/logs; touch a/logs/out.0").sh("rm -r a");
    assertThat(node.aMomentLater().kept()).containsKey("a");

    node.sh("fallocate -l 9M ../store/a/[0-9]*").after(Duration.ofSeconds(10));

    assertThat(node.kept()).isEmpty();
  }

  @Test
  void tooManyFilesInOneSandboxAreReportedAndCostTheOthersNothing(Scratch scratch)
      throws Exception {
    var node = new Node(scratch);
    node.sh(
        "mkdir -p a/logs b/logs; printf kept >b/logs/out.0; seq -f a/logs/out.%g 2100 | xargs touch");

    assertThat(node.kept()).containsEntry("b", "kept");
    assertThat(scratch.sh("ls disk/store/a").lines()).hasSize(LogSearch.MAX_FILES + 1);
    assertThat(node.obstacles()).containsExactly(Obstacle.TOO_MANY);
  }

  @Test
  void linksWithADamagedRecordOrNoneAreReadAndExpire(Scratch scratch) throws Exception {
    var node = new Node(scratch);
    node.sh("mkdir -p a/logs b/logs; printf torn >a/logs/out.0; printf none >b/logs/out.0");
    scratch.sh("cd disk; rm -r base/* store/b/record.jsonl; mkdir store/empty");
    scratch.sh("truncate -s -5 disk/store/a/record.jsonl");
    assertThat(node.kept()).isEqualTo(Map.of("a", "torn", "b", "none"));

    node.restart().after(Duration.ofHours(1));

    assertThat(scratch.sh("ls -A disk/store")).isEmpty();
  }

  @Test
  void storeThatOthersCanEnterIsRefusedAndSoIsAFifo(Scratch scratch) throws Exception {
    var node = new Node(scratch);
    node.sh("mkdir -m 755 ../store; mkdir -p a/logs; printf x >a/logs/out.0; mkfifo a/logs/out.1");
    assertThat(node.obstacles()).containsExactly(Obstacle.FAILED_CALL);
    assertThat(scratch.sh("ls -A disk/store")).isEmpty();

    assertThat(node.sh("chmod 700 ../store").kept()).isEqualTo(Map.of("a", "x"));
    assertThat(node.obstacles()).containsExactly(Obstacle.NOT_A_FILE);
  }
}
