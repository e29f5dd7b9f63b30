package io.sandsweep.plugin.remote;

import io.sandsweep.model.print.UnansweredPrinter;
import io.sandsweep.util.console.Exit;
import java.io.IOException;
import java.util.List;

/** Runs a node command that changes something. */
public final class Changes {
  private Changes() {}

  /** A command goes on when its connection is lost, so a lost answer does not mean "not done". */
  public static <T> Reply<T> make(Cluster cluster, String node, Cluster.Request<T> request)
      throws IOException {
    Replies<T> replies = cluster.ask(List.of(node), request);
    if (replies.answered().isEmpty()) {
      UnansweredPrinter.warn(replies.unanswered());
      throw new Exit.Failure(
          Exit.CANNOT_KNOW,
          "the node may have made the change all the same; kubectl sandsweep history --node "
              + node
              + " shows what it did");
    }
    return replies.only();
  }
}
