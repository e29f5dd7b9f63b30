package io.sandsweep.orchestrator.kubernetes.events;

import static io.sandsweep.orchestrator.kubernetes.events.EventBench.mark;
import static io.sandsweep.sandbox.Reports.finding;
import static io.sandsweep.sandbox.Reports.holder;
import static io.sandsweep.sandbox.Reports.manyStuck;
import static io.sandsweep.sandbox.Reports.pod;
import static io.sandsweep.sandbox.Reports.stuck;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.events.v1.Event;
import io.sandsweep.model.Finding;
import io.sandsweep.model.Reason;
import io.sandsweep.model.Subject;
import io.sandsweep.model.text.HolderText;
import io.sandsweep.model.text.NoticeText;
import io.sandsweep.orchestrator.kubernetes.events.EventOutbox.Answer;
import io.sandsweep.sandbox.status.Reporter.Deliveries.Result;
import io.sandsweep.util.HostPath;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class FindingEventsTest {
  private final EventBench bench = new EventBench();

  @Test
  void aQuietNodeMakesNoRequest() {
    bench.observe();
    bench.pass(ofMinutes(30));

    assertThat(bench.requests).isEmpty();
  }

  @Test
  void oneWarningIsRefreshedEveryTenMinutes() {
    for (int minute = 0; minute < 25; minute++) {
      bench.observe(stuck(0, holder(41, "logs/a", "file-" + minute)));
      bench.pass(ofMinutes(1));
    }

    assertThat(bench.requests).containsExactly(Duration.ZERO, ofMinutes(10), ofMinutes(20));
    assertThat(bench.events()).hasSize(1);
    Event event = bench.events().get(0);
    assertThat(event.getSeries().getCount()).isEqualTo(3);
    assertThat(event.getSeries().getLastObservedTime().getTime())
        .isEqualTo("2026-03-01T12:20:00.000000Z");
    assertThat(mark(event, "holder")).endsWith("file-19");
  }

  @Test
  void refreshesComeUpToAQuarterEarlySoThatNodesDriftApart() {
    bench.random = 0.8;
    bench.observe(stuck(0));
    bench.pass(ofMinutes(20));

    assertThat(bench.requests).containsExactly(Duration.ZERO, ofMinutes(8), ofMinutes(16));
  }

  @Test
  void anExpiredEventIsMadeAgain() {
    bench.observe(stuck(0));
    bench.stored.clear();
    bench.pass(ofMinutes(10));

    assertThat(bench.events()).map(event -> mark(event, "state")).containsExactly("open");
  }

  @Test
  void aNewCauseStartsANewEventButNotEveryTime() {
    for (int pid = 1; pid <= 100; pid++) {
      bench.observe(stuck(0, holder(pid, "logs/a", "file")));
    }
    assertThat(bench.events()).hasSize(4).map(Event::getEventTime).doesNotHaveDuplicates();

    bench.pass(ofMinutes(5));

    assertThat(bench.events())
        .hasSize(5)
        .last()
        .extracting(Event::getNote)
        .asString()
        .contains(HolderText.pid(100) + ",");
  }

  @Test
  void theWarningMovesToTheNodeWhenThePodLeavesTheApi() {
    bench.observe(stuck(0));
    bench.observe(finding(Reason.UNMOUNT_STUCK, new Subject("uid-0", "shop/db-0", false)));

    assertThat(bench.events())
        .map(it -> it.getRegarding().getKind())
        .containsExactly("Pod", "Node");
  }

  @Test
  void anEndedFindingIsClosedAndAllButAnUnmountGetsResolved() {
    bench.observe(stuck(0), finding(Reason.CGROUP_STUCK, pod(1)));
    bench.pass(ofSeconds(192));
    bench.observe();
    bench.pass(ofMinutes(30));

    assertThat(bench.events())
        .map(event -> event.getReason() + " " + mark(event, "state"))
        .containsExactly("UnmountStuck resolved", "CgroupStuck resolved", "Resolved null");
    assertThat(bench.events("Resolved").get(0).getNote())
        .isEqualTo(
            NoticeText.ended(Reason.CGROUP_STUCK, ofSeconds(192), HostPath.of("/pods/uid-1")));
    assertThat(bench.requests).hasSize(5);
  }

  @Test
  void aFindingThatEndsWhileItsCreateIsInFlightIsClosed() {
    bench.api =
        write -> {
          bench.api = bench::store;
          bench.outbox.change(write.entry(), write.draft().resolved());
          return bench.store(write);
        };
    bench.observe(stuck(0));

    assertThat(bench.events()).map(event -> mark(event, "state")).containsExactly("resolved");
  }

  @Test
  void failedWritesBackOffAndAnOpenFindingIsNeverGivenUp() {
    bench.api = write -> Answer.FAILED;
    bench.observe(stuck(0));
    assertThat(bench.outbox.isFailing()).isFalse();
    bench.pass(ofSeconds(183));

    assertThat(bench.requests)
        .map(Duration::toSeconds)
        .containsExactly(0L, 1L, 3L, 7L, 15L, 31L, 63L, 123L, 183L);
    assertThat(bench.outbox.isFailing()).isTrue();

    bench.pass(ofMinutes(90));
    bench.api = bench::store;
    bench.pass(ofMinutes(1));

    assertThat(bench.events()).hasSize(1);
    assertThat(bench.outbox.isFailing()).isFalse();
    assertThat(bench.deliveries).endsWith(Result.SENT).doesNotContain(Result.DROPPED);
  }

  @Test
  void aCreateWhoseAnswerWasLostMakesNoTwin() {
    bench.api =
        write -> {
          bench.store(write);
          return Answer.FAILED;
        };
    bench.observe(stuck(0));
    bench.observe();
    bench.api = bench::store;
    bench.pass(ofSeconds(5));

    assertThat(bench.events()).map(event -> mark(event, "state")).containsExactly("resolved");
  }

  @Test
  void aNamespaceThatTurnsAnEventAwaySendsItToTheNode() {
    bench.api = write -> write.draft().pod() != null ? Answer.TURNED_AWAY : bench.store(write);
    bench.observe(stuck(0));

    assertThat(bench.events())
        .singleElement()
        .returns("Node", it -> it.getRegarding().getKind())
        .extracting(Event::getNote)
        .asString()
        .contains("shop/db-0");
  }

  @Test
  void theRateLimitDelaysFindingsAndLosesNoneEvenIfTheyEnd() {
    List<Finding> findings = new ArrayList<>();
    for (Reason reason :
        List.of(
            Reason.CGROUP_STUCK,
            Reason.STRAY_PROCESSES,
            Reason.TEARDOWN_FAILED,
            Reason.UNMOUNT_STUCK)) {
      for (int pod = 0; pod < 10; pod++) {
        findings.add(finding(reason, pod(pod)));
      }
    }
    bench.observe(findings);
    assertThat(bench.events()).hasSize(30);
    bench.pass(ofSeconds(4));
    assertThat(bench.events()).hasSize(32);

    bench.observe();
    bench.pass(ofMinutes(2));

    assertThat(bench.events())
        .filteredOn(event -> event.getType().equals("Warning"))
        .hasSize(40)
        .allMatch(event -> mark(event, "state").equals("resolved"));
  }

  @Test
  void aFloodIsSummedUpAndHidesNoOtherKindOfFinding() {
    List<Finding> findings = new ArrayList<>(manyStuck(0, 500));
    findings.add(finding(Reason.CGROUP_STUCK, pod(999)));
    bench.observe(findings);

    assertThat(bench.events("UnmountStuck")).hasSize(10);
    assertThat(bench.events("CgroupStuck")).hasSize(1);
    assertThat(bench.events("ManyStuck"))
        .singleElement()
        .extracting(Event::getNote)
        .asString()
        .contains("490 UnmountStuck");
  }

  @Test
  void anEbbingFloodKeepsItsCountAndIsNotToldOneByOne() {
    for (int first = 0; first <= 400; first++) {
      bench.observe(manyStuck(first, 500));
      bench.pass(ofSeconds(1));
    }
    bench.pass(ofMinutes(1));
    assertThat(bench.events()).hasSize(11);
    Event summary = bench.events("ManyStuck").get(0);
    assertThat(mark(summary, "count")).isEqualTo("100");

    bench.observe(manyStuck(498, 500));

    assertThat(mark(summary, "state")).isEqualTo("resolved");
    assertThat(bench.events())
        .filteredOn(event -> "open".equals(mark(event, "state")))
        .map(event -> mark(event, "sandbox"))
        .containsExactly("shop/db-498", "shop/db-499");
  }

  @Test
  void aPodThatIsStillStuckGetsNoResolvedNotice() {
    var pod = pod(0);
    bench.observe(finding(Reason.CGROUP_STUCK, pod));
    bench.observe(finding(Reason.POD_OVERDUE, pod));
    bench.pass(ofMinutes(1));
    assertThat(bench.events())
        .extracting(event -> event.getReason() + " " + mark(event, "state"))
        .containsExactly("CgroupStuck resolved", "PodOverdue open");

    bench.observe();
    bench.pass(ofMinutes(1));
    assertThat(bench.events("Resolved")).hasSize(1);
  }

  @Test
  void nextAgentEndsAnInheritedFindingOnlyOnceItHasKnownForLongEnough() {
    bench.observe(stuck(0), stuck(1));
    bench.restart();

    bench.known(false);
    bench.pass(Duration.ofMinutes(5));
    bench.known(true);
    bench.observe(stuck(0));
    bench.pass(Duration.ofSeconds(59));
    assertThat(bench.events()).map(it -> mark(it, "state")).containsExactly("open", "open");

    bench.pass(Duration.ofSeconds(2));
    assertThat(bench.events("UnmountStuck"))
        .map(it -> mark(it, "state"))
        .containsExactly("open", "resolved");
    assertThat(bench.events("Resolved"))
        .map(it -> mark(it, "sandbox"))
        .containsExactly("shop/db-1");
  }
}
