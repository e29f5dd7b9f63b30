package io.sandsweep.orchestrator.kubernetes.events;

import static io.sandsweep.orchestrator.kubernetes.events.EventBench.mark;
import static io.sandsweep.sandbox.Reports.START;
import static io.sandsweep.sandbox.Reports.finding;
import static io.sandsweep.sandbox.Reports.holder;
import static io.sandsweep.sandbox.Reports.stuck;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.events.v1.Event;
import io.sandsweep.model.Finding;
import io.sandsweep.model.Place;
import io.sandsweep.model.Reason;
import io.sandsweep.model.Subject;
import io.sandsweep.model.TeardownCause;
import io.sandsweep.model.text.FindingText;
import io.sandsweep.model.text.HolderText;
import io.sandsweep.model.text.Reader;
import io.sandsweep.orchestrator.kubernetes.api.ApiRefusal;
import io.sandsweep.orchestrator.kubernetes.events.EventOutbox.Answer;
import io.sandsweep.orchestrator.kubernetes.events.EventOutbox.Write;
import io.sandsweep.util.HostPath;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class EventFormTest {
  private static final String ADVICE = "Restart that pod.";

  private final EventForm form = new EventForm("node-1", false);

  @Test
  void aListedPodGetsTheEvent() {
    Finding finding = stuck(0, holder(41, "logs/a", "wal/1.log"));
    Event event = form.fill(draft(finding));
    Reader reader = Reader.withKubectl("node-1");
    var text = new FindingText(finding, reader);

    assertThat(event.getMetadata().getNamespace()).isEqualTo("shop");
    assertThat(event.getRegarding())
        .extracting("kind", "namespace", "name", "uid")
        .containsExactly("Pod", "shop", "db-0", "uid-0");
    assertThat(event.getEventTime().getTime()).isEqualTo("2026-03-01T12:00:00.000000Z");
    assertThat(event.getNote()).isEqualTo(text.message());
    assertThat(event.getMetadata().getAnnotations())
        .hasSize(11)
        .containsEntry("sandsweep.io/summary", text.summary())
        .containsEntry(
            "sandsweep.io/process", HolderText.process(holder(41, "logs/a", "wal/1.log"), reader))
        .containsAllEntriesOf(
            Map.of(
                "sandsweep.io/version",
                "1",
                "sandsweep.io/node",
                "node-1",
                "sandsweep.io/finding",
                "UnmountStuck/uid-0",
                "sandsweep.io/state",
                "open",
                "sandsweep.io/since",
                "2026-03-01T12:00:00Z",
                "sandsweep.io/sandbox",
                "shop/db-0",
                "sandsweep.io/holder",
                HolderText.describe(finding.holders(), reader),
                "sandsweep.io/cause",
                "HeldMount",
                "sandsweep.io/next-step",
                text.advice()));
  }

  @Test
  void theNodeGetsItOtherwiseHoweverLongItsName() {
    String node = "n".repeat(199) + "." + "m".repeat(53);
    var gone = new Subject("uid-0", "uid-0", false);
    Event event = new EventForm(node, false).fill(draft(finding(Reason.UNMOUNT_STUCK, gone)));

    assertThat(event.getMetadata().getNamespace()).isEqualTo("default");
    assertThat(event.getMetadata().getName()).matches("n{199}\\.[0-9a-f]{16}");
    assertThat(event.getRegarding()).extracting("kind", "uid").containsExactly("Node", node);
    assertThat(event.getReportingInstance()).hasSize(128);
    assertThat(mark(event, "node")).isEqualTo(node);
  }

  @Test
  void hidesOtherNamespacesEverywhereInAPodsEvent() {
    var hiding = new EventForm("node-1", true);
    EventDraft draft =
        draft(stuck(0, holder(41, "shop-b/spy", "secret"), holder(42, "shop/web", "own")));

    assertThat(hiding.fill(draft).toString())
        .contains("shop/web")
        .doesNotContain("shop-b", "spy", "secret");
    assertThat(hiding.fill(draft.movedToNode()).getNote()).contains("shop-b/spy");
  }

  @ParameterizedTest
  @ValueSource(strings = {"a", "é", "語", "🧹", "\033", "\udcff"})
  void aLongNoteIsCutBetweenCharactersAndKeepsItsAdvice(String character) {
    for (int shift = 0; shift < 4; shift++) {
      String note = EventText.note("x".repeat(shift) + character.repeat(2000), ADVICE, "");

      assertThat(note.getBytes(UTF_8).length).isBetween(1021, 1024);
      assertThat(note).endsWith("... " + ADVICE).doesNotContain("\ufffd", "?", "\033");
    }
  }

  @ParameterizedTest
  @CsvSource({
    "shop/db-0, kubectl sandsweep clean --node node-1 --now -n shop db-0",
    "uid-0, sandsweep clean --mode clean --now uid-0",
    "shop/$(reboot), sandsweep clean --mode clean --now uid-0"
  })
  void adviceHasACommandForALaptopIfThePodsNameIsSafe(String name, String command) {
    var finding =
        finding(
            new TeardownCause.RemovalPaused("why"),
            new Subject("uid-0", name, false),
            Place.at(HostPath.ROOT));

    assertThat(form.fill(draft(finding)).getNote()).contains("`" + command + "`");
  }

  @Test
  void longKeysStayDistinct() {
    String deep = "x".repeat(2000);
    Event one = form.fill(draft(finding(Reason.CGROUP_STUCK, new Subject(deep + 1, "a", false))));
    Event two = form.fill(draft(finding(Reason.CGROUP_STUCK, new Subject(deep + 2, "a", false))));

    assertThat(mark(one, "finding")).isNotEqualTo(mark(two, "finding"));
  }

  @ParameterizedTest
  @CsvSource({
    "true,  403, NamespaceTerminating, being terminated, TURNED_AWAY",
    "true,  403, ,                     exceeded quota: q, TURNED_AWAY",
    "true,  404, ,                     no such namespace, TURNED_AWAY",
    "true,  403, ,                     cannot create,     FAILED",
    "true,  409, ,                     already exists,    EXISTS",
    "true,  500, ,                     timed out,         FAILED",
    "false, 404, ,                     not found,         MISSING",
    "false, 409, ,                     conflict,          FAILED"
  })
  void readsARefusal(boolean create, int code, String cause, String message, Answer expected) {
    var refusal = new ApiRefusal(code, message, cause == null ? List.of() : List.of(cause));
    var write = new Write(null, draft(stuck(0)), create);

    assertThat(EventReporter.read(write, refusal)).isEqualTo(expected);
  }

  @Test
  void theReferenceHasEveryAnnotation() throws IOException {
    String reference = Files.readString(Path.of("../docs/reference/events.md"));

    for (Reason reason : Reason.values()) {
      var notice = new EventText.OfFlood(reason, 1, Duration.ZERO, List.of());
      Event event = form.fill(EventDraft.of(notice, START, false));
      assertThat(reference).contains(event.getMetadata().getAnnotations().keySet());
    }
    assertThat(reference)
        .contains(form.fill(draft(stuck(0))).getMetadata().getAnnotations().keySet());
  }

  private static EventDraft draft(Finding finding) {
    return EventDraft.of(new EventText.OfFinding(finding), START, true);
  }
}
