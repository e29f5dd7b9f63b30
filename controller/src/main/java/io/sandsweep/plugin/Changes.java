package io.sandsweep.plugin;

import io.sandsweep.plugin.remote.Cluster;
import io.sandsweep.plugin.remote.Replies;
import io.sandsweep.plugin.remote.Reply;
import io.sandsweep.plugin.remote.Unanswered;
import io.sandsweep.util.console.Exit;
import java.io.IOException;
import java.time.Duration;
import java.util.List;

/** Runs a node command that changes something. */
final class Changes {
  private Changes() {}

  /** A command goes on when its connection is lost, so a lost answer does not mean "not done". */
  static <T> Reply<T> make(
      Cluster cluster, String node, Class<T> type, List<String> command, Duration work)
      throws IOException {
    Replies<T> replies = cluster.ask(List.of(node), type, command, work);
    if (replies.answered().isEmpty()) {
      Unanswered.warn(replies.unanswered());
      throw new Exit.Failure(
          Exit.CANNOT_KNOW,
          "the change may have been made all the same; why shows how things stand");
    }
    return replies.only();
  }
}
