package io.sandsweep.orchestrator.kubernetes.events;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.sandsweep.model.Reason;
import io.sandsweep.model.Subject;
import io.sandsweep.sandbox.NodeCommand;
import io.sandsweep.sandbox.status.Finding;
import io.sandsweep.sandbox.status.Notice;
import io.sandsweep.sandbox.status.TracedHolder;
import io.sandsweep.util.Text;
import java.time.Instant;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** What an Event says, before it is known where it goes and so what its readers may see. */
public sealed interface EventText {
  int NOTE_BYTES = 1024;

  Reason reason();

  /** Null if it is about the node. */
  @Nullable Subject subject();

  /** What happened. It is cut short if the note has no room. */
  String story(Predicate<String> mayName);

  String advice();

  record OfFinding(Finding finding) implements EventText {
    @Override
    public Reason reason() {
      return finding.reason();
    }

    @Override
    public @Nullable Subject subject() {
      return finding.subject();
    }

    @Override
    public String story(Predicate<String> mayName) {
      List<TracedHolder> tracedHolders = finding.tracedHolders();
      return finding.summary()
          + (tracedHolders.isEmpty() ? "" : " Held by " + finding.holders(mayName) + ".");
    }

    @Override
    public String advice() {
      return finding.advice();
    }
  }

  /** Findings that have no event of their own. */
  record OfMany(int count, String breakdown, Instant since) implements EventText {
    @Override
    public Reason reason() {
      return Reason.MANY_STUCK;
    }

    @Override
    public @Nullable Subject subject() {
      return null;
    }

    @Override
    public String story(Predicate<String> mayName) {
      return "Too much is wrong on this node to report one by one: so far %s more (%s)."
          .formatted(count, breakdown);
    }

    @Override
    public String advice() {
      return "To see it all, " + NodeCommand.SCAN;
    }
  }

  /** A notice, or with a {@code count} above 1 the summary of so many. */
  record OfNotice(Reason reason, @Nullable Subject subject, String message, int count)
      implements EventText {
    static OfNotice of(Notice notice) {
      return new OfNotice(notice.reason(), notice.subject(), notice.message(), 1);
    }

    @Override
    public String story(Predicate<String> mayName) {
      return message;
    }

    @Override
    public String advice() {
      return "";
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
