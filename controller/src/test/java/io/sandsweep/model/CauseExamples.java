package io.sandsweep.model;

import io.sandsweep.util.HostPath;
import java.lang.reflect.RecordComponent;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** One of every kind of cause, made by reflection, so that a new kind is tested unasked. */
public final class CauseExamples {
  private static final Map<Class<?>, Object> VALUES =
      Map.ofEntries(
          Map.entry(String.class, "text"),
          Map.entry(int.class, 7),
          Map.entry(long.class, 7L),
          Map.entry(boolean.class, true),
          Map.entry(List.class, List.of()),
          Map.entry(Duration.class, Duration.ofSeconds(90)),
          Map.entry(HostPath.class, HostPath.of("/somewhere")),
          Map.entry(Cause.class, new NodeCause.RuntimeMountLeft()));

  /** In the order of their declaration. */
  public static final List<Cause> ALL =
      kindsOf(Cause.class).map(it -> (Cause) example(it)).toList();

  private CauseExamples() {}

  private static Stream<Class<?>> kindsOf(Class<?> type) {
    return type.isSealed()
        ? Stream.of(type.getPermittedSubclasses()).flatMap(CauseExamples::kindsOf)
        : Stream.of(type);
  }

  private static Object example(Class<?> type) {
    if (VALUES.containsKey(type) || type.isEnum()) {
      return type.isEnum() ? type.getEnumConstants()[0] : VALUES.get(type);
    }
    Class<?>[] parts =
        Stream.of(type.getRecordComponents())
            .map(RecordComponent::getType)
            .toArray(Class<?>[]::new);
    try {
      return type.getDeclaredConstructor(parts)
          .newInstance(Stream.of(parts).map(CauseExamples::example).toArray());
    } catch (ReflectiveOperationException failure) {
      throw new LinkageError(type.getName(), failure);
    }
  }
}
