package io.sandsweep.plugin.remote;

import io.sandsweep.model.Report;
import io.sandsweep.model.ReportFilter;
import io.sandsweep.model.Unanswered;
import io.sandsweep.plugin.api.UnreadableException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;

/** Asks controllers what they know. A node that cannot know counts as one that did not answer. */
public record NodeReports(Cluster cluster) {
  public Replies<Report> from(Collection<String> nodes, ReportFilter filter)
      throws UnreadableException {
    return known(cluster.ask(nodes, Report.class, command(filter)));
  }

  public Replies<Report> fromAll(ReportFilter filter) throws UnreadableException {
    return known(cluster.askAll(Report.class, command(filter)));
  }

  private static List<String> command(ReportFilter filter) {
    var words = new ArrayList<>(List.of("scan", "--from-controller"));
    filter.sandboxes().forEach(sandbox -> words.add("--sandbox=" + sandbox));
    filter.volumes().forEach(volume -> words.add("--volume=" + volume));
    return words;
  }

  private static Replies<Report> known(Replies<Report> replies) {
    var unanswered = new ArrayList<>(replies.unanswered());
    replies.answered().stream()
        .filter(reply -> !reply.document().known())
        .map(
            it ->
                new Unanswered(
                    it.node(),
                    "sandsweep cannot tell which pods should run there: "
                        + it.document().unknown()))
        .forEach(unanswered::add);
    return new Replies<>(
        replies.answered().stream().filter(reply -> reply.document().known()).toList(), unanswered);
  }
}
