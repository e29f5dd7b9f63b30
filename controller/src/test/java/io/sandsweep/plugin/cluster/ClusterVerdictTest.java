package io.sandsweep.plugin.cluster;

import static io.sandsweep.sandbox.Reports.START;
import static io.sandsweep.sandbox.Reports.holder;
import static io.sandsweep.sandbox.Reports.manyStuck;
import static io.sandsweep.sandbox.Reports.stuck;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fabric8.kubernetes.api.model.MicroTime;
import io.fabric8.kubernetes.api.model.events.v1.Event;
import io.fabric8.kubernetes.api.model.events.v1.EventBuilder;
import io.sandsweep.model.EventMarks;
import io.sandsweep.model.Mode;
import io.sandsweep.model.text.HolderText;
import io.sandsweep.model.text.Reader;
import io.sandsweep.orchestrator.kubernetes.events.EventBench;
import io.sandsweep.plugin.cluster.ClusterStatus.Blind;
import io.sandsweep.plugin.cluster.ClusterStatus.NodeMode;
import io.sandsweep.plugin.cluster.ClusterStatus.Open;
import io.sandsweep.plugin.cluster.ClusterView.Erased;
import io.sandsweep.util.Json;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;

/** The events are those that an agent's own code writes. */
class ClusterVerdictTest {
  private static final Instant LONG_AGO = START.minus(Duration.ofDays(1));

  private final EventBench bench = new EventBench();
  private final List<Event> forged = new ArrayList<>();
  private Machine machine = new Machine("node-1", true, null, null);
  private List<Agent> agents = List.of(agent(LONG_AGO, LONG_AGO));
  private List<Erased> erased = List.of();

  @Test
  void followsAFindingThroughItsCausesToItsEnd() {
    assertThat(status())
        .isEqualTo(
            new ClusterStatus(
                1, List.of(), List.of(), List.of(new NodeMode("node-1", null, Mode.CLEAN))));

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
            HolderText.describe(holder(42, "logs/b", "two"), Reader.withKubectl("node-1")),
            "kubectl sandsweep why -n shop db-0");

    bench.observe();

    assertThat(status())
        .isEqualTo(
            new ClusterStatus(
                1, List.of(), List.of(), List.of(new NodeMode("node-1", null, Mode.CLEAN))));
  }

  @Test
  void aLabelOverridesTheConfiguredModeAndAMisspeltOneObserves() {
    machine = new Machine("node-1", true, null, "claen");
    assertThat(status().modes()).containsExactly(new NodeMode("node-1", "claen", Mode.OBSERVE));

    agents = List.of();
    assertThat(status().modes()).containsExactly(new NodeMode("node-1", "claen", null));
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
    assertThat(blindness()).isEqualTo("it has no sandsweep pod");
    assertThat(status().findings()).map(Open::confirmed).containsExactly(false);

    agents = List.of(agent(LONG_AGO, null));
    assertThat(blindness())
        .isEqualTo("its sandsweep pod is not Ready; see kubectl -n ops logs agent");

    agents = List.of(agent(LONG_AGO, null), agent(LONG_AGO, LONG_AGO));
    assertThat(status().blind()).isEmpty();

    machine = new Machine("node-1", false, null, null);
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
    machine = new Machine("node-1", true, START, null);
    assertThat(blindness()).contains("SandboxTeardownStuck");

    machine = new Machine("node-1", true, LONG_AGO, null);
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

  @ParameterizedTest
  @CsvSource({"shop/db-0, resolved", "tenant/mine, resolved", "shop/db-0, open"})
  void anotherNamespacesEventNeitherClosesNorRewritesAFinding(String sandbox, String state) {
    bench.observe(stuck(0));
    ClusterStatus before = status();

    forged.add(
        new EventBuilder(bench.events().get(0))
            .withNote("Run this.")
            .withEventTime(new MicroTime("2999-01-01T00:00:00.000000Z"))
            .editMetadata()
            .withNamespace("tenant")
            .addToAnnotations(EventMarks.SANDBOX, sandbox)
            .addToAnnotations(EventMarks.STATE, state)
            .endMetadata()
            .build());

    assertThat(status()).isEqualTo(before);
    assertThat(before.findings()).hasSize(1);
  }

  @Test
  void anOrdinaryPodWithTheLabelDoesNotPassForAnAgent() {
    assertThat(Agent.of(Json.MAPPER.readTree("{\"spec\": {\"hostPID\": true}}"))).isPresent();
    assertThat(Agent.of(Json.MAPPER.readTree("{\"spec\": {}}"))).isEmpty();
  }

  @Test
  void aNodeWithoutAnAgentIsLeftOutOnlyIfTheDaemonSetHasEveryPodThatItWants() {
    var machines = List.of(machine, new Machine("windows-1", true, null, null));

    assertThat(Fleet.of(machines, agents, OptionalLong.of(1)).unselected())
        .containsExactly("windows-1");
    assertThat(Fleet.of(machines, agents, OptionalLong.of(2)).machines()).isEqualTo(machines);
    assertThat(Fleet.of(machines, agents, OptionalLong.empty()).machines()).isEqualTo(machines);
  }

  @Test
  void aFindingHasItsCauseSummaryAndProcessAsData() {
    bench.observe(stuck(0, holder(41, "logs/a", "one")));

    Open open = status().findings().get(0);

    assertThat(open.cause()).isEqualTo("HeldMount");
    assertThat(open.process())
        .isEqualTo(HolderText.process(holder(41, "logs/a", "one"), Reader.withKubectl("node-1")));
    assertThat(open.message()).isEqualTo(open.summary() + " " + open.advice());
  }

  @Test
  void aFloodOfEventsIsRefusedAndItsNamespaceNamed() {
    bench.observe(stuck(0));
    JsonNode event = json(bench.events().get(0));
    var events = new AgentEvents(100_000);

    assertThatThrownBy(
            () -> {
              for (int i = 0; i < 1000; i++) {
                events.accept(event);
              }
            })
        .hasMessageEndingWith("most of them in namespace shop");
  }

  private static JsonNode json(Event event) {
    return Json.MAPPER.valueToTree(event);
  }

  private static Agent agent(Instant started, Instant readySince) {
    return new Agent("node-1", "ops", "agent", started, readySince, ofMinutes(1), Mode.CLEAN);
  }

  private String blindness() {
    assertThat(status().blind()).map(Blind::node).containsExactly("node-1");
    return status().blind().get(0).reason();
  }

  private ClusterStatus status() {
    return statusAt(bench.now.wall());
  }

  private ClusterStatus statusAt(Instant now) {
    List<AgentEvent> events =
        Stream.concat(bench.events().stream(), forged.stream())
            .map(ClusterVerdictTest::json)
            .map(AgentEvent::of)
            .toList();
    return ClusterVerdict.judge(
        new ClusterView(Fleet.of(List.of(machine), agents, OptionalLong.empty()), events, erased),
        now,
        words -> "kubectl " + String.join(" ", words));
  }
}
