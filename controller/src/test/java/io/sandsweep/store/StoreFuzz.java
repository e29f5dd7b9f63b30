package io.sandsweep.store;

import static io.sandsweep.Fuzzing.check;

import io.sandsweep.Fuzzing;
import io.sandsweep.linux.sys.Directory;
import io.sandsweep.model.JournalEntry;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

public final class StoreFuzz {
  private StoreFuzz() {}

  /** Whatever a file holds, what is appended to it is read back. */
  public static void journal(byte[] input) throws IOException {
    var entry = new JournalEntry(Instant.EPOCH, "id", "name", "step", "/", "why", Map.of());
    try (Directory state = Directory.at(Fuzzing.file("journal.jsonl", input).parent())) {
      var journal = new Journal(state, Long.MAX_VALUE);
      journal.append(List.of(entry));
      var entries = new ArrayList<JournalEntry>();
      Journal.read(state, entries::add);
      check(entries.get(entries.size() - 1).equals(entry), "the new entry is whole");
      entries.forEach(
          each -> each.files().values().forEach(text -> check(text != null, "no null")));
    } catch (NewerFormatException refused) {
      check(refused.getMessage().contains("journal.jsonl"), "the refusal names the file");
    }
  }

  public static void state(byte[] input) throws IOException {
    try (Directory state = Directory.at(Fuzzing.file("state.jsonl", input).parent())) {
      for (Remembered each : Remembered.read(state)) {
        check(JsonLines.line(each).length > 0, "it can be saved again");
      }
    } catch (NewerFormatException refused) {
      check(refused.getMessage().contains("state.jsonl"), "the refusal names the file");
    }
  }
}
