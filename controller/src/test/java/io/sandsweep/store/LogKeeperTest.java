package io.sandsweep.store;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.sandsweep.linux.Scratch;
import io.sandsweep.linux.sys.Directory;
import io.sandsweep.sandbox.Logs;
import io.sandsweep.util.HostPath;
import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(Scratch.OwnNamespaces.class)
class LogKeeperTest {
  private static final Instant START = Instant.parse("2026-03-01T12:00:00Z");

  /** One sandbox, whose files are {@code logs/<stream>.<position>}. */
  private record FlatLogs(HostPath base, HostPath keptIn) implements Logs {
    @Override
    public List<Source> find(Directory directory) throws IOException {
      List<File> files =
          directory.list().stream()
              .map(Directory.Entry::name)
              .map(
                  name -> {
                    String[] parts = name.toString().split("\\.", -1);
                    return new File(name, parts[0], Long.parseLong(parts[1]));
                  })
              .toList();
      return List.of(new Source("..", "web", files));
    }
  }

  private static LogKeeper keeper(Scratch scratch) throws IOException {
    return new LogKeeper(
        new FlatLogs(scratch.hostPath("logs"), scratch.hostPath("store")),
        new LogLimits(Duration.ofHours(1), 100, OptionalInt.empty()),
        Journal.open(scratch.open("state")),
        id -> Optional.empty());
  }

  private static String kept(Scratch scratch) throws IOException {
    var out = new ByteArrayOutputStream();
    try (KeptLogStore store = KeptLogStore.open(scratch.hostPath("store")).orElseThrow()) {
      for (KeptLog log : store.list()) {
        store.copy(log, "out", out);
      }
    }
    return out.toString(UTF_8);
  }

  @Test
  void followsRotationThenDeletionThenTheClockAcrossARestart(Scratch scratch) throws Exception {
    scratch.sh("mkdir logs; printf a >logs/out.8; printf c >logs/out.10; mkfifo logs/out.11");
    LogKeeper keeper = keeper(scratch);
    keeper.round(START);
    scratch.sh("printf b >logs/out.9");
    keeper.round(START);
    assertThat(kept(scratch)).isEqualTo("abc");

    scratch.sh("rm logs/out.8");
    keeper.round(START);
    keeper.round(START);
    assertThat(kept(scratch)).as("what a live sandbox rotated away").isEqualTo("bc");

    scratch.sh("rm logs/out.9");
    keeper.round(START);
    scratch.sh("rm logs/*");
    keeper.round(START);
    keeper = keeper(scratch);
    keeper.round(START.plus(Duration.ofMinutes(59)));
    assertThat(kept(scratch)).as("what was deleted in two steps").isEqualTo("bc");

    keeper.round(START.plus(Duration.ofHours(1)));
    assertThat(scratch.sh("ls -A store")).isEmpty();
    var steps = new ArrayList<String>();
    Journal.read(scratch.open("state"), entry -> steps.add(entry.step()));
    assertThat(steps).containsExactly("keep_logs", "drop_logs");
  }

  @Test
  void onlyDeletedLogsCountAndAnOpenShelfIsRefused(Scratch scratch) throws Exception {
    scratch.write("logs/out.0", "x".repeat(101));
    scratch.sh("mkdir -m 755 store");
    LogKeeper keeper = keeper(scratch);
    keeper.round(START);
    assertThat(scratch.sh("ls -A store; chmod 700 store")).isEmpty();

    keeper.round(START);
    assertThat(kept(scratch)).hasSize(101);
    scratch.sh("rm logs/*");
    keeper.round(START);
    assertThat(kept(scratch)).isEmpty();
  }

  @Test
  void linksOutliveADamagedRecord(Scratch scratch) throws Exception {
    scratch.sh("mkdir logs; printf last-words >logs/out.0");
    keeper(scratch).round(START);
    scratch.sh("rm logs/out.0; truncate -s -5 store/*/record.jsonl");

    var out = new ByteArrayOutputStream();
    try (KeptLogStore store = KeptLogStore.open(scratch.hostPath("store")).orElseThrow()) {
      KeptLog log = store.list().get(0);
      store.copy(log, log.streams().get(0), out);
    }

    assertThat(out.toString(UTF_8)).isEqualTo("last-words");
  }
}
