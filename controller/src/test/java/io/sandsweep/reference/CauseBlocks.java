package io.sandsweep.reference;

import static io.sandsweep.reference.Markdown.anchor;
import static io.sandsweep.reference.Markdown.code;
import static io.sandsweep.reference.Markdown.paragraph;
import static io.sandsweep.reference.Markdown.quote;
import static io.sandsweep.reference.Markdown.table;
import static java.util.Comparator.comparing;
import static java.util.stream.Collectors.joining;

import io.sandsweep.model.Cause;
import io.sandsweep.model.Notice;
import io.sandsweep.model.Reason;
import io.sandsweep.model.Stage;
import io.sandsweep.model.text.FindingText;
import io.sandsweep.model.text.NoticeText;
import io.sandsweep.model.text.SummaryText;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;

/** The event reasons and the causes, each with the real message for its {@link Samples sample}. */
final class CauseBlocks {
  private CauseBlocks() {}

  static Map<String, String> all() {
    var blocks = new HashMap<String, String>();
    blocks.put(
        "reasons",
        table(
            List.of("Reason", "Event type", "Kind"),
            Stream.of(Reason.values()).map(CauseBlocks::reasonRow)));
    blocks.put(
        "stages", Stream.of(Stage.values()).map(CauseBlocks::stageItem).collect(joining("\n")));
    // The name has the reason, so that a cause whose reason changes must be moved on the page.
    for (FindingText sample : Samples.FINDINGS) {
      Cause cause = sample.finding().cause();
      blocks.put(cause.reason().label() + "/" + cause.name(), quote(sample.message()));
    }
    for (Notice notice : Samples.NOTICES) {
      blocks.merge(
          notice.reason().label(),
          quote(NoticeText.of(notice, Samples.LAPTOP)),
          (first, second) -> first + "\n\n" + second);
    }
    blocks.put(
        Reason.MANY_STUCK.label(),
        quote(
            SummaryText.manyFindings(Map.of(Reason.UNMOUNT_STUCK, 32))
                + " "
                + SummaryText.seeAll(Samples.LAPTOP)));
    return blocks;
  }

  private static List<String> reasonRow(Reason reason) {
    return List.of(
        link(reason.label(), reason.label()),
        reason.isWarning() ? "Warning" : "Normal",
        switch (reason.kind()) {
          case STUCK -> "finding, of a stuck teardown";
          case FINDING, SUMMARY -> "finding";
          case WARNING, NORMAL -> "notice";
        });
  }

  private static String stageItem(Stage stage) {
    String name = stage.name().toLowerCase(Locale.ROOT).replace('_', ' ');
    String causes =
        Samples.FINDINGS.stream()
            .map(sample -> sample.finding().cause())
            .filter(cause -> cause.stage() == stage)
            .sorted(comparing(Cause::certainty))
            .map(cause -> link(cause.name(), "Cause " + cause.name()))
            .collect(joining(", "));
    return paragraph("- **%s:** %s".formatted(name, causes)).replace("\n", "\n  ");
  }

  private static String link(String name, String heading) {
    return "[%s](#%s)".formatted(code(name), anchor(heading));
  }
}
