package io.sandsweep.report;

import static io.sandsweep.sandbox.Reports.holder;
import static io.sandsweep.sandbox.Reports.pod;
import static io.sandsweep.sandbox.Reports.status;
import static io.sandsweep.sandbox.Reports.stuck;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import ch.qos.logback.classic.AsyncAppender;
import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.classic.spi.LoggingEvent;
import ch.qos.logback.core.read.ListAppender;
import io.sandsweep.model.Notice;
import io.sandsweep.model.Platform;
import io.sandsweep.sandbox.Reports;
import io.sandsweep.util.Json;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.slf4j.LoggerFactory;

class LogTest {
  private static final String TIME = "\\d{4}-\\d\\d-\\d\\dT\\d\\d:\\d\\d:\\d\\d\\.\\d{3}Z";

  private final Logger log = (Logger) LoggerFactory.getLogger(LogReporter.class);
  private final Pipe pipe = new Pipe();
  private final LineAppender appender = new LineAppender(pipe);

  private static final class Pipe extends ByteArrayOutputStream {
    volatile CompletableFuture<Void> reader = CompletableFuture.completedFuture(null);

    @Override
    public void write(byte[] bytes) {
      reader.join();
      writeBytes(bytes);
    }
  }

  @BeforeEach
  void capture() {
    appender.start();
    log.addAppender(appender);
    log.setAdditive(false);
    log.setLevel(Level.INFO);
  }

  @AfterEach
  void release() {
    pipe.reader.complete(null);
    log.detachAppender(appender);
  }

  @Test
  void aFindingGetsOneLineWhenItAppearsChangesCauseAndEnds() {
    var reporter = new LogReporter(Platform.KUBERNETES);
    for (int retry = 0; retry < 50; retry++) {
      reporter.observed(status(List.of(stuck(0, holder(41, "logs/a", "file-" + retry)))));
    }
    reporter.observed(status(List.of(stuck(0, holder(42, "logs/a", "{}")))));
    reporter.observed(status(List.of()));
    reporter.observed(status(List.of()));
    reporter.happened(Reports.notice(pod(0), new Notice.Quarantined(1, "entry")));

    String subject = " sandbox=shop/db-0 id=uid-0";
    assertThat(lines())
        .map(line -> line.replaceFirst("^" + TIME + " (\\w+) .* reason=", "$1 "))
        .containsExactly(
            "WARN UnmountStuck" + subject,
            "WARN UnmountStuck" + subject,
            "INFO Resolved" + subject,
            "WARN DataQuarantined" + subject);
    assertThat(lines().get(0)).contains("41", "file-0");
    assertThat(lines().get(1)).contains("42", "{}");
  }

  @Test
  void nothingBreaksOutOfItsLineOrValue() {
    log.atWarn()
        .addKeyValue("sandbox", "a\" id=b")
        .setCause(new IOException("two\nlines", new IllegalStateException("deeper")))
        .log("é {}", "\n\033[2J");

    assertThat(lines())
        .singleElement()
        .asString()
        .contains("é \\x0a\\x1b[2J sandbox=\"a\\\" id=b\" error=\"java.io.IOException: two")
        .contains("caused by java.lang.IllegalStateException: deeper");
  }

  @Test
  void jsonHasOneObjectToALine() {
    appender.use(Logging.Format.JSON);
    log.atWarn().addKeyValue("id", "a\"b").addKeyValue("level", "forged").log("one\ntwo");

    assertThat(lines()).hasSize(1);
    var line = Json.MAPPER.readTree(lines().get(0));
    assertThat(line.propertyNames()).containsExactly("time", "level", "message", "id");
    assertThat(line.get("time").asString()).matches(TIME);
    assertThat(line.get("level").asString()).isEqualTo("WARN");
    assertThat(line.get("message").asString()).isEqualTo("one\\x0atwo");
    assertThat(line.get("id").asString()).isEqualTo("a\"b");
  }

  @Test
  @Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
  void aBlockedPipeBlocksNoCallerAndTheGapIsOwnedUpTo() {
    pipe.reader = new CompletableFuture<>();
    appender.detach();
    int total = 3 * LineAppender.BUFFER_BYTES / 1000;
    for (int line = 0; line < total; line++) {
      log.info("x".repeat(1000));
    }
    appender.flush(Duration.ofMillis(50));
    assertThat(lines()).isEmpty();

    pipe.reader.complete(null);
    appender.flush(Duration.ofSeconds(30));

    long written = lines().stream().filter(line -> line.endsWith("xxx")).count();
    assertThat(written).isLessThan(total);
    assertThat(lines().stream().filter(line -> line.contains("dropped")))
        .map(line -> Long.parseLong(line.replaceAll(".*dropped (\\d+) log line.*", "$1")))
        .satisfies(
            gaps -> assertThat(gaps.stream().mapToLong(n -> n).sum()).isEqualTo(total - written));
  }

  /** Why {@link LineAppender} exists. If this ever fails, Logback's own can replace it. */
  @Test
  void logbacksOwnAsyncAppenderLosesLinesAndDoesNotSaySo() {
    var blocked = new CompletableFuture<Void>();
    var written =
        new ListAppender<ILoggingEvent>() {
          @Override
          protected void append(ILoggingEvent event) {
            blocked.join();
            super.append(event);
          }
        };
    var async = new AsyncAppender();
    async.setContext(log.getLoggerContext());
    async.setNeverBlock(true);
    async.setMaxFlushTime(0);
    written.start();
    async.addAppender(written);
    async.start();

    for (int line = 0; line < 1000; line++) {
      async.doAppend(new LoggingEvent("", log, Level.WARN, "line", null, null));
    }
    blocked.complete(null);
    async.stop();

    assertThat(written.list)
        .isNotEmpty()
        .hasSizeLessThan(1000)
        .allMatch(event -> event.getMessage().equals("line"));
  }

  @Test
  void theClientsReconnectsAreSilent() {
    assertThat(LoggerFactory.getLogger("io.fabric8.kubernetes.client.Watch").isErrorEnabled())
        .isFalse();
  }

  private List<String> lines() {
    return pipe.toString(UTF_8).lines().toList();
  }
}
