package io.sandsweep.store;

import static org.assertj.core.api.Assertions.assertThat;

import io.sandsweep.linux.OnKernel;
import io.sandsweep.linux.Scratch;
import io.sandsweep.linux.sys.Directory;
import io.sandsweep.model.JournalEntry;
import io.sandsweep.util.Json;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

@OnKernel
class JournalTest {

  @Test
  void keepsTheNewestEntriesInOrderWithinItsSize(Scratch scratch) throws Exception {
    Directory state = scratch.open("state");

    assertThat(new Journal(state, 1000).append(entries(0, 100)))
        .isEqualTo(new Journal.Written(100, null));

    List<JournalEntry> kept = read(state);
    assertThat(kept).hasSizeBetween(8, 20).isEqualTo(entries(100 - kept.size(), 100));
  }

  @Test
  void aTornEntryCostsOnlyItself(Scratch scratch) throws Exception {
    Directory state = scratch.open("state");
    Journal.open(state).append(entries(0, 3));
    scratch.sh("truncate -s -10 state/journal.jsonl");

    Journal.open(state).append(entries(3, 4));

    assertThat(read(state)).extracting(JournalEntry::id).containsExactly("0", "1", "3");
  }

  @Test
  void writesOnAFullDiskUntilItsOwnRoomIsUsedUp(Scratch scratch) throws Exception {
    scratch.sh("mkdir state; mount -t tmpfs -o size=4m small state");
    Directory state = scratch.open("state");
    Journal journal = Journal.open(state);
    scratch.sh("! cat /dev/zero >state/filler");

    Journal.Written written = journal.append(entries(0, 20_000));

    assertThat(written.entries()).isBetween(5000, 19_999);
    assertThat(written.failure()).hasMessageContaining("ENOSPC");
    assertThat(read(state)).isEqualTo(entries(0, written.entries()));
  }

  @Test
  void itsFirstRotationOnAFullDiskKeepsItWriting(Scratch scratch) throws Exception {
    scratch.sh("mkdir state; mount -t tmpfs -o size=4m small state");
    var journal = new Journal(scratch.open("state"), 100_000);
    journal.append(List.of());
    scratch.sh("! cat /dev/zero >state/filler");

    assertThat(journal.append(entries(0, 1200))).isEqualTo(new Journal.Written(1200, null));
    scratch.sh("test -e state/journal.1.jsonl; ! cat /dev/zero >>state/filler");
    assertThat(journal.append(entries(0, 100))).isEqualTo(new Journal.Written(100, null));
  }

  @Test
  void opensTheFirstFormatAndLeavesANewerOneUntouched(Scratch scratch) throws Exception {
    String state =
        """
        {"format":"sandsweep-state","version":%d}
        {"id":"a","overSince":"2026-01-01T00:00:00Z","facts":{"name":"shop/db-0"},"later":true}
        {"id":"b","overSi\
        """;
    scratch.write("old/state.jsonl", state.formatted(1));
    scratch.write("new/state.jsonl", state.formatted(2));

    assertThat(Store.open(scratch.open("old"), scratch.hostPath("")).remembered())
        .containsExactly(
            new Remembered(
                "a",
                Instant.parse("2026-01-01T00:00:00Z"),
                null,
                null,
                Map.of("name", "shop/db-0")),
            Remembered.LOST);
    assertThat(Store.open(scratch.open("new"), scratch.hostPath("")))
        .isInstanceOf(Store.Foreign.class);
    assertThat(scratch.sh("cat new/*")).isEqualTo(state.formatted(2));
  }

  @Test
  void readsBackEveryFileOfAnEntryThatNoLineCouldHold(Scratch scratch) throws Exception {
    Directory state = scratch.open("state");
    var files = new HashMap<String, String>();
    IntStream.range(0, 200).forEach(i -> files.put("/pv-" + i, "\1".repeat(16 << 10)));
    var entry = new JournalEntry(Instant.EPOCH, "a", "shop/db", "remove", "/k", "gone", files);

    assertThat(Journal.open(state).append(List.of(entry))).isEqualTo(new Journal.Written(1, null));

    var found = new HashMap<String, String>();
    read(state).forEach(piece -> found.putAll(piece.files()));
    assertThat(found.equals(files)).isTrue();
  }

  @Test
  void readsALongLineOfAnEarlierRelease(Scratch scratch) throws Exception {
    var entry =
        new JournalEntry(
            Instant.EPOCH,
            "a",
            "shop/db",
            "remove",
            "/k",
            "gone",
            Map.of("/pv", "x".repeat(2 << 20)));
    scratch.write(
        "state/journal.jsonl", "{\"version\":1}\n" + Json.MAPPER.writeValueAsString(entry) + "\n");

    assertThat(read(scratch.open("state")).size()).isOne();
  }

  private static List<JournalEntry> entries(int from, int to) {
    return IntStream.range(from, to)
        .mapToObj(
            i ->
                new JournalEntry(
                    Instant.EPOCH, "" + i, "shop/db", "unmount", "/k/pod", "gone", Map.of()))
        .toList();
  }

  private static List<JournalEntry> read(Directory state) throws IOException {
    var entries = new ArrayList<JournalEntry>();
    Journal.read(state, entries::add);
    return entries;
  }
}
