package io.sandsweep.simulation;

import io.sandsweep.model.JournalEntry;
import io.sandsweep.reconcile.plan.Step;
import io.sandsweep.store.Journal;
import io.sandsweep.store.Remembered;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** The state directory: one write at a time, which can fail, stall or be cut short. */
final class ModelDisk {
  List<Remembered> state = List.of();
  final List<JournalEntry> journal = new ArrayList<>();
  boolean stateFails;
  boolean journalFails;
  boolean stalls;

  private final Timeline timeline;

  ModelDisk(Timeline timeline) {
    this.timeline = timeline;
  }

  Journal.Written append(List<JournalEntry> entries) {
    int fit =
        journalFails && !entries.isEmpty()
            ? timeline.random.nextInt(entries.size())
            : entries.size();
    journal.addAll(entries.subList(0, fit));
    return new Journal.Written(
        fit, fit == entries.size() ? null : new IOException("the disk is full"));
  }

  boolean has(String id, Step step) {
    String path = step.path().toString();
    return journal.stream()
        .anyMatch(
            entry ->
                entry.id().equals(id)
                    && entry.step().equals(step.action().label())
                    && entry.path().equals(path)
                    && entry.reason().endsWith(step.detail())
                    && (!(step instanceof Step.RemoveDirectory removal)
                        || removal.parts().stream()
                            .allMatch(
                                part ->
                                    part.content() == null
                                        || entry.files().containsValue(part.content()))));
  }
}
