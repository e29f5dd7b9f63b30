package io.sandsweep.orchestrator.kubernetes;

import static io.sandsweep.sandbox.Reports.START;
import static io.sandsweep.sandbox.Reports.holder;
import static io.sandsweep.sandbox.Reports.manyStuck;
import static io.sandsweep.sandbox.Reports.stuck;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.sandsweep.orchestrator.kubernetes.ClusterStatus.Blind;
import io.sandsweep.orchestrator.kubernetes.ClusterStatus.Open;
import io.sandsweep.orchestrator.kubernetes.ClusterView.Agent;
import io.sandsweep.orchestrator.kubernetes.ClusterView.Erased;
import io.sandsweep.orchestrator.kubernetes.ClusterView.Machine;
import io.sandsweep.orchestrator.kubernetes.ClusterView.Report;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The events are those that an agent's own code writes. */
class ClusterVerdictTest {
  private static final Instant LONG_AGO = START.minus(Duration.ofDays(1));

  private final EventBench bench = new EventBench();
  private Machine machine = new Machine("node-1", true, null);
  private List<Agent> agents = List.of(agent(LONG_AGO, LONG_AGO));
  private List<Erased> erased = List.of();

  @Test
  void followsAFindingThroughItsCausesToItsEnd() {
    assertThat(status()).isEqualTo(new ClusterStatus(1, List.of(), List.of()));

    bench.observe(stuck(0, holder(41, "logs/a", "one")));
    bench.observe(stuck(0, holder(42, "logs/b", "two")));
    bench.pass(ofMinutes(45));

    assertThat(status().findings())
        .singleElement()
        .extracting(Open::sandbox, Open::since, Open::confirmed, Open::holder, Open::command)
        .containsExactly(
            "shop/db-0",
            START,
            true,
            "filebeat (pid 42, pod logs/b): open file two",
            "kubectl -n ops exec agent -- sandsweep scan");

    bench.observe();

    assertThat(status()).isEqualTo(new ClusterStatus(1, List.of(), List.of()));
  }

  @Test
  void aSummaryCounts() {
    bench.observe(manyStuck(0, 200));

    assertThat(status().findings().stream().mapToInt(Open::count).sum()).isEqualTo(200);
  }

  @Test
  void aNodeWithoutAWorkingAgentIsBlindAndKeepsItsFindings() {
    bench.observe(stuck(0));

    agents = List.of();
    assertThat(blindness()).isEqualTo("it has no agent");
    assertThat(status().findings()).map(Open::confirmed).containsExactly(false);

    agents = List.of(agent(LONG_AGO, null));
    assertThat(blindness()).isEqualTo("its agent is not Ready; see kubectl -n ops logs agent");

    agents = List.of(agent(LONG_AGO, null), agent(LONG_AGO, LONG_AGO));
    assertThat(status().blind()).isEmpty();

    machine = new Machine("node-1", false, null);
    assertThat(blindness()).contains("kubelet");
  }

  @Test
  void aNewAgentCannotKnowUntilItCouldHaveCalledSomethingStuck() {
    agents = List.of(agent(START, START));
    bench.pass(ofSeconds(80));
    assertThat(blindness()).endsWith("ask again in 10s");

    bench.pass(ofSeconds(10));
    assertThat(status().blind()).isEmpty();
  }

  @Test
  void aPredecessorsFindingCountsUntilTheNewAgentHasHadTimeToRepeatIt() {
    bench.observe(stuck(0));
    Instant restart = START.plusSeconds(5);
    agents = List.of(agent(restart, restart));

    assertThat(statusAt(restart.plus(ofMinutes(12))).findings())
        .map(Open::confirmed)
        .containsExactly(false);
    assertThat(statusAt(restart.plus(ofMinutes(13))).findings()).isEmpty();

    agents = List.of(agent(restart, null));
    assertThat(statusAt(restart.plus(ofMinutes(50))).findings()).hasSize(1);
  }

  @Test
  void aFindingThatIsNoLongerRefreshedStillCounts() {
    bench.observe(stuck(0));

    assertThat(statusAt(START.plus(ofMinutes(50))).findings())
        .map(Open::confirmed)
        .containsExactly(false);
  }

  @Test
  void eventsOfANewerVersionAreNotGuessedAt() {
    bench.observe(stuck(0));
    bench.observe();
    bench.events().get(0).getMetadata().getAnnotations().put(EventMarks.VERSION, "2");

    assertThat(blindness()).contains("version '2'", "newer");
  }

  @Test
  void aTrueConditionWithoutAnEventIsNoAllClearUnlessItIsAbandoned() {
    machine = new Machine("node-1", true, START);
    assertThat(blindness()).contains("SandboxTeardownStuck");

    machine = new Machine("node-1", true, LONG_AGO);
    assertThat(status().blind()).isEmpty();
  }

  @Test
  void anEventThatWentWithItsNamespaceLeavesTheNodeBlindUntilItIsBack() {
    bench.observe(stuck(0));
    bench.stored.clear();
    erased = List.of(new Erased("node-1", "shop/db-0", START));
    assertThat(blindness()).contains("shop/db-0", "namespace");

    bench.pass(ofMinutes(10));

    assertThat(status().blind()).isEmpty();
    assertThat(status().findings()).hasSize(1);
  }

  private static Agent agent(Instant started, Instant readySince) {
    return new Agent("node-1", "ops", "agent", started, readySince, ofMinutes(1));
  }

  private String blindness() {
    assertThat(status().blind()).map(Blind::node).containsExactly("node-1");
    return status().blind().get(0).reason();
  }

  private ClusterStatus status() {
    return statusAt(bench.now.wall());
  }

  private ClusterStatus statusAt(Instant now) {
    List<Report> reports = bench.events().stream().map(Report::of).toList();
    return ClusterVerdict.judge(new ClusterView(List.of(machine), agents, reports, erased), now);
  }
}
