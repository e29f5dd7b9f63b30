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
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * The open findings, for the alerts to follow and for a dashboard to list. No label holds a path, a
 * process's name or a quoted message.
 */
final class FindingGauges {
  /** For each group, so that a flood of one kind hides no finding of another. */
  private static final int MOST_NAMED = 20;

  private static final int LABEL_CHARS = 256;

  private final MultiGauge open;
  private final MultiGauge since;

  FindingGauges(MeterRegistry registry) {
    open =
        MultiGauge.builder("sandsweep.open.findings")
            .description("Open findings, by pod and cause.")
            .register(registry);
    since =
        MultiGauge.builder("sandsweep.finding.start.timestamp.seconds")
            .description("When each of the oldest open findings began.")
            .register(registry);
  }

  /**
   * @param findings all that are open, oldest first
   * @param unprotected the ids of the sandboxes whose files can be deleted at any moment
   */
  void show(List<Finding> findings, Set<String> unprotected, Platform platform) {
    showOpen(findings, unprotected);
    showStarts(findings, platform);
  }

  /** Those beyond the limit are counted with no name, so that their node still has an alert. */
  private void showOpen(List<Finding> findings, Set<String> unprotected) {
    Map<String, Set<String>> namedInGroup = new HashMap<>();
    Map<Tags, Integer> counts = new HashMap<>();
    for (Finding finding : findings) {
      Subject subject = finding.subject();
      boolean isLossNear =
          finding.reason() == Reason.DATA_AT_RISK
              && subject != null
              && unprotected.contains(subject.id());
      // The stuck pods are one group, so that a pod keeps its place when its reason changes.
      String group =
          finding.isStuck() ? "stuck" : isLossNear ? "loss is near" : finding.reason().label();
      Set<String> named = namedInGroup.computeIfAbsent(group, it -> new HashSet<>());
      if (subject != null && named.size() < MOST_NAMED) {
        named.add(subject.name());
      }
      Tags tags =
          podTags(subject != null && named.contains(subject.name()) ? subject.name() : "")
              .and("reason", finding.reason().label())
              .and("cause", finding.cause().name())
              .and("stuck", String.valueOf(finding.isStuck()))
              .and("loss_near", String.valueOf(isLossNear));
      counts.merge(tags, 1, Integer::sum);
    }
    List<MultiGauge.Row<?>> rows = new ArrayList<>();
    counts.forEach((tags, count) -> rows.add(MultiGauge.Row.of(tags, count)));
    open.register(rows, true);
  }

  /** Not "namespace" and "pod": a scrape gives those labels the agent's own. */
  private static Tags podTags(String name) {
    int slash = name.indexOf('/');
    return Tags.of("pod_namespace", label(name.substring(0, Math.max(0, slash))))
        .and("pod_name", label(name.substring(slash + 1)));
  }

  private void showStarts(List<Finding> findings, Platform platform) {
    Map<Reason, Integer> counts = new EnumMap<>(Reason.class);
    Map<Tags, MultiGauge.Row<?>> rows = new LinkedHashMap<>();
    for (Finding finding : findings) {
      if (counts.getOrDefault(finding.reason(), 0) < MOST_NAMED) {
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
