package io.sandsweep.orchestrator.nomad;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sandsweep.linux.mount.Tables;
import io.sandsweep.model.Standing;
import io.sandsweep.sandbox.Part;
import io.sandsweep.sandbox.Part.Fate;
import io.sandsweep.sandbox.Sandbox;
import io.sandsweep.sandbox.Survey;
import io.sandsweep.sandbox.Symptom;
import io.sandsweep.sandbox.Verdict;
import io.sandsweep.sandbox.desired.Desired;
import io.sandsweep.util.HostPath;
import java.io.IOException;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class AllocVerdictsTest {
  private static final HostPath ROOT = HostPath.of("/alloc/a");
  private static final Map<String, String> WHOLE = Map.of("directory", "", "whole", "");
  private static final Map<String, String> HALF = Map.of("directory", "");
  private static final Part DATA = new Part(ROOT.resolve("alloc/data"), Fate.QUARANTINE, "");

  private Map<String, String> facts = Map.of();
  private String mount = "/alloc/a/web/secrets";
  private List<Part> parts = List.of(DATA);

  private static Allocation allocation(String json) throws IOException {
    return NomadFuzz.list(("[{" + json.replace('\'', '"') + "}]").getBytes(UTF_8)).get(0);
  }

  private static Survey survey(Sandbox sandbox, String mount) {
    return Survey.of("", Tables.of("1 0 sda:/ /\n2 1 tmp:/ " + mount), List.of(sandbox), 0);
  }

  private static Sandbox sandbox(Map<String, String> evidence) {
    return new Sandbox("a", "a", List.of(ROOT), List.of(), List.of(), evidence);
  }

  /** Remembers the facts for the next call, as the ledger does. */
  private Verdict judge(Map<String, String> evidence, Allocation... listed) {
    Sandbox sandbox = sandbox(evidence);
    var known = (Desired.Known) AllocVerdicts.of(List.of(listed), survey(sandbox, mount));
    Verdict verdict =
        known.judge(new Desired.Question(sandbox, parts, facts, false, Instant.EPOCH));
    facts = verdict.facts();
    return verdict;
  }

  private Fate fateOnceForgotten() {
    return ((Verdict.Over) judge(WHOLE)).disposal().parts().get(0).fate();
  }

  @ParameterizedTest
  @CsvSource({
    "tmp:/, web/secrets, 0",
    "tmp:/, web/private, 0",
    "dev:/, web/dev, 0",
    "proc:/, web/proc, 0",
    "sda:/alloc/a/alloc, web/alloc, 0",
    "sda:/alloc/a/alloc/data, web/local/own, 0",
    "sda:/srv, web/local/share, 1",
    "sda:/srv, web/local/secrets, 1",
    "sda:/srv, alloc/secrets, 1",
    "nfs:/, alloc/data, 1"
  })
  void aMountThatNomadDoesNotUnmountIsAtRiskWhileNomadListsIt(
      String source, String point, int findings) throws IOException {
    String table = "1 0 sda:/ /\n2 1 " + source + " /alloc/a/" + point;

    assertThat(symptoms(table, allocation("'ID':'a','ClientStatus':'running'"))).hasSize(findings);
    assertThat(symptoms(table)).isEmpty();
  }

  @Test
  void nomadUnmountsOnlyTheTopOfAStack() throws IOException {
    String table = "1 0 sda:/ /\n2 1 sda:/srv /alloc/a/web/secrets\n3 2 tmp:/ /alloc/a/web/secrets";

    assertThat(symptoms(table, allocation("'ID':'a','ClientStatus':'running'"))).hasSize(1);
  }

  @ParameterizedTest
  @CsvSource({"complete, NomadCollected", "running, NomadCollector"})
  void aMountInAHalfDeletedAllocationIsALoss(String status, String cause) throws IOException {
    String table = "1 0 sda:/ /\n2 1 sda:/srv /alloc/a/web/local/share";
    Survey survey = Survey.of("", Tables.of(table), List.of(sandbox(HALF)), 0);
    var listed = List.of(allocation("'ID':'a','ClientStatus':'" + status + "'"));

    assertThat(((Desired.Known) AllocVerdicts.of(listed, survey)).symptoms())
        .extracting(symptom -> symptom.cause().name())
        .containsExactly(cause);
  }

  private static List<Symptom> symptoms(String table, Allocation... listed) {
    Survey survey = Survey.of("", Tables.of(table), List.of(sandbox(WHOLE)), 0);
    return ((Desired.Known) AllocVerdicts.of(List.of(listed), survey)).symptoms();
  }

  @ParameterizedTest
  @ValueSource(strings = {"pending", "running", "complete", "failed", "lost", "unknown", "novel"})
  void whatNomadListsIsNomads(String status) throws IOException {
    var listed = allocation("'ID':'a','DesiredStatus':'stop','ClientStatus':'" + status + "'");
    assertThat(judge(WHOLE, listed).standing()).isEqualTo(Standing.WANTED);
  }

  @ParameterizedTest
  @CsvSource({"pending, WANTED", "running, WANTED", "lost, WANTED", "complete, GONE"})
  void soIsThePredecessorOfAnUnfinishedOne(String status, Standing standing) throws IOException {
    var next =
        allocation(
            "'ID':'b','PreviousAllocation':'a','DesiredStatus':'stop','ClientStatus':'%s'"
                .formatted(status));
    assertThat(judge(WHOLE, next).standing()).isEqualTo(standing);
  }

  @ParameterizedTest
  @CsvSource({"complete, dead, false", "complete, running, true", "lost, dead, true"})
  void aHalfDeletedOneIsEndingAndMayStillRun(String status, String task, boolean running)
      throws IOException {
    var listed =
        allocation(
            "'ID':'a','ClientStatus':'%s','TaskStates':{'t':{'State':'%s'}}"
                .formatted(status, task));
    var verdict = (Verdict.Over) judge(HALF, listed);
    assertThat(verdict.standing()).isEqualTo(Standing.ENDING);
    assertThat(verdict.running()).isEqualTo(running);
  }

  @Test
  void oneThatIsMeantToRunIsNeverTakenForHalfDeleted() throws IOException {
    var listed = allocation("'ID':'a','DesiredStatus':'run','ClientStatus':'running'");
    assertThat(judge(HALF, listed).standing()).isEqualTo(Standing.WANTED);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      value = {
        "{'Sticky':false}|DELETE",
        "{'Sticky':true}|QUARANTINE",
        "{'Sticky':false,'Migrate':true}|QUARANTINE",
        "null|QUARANTINE"
      })
  void onlyADiskRememberedAsNotStickyIsDeleted(String disk, Fate fate) throws IOException {
    assertThat(fateOnceForgotten()).isEqualTo(Fate.QUARANTINE);
    judge(
        WHOLE,
        allocation(
            "'ID':'a','TaskGroup':'g','Job':{'TaskGroups':[{'Name':'other','EphemeralDisk':{'Sticky':false}},{'Name':'g','EphemeralDisk':%s}]}"
                .formatted(disk)));
    assertThat(fateOnceForgotten()).isEqualTo(fate);
  }

  @ParameterizedTest
  @CsvSource({
    "alloc/data, DELETE",
    "web/local, DELETE",
    "local, QUARANTINE",
    "data, QUARANTINE",
    "web/alloc, QUARANTINE",
    "web/data, QUARANTINE"
  })
  void ofWhatIsToBeQuarantinedOnlyTheEphemeralDiskIsDeleted(String path, Fate fate)
      throws IOException {
    parts = List.of(new Part(ROOT.resolve(path), Fate.QUARANTINE, ""));
    judge(
        WHOLE,
        allocation(
            "'ID':'a','TaskGroup':'g','Job':{'TaskGroups':[{'Name':'g','EphemeralDisk':{'Sticky':false}}]}"));

    assertThat(fateOnceForgotten()).isEqualTo(fate);
  }

  @Test
  void filesAtAFormerMountPointAreNeverDeleted() {
    parts = List.of(new Part(ROOT.resolve("web/srv"), Fate.DELETE, ""));
    mount = "/alloc/a/web/srv2";
    assertThat(fateOnceForgotten()).isEqualTo(Fate.DELETE);
    mount = "/alloc/a/web/srv/db";
    judge(WHOLE);
    mount = "/elsewhere";
    assertThat(fateOnceForgotten()).isEqualTo(Fate.QUARANTINE);
  }

  @Test
  void aLoneNetworkNamespaceIsNomadsOnlyIfItIsRemembered() throws IOException {
    Map<String, String> lone = Map.of("onlyANamespace", "");
    assertThat(judge(lone).standing()).isEqualTo(Standing.UNKNOWN);
    judge(WHOLE, allocation("'ID':'a'"));
    assertThat(judge(lone).standing()).isEqualTo(Standing.GONE);
  }

  @Test
  void runningAllocationsWithNoDirectoryMeanTheWrongDirectory() throws IOException {
    var other = allocation("'ID':'b','DesiredStatus':'run','ClientStatus':'running'");
    assertThat(AllocVerdicts.of(List.of(other), survey(sandbox(WHOLE), mount)))
        .isInstanceOf(Desired.Unknown.class);
  }

  @ParameterizedTest
  @ValueSource(strings = {"null", "{}", "[{}]", "[1]"})
  void anAnswerOfAnotherShapeIsNotAnEmptyNode(String json) {
    assertThatThrownBy(() -> NomadFuzz.list(json.getBytes(UTF_8)))
        .hasMessageContaining("not a list of allocations");
  }
}
