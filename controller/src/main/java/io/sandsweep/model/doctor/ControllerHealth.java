package io.sandsweep.model.doctor;

import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a running controller says of itself. These fields are JSON that stays compatible.
 *
 * @param mode the one in force
 * @param cgroupRoot its own, which a flag of {@code run} can make differ from the configuration's
 * @param notReady why it is not ready; null if it is
 * @param quarantineEntries null before its first pass
 * @param keptLogs null before its first pass, and if it was not asked to keep logs
 */
public record ControllerHealth(
    String release,
    String mode,
    String cgroupRoot,
    @Nullable String notReady,
    int hungCalls,
    @Nullable Integer quarantineEntries,
    @Nullable Check keptLogs) {
  public ControllerHealth {
    Stream.of(release, mode, cgroupRoot).forEach(Objects::requireNonNull);
  }
}
