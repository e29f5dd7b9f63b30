package io.sandsweep.model.doctor;

import com.fasterxml.jackson.annotation.JsonValue;
import java.util.Locale;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One precondition, and how it stands. These fields are JSON that stays compatible.
 *
 * @param fix null if there is nothing to do
 */
public record Check(String name, Result result, String detail, @Nullable String fix) {

  /** From best to worst. */
  public enum Result {
    OK,
    /** There was nothing to check it against, or a check that it rests on has failed. */
    SKIPPED,
    WARNING,
    FAILED;

    @JsonValue
    public String label() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  public Check {
    Stream.of(name, result, detail).forEach(Objects::requireNonNull);
  }

  public static Check ok(String name, String detail) {
    return new Check(name, Result.OK, detail, null);
  }

  public static Check skipped(String name, String detail) {
    return new Check(name, Result.SKIPPED, detail, null);
  }

  public static Check warning(String name, String detail, String fix) {
    return new Check(name, Result.WARNING, detail, fix);
  }

  public static Check failed(String name, @Nullable String detail, String fix) {
    return new Check(name, Result.FAILED, String.valueOf(detail), fix);
  }

  public boolean hasFailed() {
    return result == Result.FAILED;
  }
}
