package io.sandsweep.orchestrator.kubernetes.events;

import io.sandsweep.model.Subject;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * An Event as it should stand in the API.
 *
 * @param time when it was first observed; no two of an agent's events share one
 * @param open whether it tells of a finding that still lasts
 * @param onNode whether the pod's namespace has turned it away
 * @param count how often it has been observed, last at {@code lastSeen}
 */
record EventDraft(
    EventText text, Instant time, boolean open, boolean onNode, int count, Instant lastSeen) {

  static EventDraft of(EventText text, Instant time, boolean open) {
    return new EventDraft(text, time, open, false, 1, time);
  }

  /** The pod that it goes on; null for the Node. */
  @Nullable Subject pod() {
    Subject subject = text.subject();
    return !onNode && subject != null && subject.listed() && subject.name().contains("/")
        ? subject
        : null;
  }

  EventDraft seenAgain(EventText latest, Instant at) {
    return new EventDraft(latest, time, open, onNode, count + 1, at);
  }

  EventDraft resolved() {
    return new EventDraft(text, time, false, onNode, count, lastSeen);
  }

  EventDraft movedToNode() {
    return new EventDraft(text, time, open, true, count, lastSeen);
  }
}
