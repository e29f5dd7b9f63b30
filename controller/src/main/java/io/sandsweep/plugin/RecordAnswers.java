package io.sandsweep.plugin;

import io.sandsweep.model.records.NoAnswer;
import io.sandsweep.plugin.remote.Replies;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The nodes' answers to {@code plan} or {@code holders}, as a cluster's report takes them. */
record RecordAnswers<T>(Replies<T> replies) {
  Map<String, T> byNode() {
    var answers = new LinkedHashMap<String, T>();
    replies.answered().forEach(reply -> answers.put(reply.node(), reply.document()));
    return answers;
  }

  List<NoAnswer> missing() {
    return replies.unanswered().stream().map(it -> new NoAnswer(it.node(), it.reason())).toList();
  }
}
