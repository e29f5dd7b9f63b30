package io.sandsweep.report;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.MultiGauge;
import io.micrometer.core.instrument.Tags;
import io.sandsweep.model.Finding;
import io.sandsweep.model.Platform;
import io.sandsweep.model.Reason;
import io.sandsweep.model.Subject;
import io.sandsweep.model.TracedHolder;
import io.sandsweep.util.Text;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The open findings, for a dashboard to list with age and holder. No label holds a path. */
final class FindingGauges {
  /** For each reason, so that a flood of one kind hides no finding of another. */
  static final int NAMED_PER_REASON = 20;

  private static final int LABEL_CHARS = 256;

  private final MultiGauge since;

  FindingGauges(MeterRegistry registry) {
    since =
        MultiGauge.builder("sandsweep.finding.start.timestamp.seconds")
            .description("When each of the oldest open findings began.")
            .register(registry);
  }

  /** {@code findings} are all that are open, oldest first. */
  void show(List<Finding> findings, Platform platform) {
    Map<Reason, Integer> counts = new EnumMap<>(Reason.class);
    Map<Tags, MultiGauge.Row<?>> rows = new LinkedHashMap<>();
    for (Finding finding : findings) {
      if (counts.getOrDefault(finding.reason(), 0) < NAMED_PER_REASON) {
        Subject subject = finding.subject();
        Tags tags =
            Tags.of("reason", finding.reason().label())
                .and("name", subject == null ? "" : label(subject.name()))
                .and("holder", label(holder(finding, platform)));
        MultiGauge.Row<?> row = MultiGauge.Row.of(tags, finding.since().getEpochSecond());
        if (rows.putIfAbsent(tags, row) == null) {
          counts.merge(finding.reason(), 1, Integer::sum);
        }
      }
    }
    since.register(List.copyOf(rows.values()), true);
  }

  /**
   * With no pid or file, each change of which would start a new series, and no process's name,
   * which can hold its arguments.
   */
  private static String holder(Finding finding, Platform platform) {
    if (finding.holders().isEmpty()) {
      return "";
    }
    TracedHolder first = finding.holders().get(0);
    if (first.sandbox() != null) {
      return platform.noun() + " " + first.sandbox();
    }
    return first.pid() == 0 ? first.how().label() : "a process of the node";
  }

  private static String label(String text) {
    String inert = Text.inert(text);
    return inert.codePointCount(0, inert.length()) <= LABEL_CHARS
        ? inert
        : inert.substring(0, inert.offsetByCodePoints(0, LABEL_CHARS));
  }
}
