package io.sandsweep.report;

import io.sandsweep.model.Finding;
import io.sandsweep.model.Notice;
import io.sandsweep.model.Platform;
import io.sandsweep.model.Reason;
import io.sandsweep.model.Subject;
import io.sandsweep.model.text.FindingText;
import io.sandsweep.model.text.NoticeText;
import io.sandsweep.model.text.Reader;
import io.sandsweep.sandbox.status.Losses;
import io.sandsweep.sandbox.status.NodeStatus;
import io.sandsweep.sandbox.status.Reporter;
import io.sandsweep.sandbox.status.Successors;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.event.Level;

/** Logs a line when a finding appears, changes its cause or ends, and one for each notice. */
public final class LogReporter implements Reporter {
  private static final Logger LOG = LoggerFactory.getLogger(LogReporter.class);

  private final Reader reader;
  private final Losses losses = new Losses();
  private Map<String, Finding> open = new LinkedHashMap<>();

  public LogReporter(Platform platform) {
    reader = Reader.onNode(platform);
  }

  @Override
  public void observed(NodeStatus status) {
    Map<String, Finding> now = new LinkedHashMap<>();
    status.findings().forEach(finding -> now.putIfAbsent(finding.key(), finding));
    now.forEach(
        (key, finding) -> {
          Finding before = open.remove(key);
          if (before == null || !before.gist().equals(finding.gist())) {
            log(finding.reason(), finding.subject(), new FindingText(finding, reader).message());
          }
        });
    status.findings().forEach(finding -> losses.note(finding.reason(), finding.subject()));
    var successors = new Successors(status.findings());
    open.values()
        .removeIf(
            ended ->
                losses.include(ended.subject()) || successors.exist(ended.subject(), ended.path()));
    for (Finding ended : open.values()) {
      Duration after = Duration.between(ended.since(), status.at());
      log(Reason.RESOLVED, ended.subject(), NoticeText.ended(ended.reason(), after, ended.path()));
    }
    open = now;
  }

  @Override
  public void happened(Notice notice) {
    losses.note(notice);
    log(notice.reason(), notice.subject(), NoticeText.of(notice, reader));
  }

  private static void log(Reason reason, @Nullable Subject subject, String message) {
    var line =
        LOG.atLevel(reason.isWarning() ? Level.WARN : Level.INFO)
            .addKeyValue("reason", reason.label());
    if (subject != null) {
      line = line.addKeyValue("sandbox", subject.name()).addKeyValue("id", subject.id());
    }
    line.log(message);
  }
}
