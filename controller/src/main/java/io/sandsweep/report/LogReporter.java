package io.sandsweep.report;

import io.sandsweep.model.Reason;
import io.sandsweep.model.Subject;
import io.sandsweep.sandbox.status.Finding;
import io.sandsweep.sandbox.status.Losses;
import io.sandsweep.sandbox.status.NodeStatus;
import io.sandsweep.sandbox.status.Notice;
import io.sandsweep.sandbox.status.Reporter;
import io.sandsweep.util.Durations;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.event.Level;

/** Logs a line when a finding appears, changes its cause or ends, and one for each notice. */
public final class LogReporter implements Reporter {
  private static final Logger LOG = LoggerFactory.getLogger(LogReporter.class);

  private final Losses losses = new Losses();
  private Map<String, Finding> open = new LinkedHashMap<>();

  @Override
  public void observed(NodeStatus status) {
    Map<String, Finding> now = new LinkedHashMap<>();
    status.findings().forEach(finding -> now.putIfAbsent(finding.key(), finding));
    now.forEach(
        (key, finding) -> {
          Finding before = open.remove(key);
          if (before == null || !before.cause().equals(finding.cause())) {
            log(Level.WARN, finding.reason(), finding.subject(), finding.message());
          }
        });
    open.values().removeIf(ended -> losses.include(ended.subject()));
    for (Finding ended : open.values()) {
      String after = Durations.between(ended.since(), status.at());
      String message =
          "%s ended after %s: %s".formatted(ended.reason().label(), after, ended.path());
      log(Level.INFO, Reason.RESOLVED, ended.subject(), message);
    }
    open = now;
  }

  @Override
  public void happened(Notice notice) {
    losses.note(notice);
    Level level = notice.reason().kind() == Reason.Kind.NORMAL ? Level.INFO : Level.WARN;
    log(level, notice.reason(), notice.subject(), notice.message());
  }

  private static void log(Level level, Reason reason, @Nullable Subject subject, String message) {
    var line = LOG.atLevel(level).addKeyValue("reason", reason.label());
    if (subject != null) {
      line = line.addKeyValue("sandbox", subject.name()).addKeyValue("id", subject.id());
    }
    line.log(message);
  }
}
