package io.sandsweep.model;

import static java.util.Objects.requireNonNullElse;

import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;

/**
 * One step that was about to be taken.
 *
 * @param files the text of small files that the step deletes, by path
 */
public record JournalEntry(
    Instant time,
    String id,
    String name,
    String step,
    String path,
    String reason,
    Map<String, String> files) {
  private static final int PIECE_CHARACTERS = 128 << 10;

  public JournalEntry {
    Stream.of(time, id, name, step, path, reason).forEach(Objects::requireNonNull);
    files = requireNonNullElse(files, Map.of());
    files.values().forEach(Objects::requireNonNull);
  }

  /** The same step once for each share of its files, so that no line is too long to read. */
  public List<JournalEntry> pieces() {
    var pieces = new ArrayList<JournalEntry>();
    var share = new LinkedHashMap<String, String>();
    int characters = 0;
    for (Map.Entry<String, String> file : files.entrySet()) {
      if (characters > PIECE_CHARACTERS) {
        pieces.add(new JournalEntry(time, id, name, step, path, reason, share));
        share = new LinkedHashMap<>();
        characters = 0;
      }
      share.put(file.getKey(), file.getValue());
      characters += file.getKey().length() + file.getValue().length();
    }
    pieces.add(new JournalEntry(time, id, name, step, path, reason, share));
    return pieces;
  }
}
