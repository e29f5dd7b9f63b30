package io.sandsweep.model.text;

import io.sandsweep.model.Cause;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.function.BiFunction;

/** The one {@link Message} for each kind of {@link Cause}. */
final class CauseMessages {
  private static final CauseMessages ALL = new CauseMessages();

  private final Map<Class<?>, BiFunction<Cause, Message.Context, Message>> byType = new HashMap<>();

  private CauseMessages() {
    ContainerMessages.addTo(this);
    DataMessages.addTo(this);
    NodeMessages.addTo(this);
    PodMessages.addTo(this);
    TeardownMessages.addTo(this);
    VolumeMessages.addTo(this);
  }

  <C extends Cause> void add(Class<C> type, BiFunction<C, Message.Context, Message> message) {
    byType.put(type, (cause, context) -> message.apply(type.cast(cause), context));
  }

  static Message of(Cause cause, Message.Context context) {
    return Objects.requireNonNull(ALL.byType.get(cause.getClass())).apply(cause, context);
  }
}
