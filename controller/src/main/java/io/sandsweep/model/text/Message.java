package io.sandsweep.model.text;

import io.sandsweep.model.Place;
import io.sandsweep.util.HostPath;

/**
 * What is said of one cause. Its holders and its remedies are told apart from this.
 *
 * @param problem what is wrong, with the evidence
 * @param advice what to do or to avoid, beyond the remedies; may be empty
 */
record Message(String problem, String advice) {
  /** What a message may mention besides its cause. */
  record Context(Place place, Reader reader) {
    String placeName() {
      return reader.name(place);
    }

    HostPath path() {
      return place.path();
    }

    String noun() {
      return reader.noun();
    }

    String agent() {
      return reader.agent();
    }

    String driver() {
      return place.driver().orElse("");
    }
  }

  @SuppressWarnings("AnnotateFormatMethod") // The annotation is not worth a library.
  static Message of(String format, Object... arguments) {
    return new Message(Sentences.of(format, arguments), "");
  }

  @SuppressWarnings("AnnotateFormatMethod") // The annotation is not worth a library.
  Message advising(String format, Object... arguments) {
    return new Message(problem, Sentences.join(advice, Sentences.of(format, arguments)));
  }
}
