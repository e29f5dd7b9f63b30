package io.sandsweep.cli.node;

import io.sandsweep.cli.config.NodeOptions;
import io.sandsweep.model.Report;
import io.sandsweep.model.ReportFilter;
import io.sandsweep.reconcile.EffectRunner;
import io.sandsweep.reconcile.Selection;
import io.sandsweep.reconcile.Settings;
import io.sandsweep.util.console.Exit;
import java.io.IOException;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/** What {@code scan} would report, taken from the running controller where that knows enough. */
final class CurrentReport {
  private static final Question<ReportFilter, Report> QUESTION =
      new Question<>("report", ReportFilter.class, Report.class);

  private CurrentReport() {}

  static Question.Handler from(EffectRunner controller) {
    return QUESTION.answeredBy(filter -> controller.report().thenApply(filter::apply));
  }

  /** It warns of nothing, so that an error that follows from it stays one line. */
  static Report of(NodeOptions options, ReportFilter filter) throws IOException {
    Optional<Report> heard =
        ThisNode.openToLook(options).ask(QUESTION, filter).filter(CurrentReport::isEnough);
    return heard.isPresent() ? heard.get() : scanned(options, filter, warning -> {});
  }

  /** Empty if no controller runs, or it does not answer. */
  static Optional<Report> ofController(NodeOptions options, ReportFilter filter)
      throws IOException {
    try {
      return ThisNode.openToLook(options).ask(QUESTION, filter).filter(Report::known);
    } catch (Exit.Failure failure) {
      if (failure.code() == Exit.CANNOT_KNOW) {
        return Optional.empty();
      }
      throw failure;
    }
  }

  static Report scanned(NodeOptions options, ReportFilter filter, Consumer<String> warn)
      throws IOException {
    Settings settings = options.settings(RunCommand.DEFAULT_GRACE, false, Settings.Role.ON_REQUEST);
    return filter.apply(ScanCommand.scan(options, settings, new Selection(Set.of()), warn));
  }

  /**
   * A controller searches for holders only once an unmount is busy or stuck. Before that, its
   * report of a mount without holders would read as if nothing held it.
   */
  private static boolean isEnough(Report report) {
    return report.known()
        && report.sandboxes().stream()
            .filter(sandbox -> sandbox.due() && !sandbox.mounts().isEmpty())
            .allMatch(
                sandbox ->
                    report.findings().stream().anyMatch(finding -> finding.isAbout(sandbox))
                        || sandbox.mounts().stream().anyMatch(it -> !it.holders().isEmpty()));
  }
}
