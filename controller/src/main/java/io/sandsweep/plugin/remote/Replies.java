package io.sandsweep.plugin.remote;

import io.sandsweep.model.Unanswered;
import io.sandsweep.model.print.UnansweredPrinter;
import io.sandsweep.util.console.Exit;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Each node that was asked is in one of the two lists. */
public record Replies<T>(List<Reply<T>> answered, List<Unanswered> unanswered) {
  public static <T> Replies<T> none() {
    return new Replies<>(List.of(), List.of());
  }

  /** The documents, in the order of their nodes. */
  public Map<String, T> byNode() {
    var documents = new LinkedHashMap<String, T>();
    answered.forEach(reply -> documents.put(reply.node(), reply.document()));
    return documents;
  }

  public int nodes() {
    return answered.size() + unanswered.size();
  }

  public Replies<T> plus(Replies<T> more) {
    return new Replies<>(
        Stream.concat(answered.stream(), more.answered.stream()).toList(),
        Stream.concat(unanswered.stream(), more.unanswered.stream()).toList());
  }

  /** The reply of the one node that was asked. Without it the command ends, with exit code 3. */
  public Reply<T> only() {
    if (answered.isEmpty()) {
      Unanswered silent = unanswered.get(0);
      throw new Exit.Failure(
          Exit.CANNOT_KNOW, "no answer from " + silent.node() + ": " + silent.reason());
    }
    return answered.get(0);
  }

  /** Names the nodes that did not answer, and gives 3 if there are any, else {@code otherwise}. */
  public int finish(int otherwise) {
    return UnansweredPrinter.finish(unanswered, otherwise);
  }
}
