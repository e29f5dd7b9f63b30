package io.sandsweep.model.records;

import io.sandsweep.model.JournalEntry;
import java.util.List;

/**
 * One node's answer to {@code history}.
 *
 * @param entries oldest first. A whole journal would not fit in a list.
 * @param holds those on the sandboxes that the entries are about
 * @param older how many entries the limit has left out
 */
public record HistoryReport(
    int version, Iterable<JournalEntry> entries, List<Hold> holds, long older) {}
