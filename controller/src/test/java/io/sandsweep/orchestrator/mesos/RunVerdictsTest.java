package io.sandsweep.orchestrator.mesos;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sandsweep.linux.mount.Tables;
import io.sandsweep.model.Standing;
import io.sandsweep.sandbox.Sandbox;
import io.sandsweep.sandbox.Survey;
import io.sandsweep.sandbox.Verdict;
import io.sandsweep.sandbox.desired.Desired;
import io.sandsweep.util.HostPath;
import io.sandsweep.util.Json;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

class RunVerdictsTest {
  private static final RunLayout.Identity HERE =
      new RunLayout.Identity("S2", List.of(HostPath.of("/mesos")));

  static AgentState state(String more) throws IOException {
    String json = "{'id':'S2','flags':{'work_dir':'/mesos/','gc_delay':'2days'}," + more + "}";
    return AgentState.of(parse(json), HERE);
  }

  static JsonNode parse(String json) {
    return Json.MAPPER.readTree(json.replace('\'', '"'));
  }

  private static Verdict judge(String list, Map<String, String> evidence, Map<String, String> facts)
      throws IOException {
    var run = new Sandbox("c", "db", List.of(), List.of(), List.of(), evidence);
    Survey survey = Survey.of("", Tables.of("1 0 sda:/ /"), List.of(run), 0);
    AgentState state = state("'frameworks':[{'" + list + "':[{'id':'db','container':'c'}]}]");
    return new RunVerdicts(state, survey)
        .judge(new Desired.Question(run, List.of(), facts, true, Instant.EPOCH));
  }

  @ParameterizedTest
  @CsvSource({
    "executors, sentinel, '', WANTED",
    "executors, agent, S1, WANTED",
    "completed_executors, agent, S2, GONE",
    "hidden, agent, S2, UNKNOWN",
    "hidden, agent, S1, GONE",
    "hidden, sentinel, '', GONE",
    "hidden, standalone, '', UNKNOWN",
    "hidden, onlyACgroup, '', UNKNOWN"
  })
  void anOmittedRunIsDeadOnlyWithEvidenceEvenIfItIsNamed(
      String list, String key, String value, Standing standing) throws IOException {
    assertThat(judge(list, Map.of(key, value), Map.of()).standing()).isEqualTo(standing);
  }

  @Test
  void anEndThatWasSeenOutlastsItsEvidence() throws IOException {
    Verdict seen = judge("completed_executors", Map.of(), Map.of());
    assertThat(judge("hidden", Map.of(), seen.facts()).standing()).isEqualTo(Standing.GONE);
  }

  @ParameterizedTest
  @CsvSource({"1weeks, PT168H", "1.5days, PT36H", "30mins, PT30M", "1ms, PT1S", "0ns, PT0S"})
  void readsTheAgentsDurations(String text, Duration duration) throws IOException {
    assertThat(AgentState.duration(text)).isEqualTo(duration);
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "7", "1w", "-1days"})
  void guessesNoDelay(String text) {
    assertThatThrownBy(() -> AgentState.duration(text)).hasMessageContaining("gc_delay");
  }
}
