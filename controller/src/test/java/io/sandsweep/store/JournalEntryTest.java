package io.sandsweep.store;

import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import io.sandsweep.model.JournalEntry;
import io.sandsweep.util.Json;
import org.junit.jupiter.api.Test;
import tools.jackson.core.JacksonException;

class JournalEntryTest {
  /** A reader passes over such a line, so it cannot end `history`. */
  @Test
  void fileWithoutContentDoesNotParse() {
    String line =
        """
        {"time": "2020-01-01T00:00:00Z", "id": "a", "name": "b", "step": "c", "path": "/d",
         "reason": "e", "files": {"/d/f": null}}
        """;

    assertThatExceptionOfType(JacksonException.class)
        .isThrownBy(() -> Json.MAPPER.readValue(line, JournalEntry.class));
  }
}
