package io.sandsweep.orchestrator.kubernetes.events;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.sandsweep.model.EventMarks;
import io.sandsweep.model.Finding;
import io.sandsweep.model.Notice;
import io.sandsweep.model.Reason;
import io.sandsweep.model.Subject;
import io.sandsweep.model.text.FindingText;
import io.sandsweep.model.text.NoticeText;
import io.sandsweep.model.text.Reader;
import io.sandsweep.model.text.SummaryText;
import io.sandsweep.sandbox.status.OpenEvents;
import io.sandsweep.util.HostPath;
import io.sandsweep.util.Text;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What an Event says, before it is known where it goes and so what its readers may see. */
public sealed interface EventText {
  int NOTE_BYTES = EventMarks.TEXT_BYTES;

  Reason reason();

  /** Null if it is about the node. */
  @Nullable Subject subject();

  /** What happened. It is cut short if the note has no room. */
  String story(Reader reader);

  default String advice(Reader reader) {
    return "";
  }

  /** The volume whose claim is worth naming. */
  default Optional<String> persistentVolume() {
    return Optional.empty();
  }

  /** An event that stays open for as long as something is wrong. */
  sealed interface Lasting extends EventText {
    String key();

    /** What is worth a write when it changes. */
    String gist();

    Instant since();

    HostPath path();
  }

  record OfFinding(Finding finding) implements Lasting {
    @Override
    public Reason reason() {
      return finding.reason();
    }

    @Override
    public @Nullable Subject subject() {
      return finding.subject();
    }

    @Override
    public String story(Reader reader) {
      return new FindingText(finding, reader).summary();
    }

    @Override
    public String advice(Reader reader) {
      return new FindingText(finding, reader).advice();
    }

    @Override
    public Optional<String> persistentVolume() {
      return finding.diagnosis().place().persistentVolume();
    }

    @Override
    public String key() {
      return finding.key();
    }

    /** An event moves to the Node when its pod leaves the API. */
    @Override
    public String gist() {
      Subject subject = finding.subject();
      return Integer.toHexString(
          (finding.gist() + (subject != null && subject.listed())).hashCode());
    }

    @Override
    public Instant since() {
      return finding.since();
    }

    @Override
    public HostPath path() {
      return finding.path();
    }
  }

  /** Findings that have no event of their own. */
  record OfMany(Map<Reason, Integer> counts, Instant since) implements Lasting {
    int count() {
      return counts.values().stream().mapToInt(Integer::intValue).sum();
    }

    @Override
    public Reason reason() {
      return Reason.MANY_STUCK;
    }

    @Override
    public @Nullable Subject subject() {
      return null;
    }

    @Override
    public String story(Reader reader) {
      return SummaryText.manyFindings(counts);
    }

    @Override
    public String advice(Reader reader) {
      return SummaryText.seeAll(reader);
    }

    @Override
    public String key() {
      return reason().label();
    }

    @Override
    public String gist() {
      return counts.toString();
    }

    @Override
    public HostPath path() {
      return HostPath.ROOT;
    }
  }

  /** An event that the last agent left open. It is only ever closed, which changes no text. */
  record Inherited(OpenEvents.Entry entry) implements Lasting {
    @Override
    public Reason reason() {
      return entry.reason();
    }

    @Override
    public @Nullable Subject subject() {
      return entry.subject();
    }

    @Override
    public String story(Reader reader) {
      return "";
    }

    @Override
    public String key() {
      return entry.key();
    }

    @Override
    public String gist() {
      return entry.gist();
    }

    @Override
    public Instant since() {
      return entry.since();
    }

    @Override
    public HostPath path() {
      return HostPath.parse(entry.path());
    }
  }

  record OfNotice(Notice notice) implements EventText {
    @Override
    public Reason reason() {
      return notice.reason();
    }

    @Override
    public Subject subject() {
      return notice.subject();
    }

    @Override
    public String story(Reader reader) {
      return NoticeText.of(notice, reader);
    }

    @Override
    public Optional<String> persistentVolume() {
      return notice.place().persistentVolume();
    }
  }

  /** The end of a lasting event. */
  record OfEnd(Lasting ended, Duration after) implements EventText {
    @Override
    public Reason reason() {
      return Reason.RESOLVED;
    }

    @Override
    public @Nullable Subject subject() {
      return ended.subject();
    }

    @Override
    public String story(Reader reader) {
      return ended.reason() == Reason.MANY_STUCK
          ? SummaryText.MANY_ENDED
          : NoticeText.ended(ended.reason(), after, ended.path());
    }
  }

  /** Stands for {@code count} notices. {@code first} names the pods of the first few. */
  record OfFlood(Reason reason, int count, Duration within, List<String> first)
      implements EventText {
    @Override
    public @Nullable Subject subject() {
      return null;
    }

    @Override
    public String story(Reader reader) {
      return SummaryText.manyNotices(reason, count, within, first);
    }
  }

  /** Inert, and within the API's limit. A long story gives way to the advice and the command. */
  static String note(String story, String advice, String command) {
    String end =
        (advice.isEmpty() ? "" : " " + cut(advice, NOTE_BYTES / 2))
            + (command.isEmpty() ? "" : " " + cut(command, NOTE_BYTES / 3));
    return (cut(story, NOTE_BYTES - end.getBytes(UTF_8).length) + end).strip();
  }

  /** Inert, and cut between characters to at most so many bytes of UTF-8. */
  static String cut(String text, int limit) {
    String inert = Text.inert(text);
    byte[] bytes = inert.getBytes(UTF_8);
    if (bytes.length <= limit) {
      return inert;
    }
    int end = limit - "...".length();
    while ((bytes[end] & 0xC0) == 0x80) {
      end--;
    }
    return new String(bytes, 0, end, UTF_8) + "...";
  }
}
