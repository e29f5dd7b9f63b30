package io.sandsweep.util.console;

import io.sandsweep.util.Durations;
import java.time.Duration;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Locale;
import picocli.CommandLine;
import picocli.CommandLine.TypeConversionException;

/** How the values of options are read, on a node and in the plugin. */
public final class OptionValues {
  private OptionValues() {}

  public static Duration duration(String text) {
    try {
      return Durations.parse(text);
    } catch (IllegalArgumentException malformed) {
      throw new TypeConversionException(malformed.getMessage());
    }
  }

  public static <E extends Enum<E>> CommandLine.ITypeConverter<E> choice(E[] values) {
    var byLabel = new LinkedHashMap<String, E>();
    Arrays.stream(values)
        .forEach(value -> byLabel.put(value.name().toLowerCase(Locale.ROOT), value));
    return text -> {
      E value = byLabel.get(text);
      if (value == null) {
        throw new TypeConversionException(
            "'" + text + "' is not one of " + String.join(", ", byLabel.keySet()));
      }
      return value;
    };
  }

  /** The default in its place could delete what the intended value would have kept. */
  public static Exit.Failure empty(String source) {
    return new Exit.Failure(Exit.USAGE, source + " is empty; give it a value, or leave it out");
  }
}
