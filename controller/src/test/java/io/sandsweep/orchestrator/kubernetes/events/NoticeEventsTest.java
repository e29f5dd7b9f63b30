package io.sandsweep.orchestrator.kubernetes.events;

import static io.sandsweep.orchestrator.kubernetes.events.EventBench.mark;
import static io.sandsweep.sandbox.Reports.pod;
import static io.sandsweep.sandbox.Reports.stuck;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.events.v1.Event;
import io.sandsweep.model.Notice;
import io.sandsweep.orchestrator.kubernetes.events.EventOutbox.Answer;
import io.sandsweep.sandbox.Reports;
import io.sandsweep.sandbox.status.Reporter.Deliveries.Result;
import org.junit.jupiter.api.Test;

class NoticeEventsTest {
  private final EventBench bench = new EventBench();

  @Test
  void aLoneNoticeAppearsPromptly() {
    bench.tell(removed(0));
    bench.pass(ofMinutes(1));

    assertThat(bench.requests).containsExactly(ofMillis(500));
    assertThat(bench.events()).map(Event::getReason).containsExactly("SandboxRemoved");
  }

  /** kubernetes#134075. */
  @Test
  void aFloodIsOneEventAndHoldsUpNoOtherNotice() {
    for (int pod = 0; pod < 8549; pod++) {
      bench.tell(removed(pod));
      if (pod == 100) {
        bench.tell(Reports.notice(pod(pod), new Notice.Quarantined(1, "entry")));
      }
      if (pod % 100 == 0) {
        bench.pass(ofMillis(100));
      }
    }
    assertThat(bench.events()).map(Event::getReason).containsExactly("DataQuarantined");
    bench.pass(ofSeconds(3));

    assertThat(bench.events("SandboxRemoved")).map(it -> mark(it, "count")).containsExactly("8549");
  }

  @Test
  void manyQuarantinedFilesOfOnePodHideNoOtherPods() {
    for (int file = 0; file < 20; file++) {
      bench.tell(Reports.notice(pod(0), new Notice.Quarantined(1, "entry")));
    }
    bench.tell(Reports.notice(pod(1), new Notice.Quarantined(1, "entry")));
    bench.pass(ofMinutes(1));

    assertThat(bench.events())
        .map(it -> mark(it, "sandbox"))
        .containsExactly("shop/db-0", "shop/db-1");
  }

  @Test
  void anEndlessStreamIsLimitedAndEveryNoticeIsCounted() {
    for (int pod = 0; pod < 600; pod++) {
      bench.tell(removed(pod));
      bench.pass(ofSeconds(1));
    }
    bench.pass(ofMinutes(2));

    assertThat(bench.events()).hasSizeLessThan(25);
    assertThat(bench.events().stream().mapToInt(it -> Integer.parseInt(mark(it, "count"))).sum())
        .isEqualTo(600);
  }

  @Test
  void aFullOutboxDropsGoodNewsFirstAndNeverAnOpenFinding() {
    bench.api = write -> Answer.FAILED;
    bench.observe(stuck(0));
    var quarantined = Reports.notice(pod(0), new Notice.Quarantined(1, "entry"));
    bench.outbox.add(new EventText.OfNotice(quarantined), false, bench.now);
    for (int pod = 0; pod < 1000; pod++) {
      bench.outbox.add(new EventText.OfNotice(removed(pod)), false, bench.now);
    }
    bench.pass(ofMinutes(1));
    bench.api = bench::store;
    bench.pass(ofMinutes(9));

    assertThat(bench.events())
        .hasSize(EventOutbox.CAPACITY)
        .map(Event::getReason)
        .contains("UnmountStuck", "DataQuarantined");
    assertThat(bench.deliveries).filteredOn(Result.DROPPED::equals).hasSize(802);
  }

  @Test
  void aNoticeThatIsAlwaysRefusedIsGivenUp() {
    bench.api = write -> Answer.FAILED;
    bench.tell(removed(0));
    bench.pass(ofMinutes(90));

    assertThat(bench.requests).hasSize(EventOutbox.TRIES);
    assertThat(bench.deliveries).endsWith(Result.FAILED, Result.DROPPED);
  }

  private static Notice removed(int pod) {
    return Reports.notice(pod(pod), new Notice.DirectoryRemoved());
  }
}
