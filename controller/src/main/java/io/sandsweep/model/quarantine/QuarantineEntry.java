package io.sandsweep.model.quarantine;

import static java.util.Objects.requireNonNull;

import java.time.Instant;

/**
 * The record of one entry in the quarantine. What is not known is empty.
 *
 * @param entry its name in the quarantine
 * @param origin where the files were
 */
public record QuarantineEntry(
    String entry,
    Instant time,
    String id,
    String name,
    String volume,
    String driver,
    String handle,
    String origin,
    long bytes) {
  public QuarantineEntry {
    requireNonNull(time);
  }

  public QuarantineEntry withBytes(long measured) {
    return new QuarantineEntry(entry, time, id, name, volume, driver, handle, origin, measured);
  }
}
