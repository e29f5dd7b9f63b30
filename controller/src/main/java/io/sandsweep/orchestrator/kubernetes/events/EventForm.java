package io.sandsweep.orchestrator.kubernetes.events;

import io.fabric8.kubernetes.api.model.MicroTime;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.ObjectReference;
import io.fabric8.kubernetes.api.model.events.v1.Event;
import io.fabric8.kubernetes.api.model.events.v1.EventSeries;
import io.sandsweep.model.EventMarks;
import io.sandsweep.model.Reason;
import io.sandsweep.model.Subject;
import io.sandsweep.model.text.FindingText;
import io.sandsweep.model.text.HolderText;
import io.sandsweep.model.text.Reader;
import io.sandsweep.model.text.SummaryText;
import java.time.Instant;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.temporal.ChronoUnit;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Fills in an {@code events.k8s.io/v1} Event, within the API's limits. */
public record EventForm(String nodeName, boolean hideOtherNamespaces) {
  private static final int INSTANCE_BYTES = 128;
  private static final int NAME_PREFIX = 200;
  private static final DateTimeFormatter MICROS =
      new DateTimeFormatterBuilder().appendInstant(6).toFormatter(Locale.ROOT);

  Event fill(EventDraft draft) {
    return fill(draft, null);
  }

  Event fill(EventDraft draft, Claims.@Nullable Claim claim) {
    EventText text = draft.text();
    Subject pod = draft.pod();
    ObjectReference regarding = pod == null ? node() : pod(pod);
    Reader reader =
        Reader.withKubectl(nodeName)
            .seeingOnly(
                name ->
                    pod == null
                        || !hideOtherNamespaces
                        || name.startsWith(regarding.getNamespace() + "/"))
            .knowing(claim == null ? Map.of() : Map.of(claim.volume(), claim.name()));
    Subject subject = text.subject();
    String about = pod == null && subject != null ? SummaryText.aboutPod(subject) : "";

    var metadata = new ObjectMeta();
    metadata.setName(name(regarding.getName(), draft.time()));
    metadata.setNamespace(pod == null ? EventMarks.NODE_NAMESPACE : regarding.getNamespace());
    metadata.setLabels(Map.of(EventMarks.LABEL, EventMarks.LABEL_VALUE));
    metadata.setAnnotations(annotations(draft, reader, claim));

    var event = new Event();
    event.setMetadata(metadata);
    event.setRegarding(regarding);
    event.setType(text.reason().isWarning() ? "Warning" : "Normal");
    event.setReason(text.reason().label());
    event.setAction(text.reason().kind() == Reason.Kind.FINDING ? "Inspect" : "TearDown");
    event.setNote(
        EventText.note(about + text.story(reader), text.advice(reader), pointer(text, reader)));
    event.setEventTime(new MicroTime(MICROS.format(draft.time())));
    event.setReportingController("sandsweep");
    event.setReportingInstance(EventText.cut(nodeName, INSTANCE_BYTES));
    if (draft.count() > 1) {
      var series = new EventSeries();
      series.setCount(draft.count());
      series.setLastObservedTime(new MicroTime(MICROS.format(draft.lastSeen())));
      event.setSeries(series);
    }
    return event;
  }

  /** The command that tells more, unless the advice already has one. */
  private static String pointer(EventText text, Reader reader) {
    return text instanceof EventText.OfFinding one
            && one.reason().isWarning()
            && !new FindingText(one.finding(), reader).leadsToThePlugin()
        ? SummaryText.seeMore(one.subject(), reader)
        : "";
  }

  /** A merge patch of all that may change in an Event. */
  static Map<String, Object> changes(Event event) {
    Map<String, Object> patch = new TreeMap<>();
    patch.put("metadata", Map.of("annotations", event.getMetadata().getAnnotations()));
    if (event.getSeries() != null) {
      patch.put("series", event.getSeries());
    }
    return patch;
  }

  private Map<String, String> annotations(
      EventDraft draft, Reader reader, Claims.@Nullable Claim claim) {
    EventText text = draft.text();
    Map<String, String> marks = new TreeMap<>();
    marks.put(EventMarks.VERSION, EventMarks.CURRENT_VERSION);
    marks.put(EventMarks.NODE, nodeName);
    Subject subject = text.subject();
    if (subject != null) {
      marks.put(EventMarks.SANDBOX, subject.name());
    }
    if (claim != null) {
      marks.put(EventMarks.CLAIM, claim.name());
    }
    if (text instanceof EventText.Lasting lasting) {
      marks.put(EventMarks.STATE, draft.open() ? EventMarks.OPEN : EventMarks.RESOLVED);
      marks.put(EventMarks.SUMMARY, text.story(reader));
      marks.put(EventMarks.NEXT_STEP, text.advice(reader));
      marks.put(EventMarks.FINDING, key(lasting.key()));
      marks.put(EventMarks.SINCE, seconds(lasting.since()));
    } else {
      marks.put(
          EventMarks.COUNT,
          Integer.toString(text instanceof EventText.OfFlood flood ? flood.count() : 1));
    }
    if (text instanceof EventText.OfFinding one) {
      marks.put(EventMarks.CAUSE, one.finding().cause().name());
      marks.put(EventMarks.HOLDER, HolderText.describe(one.finding().holders(), reader));
      marks.put(
          EventMarks.PROCESS,
          one.finding().holders().stream()
              .limit(1)
              .filter(it -> it.pid() != 0)
              .map(it -> HolderText.process(it, reader))
              .findFirst()
              .orElse(""));
    } else if (text instanceof EventText.OfMany many) {
      marks.put(EventMarks.COUNT, Integer.toString(many.count()));
    }
    marks.replaceAll((key, value) -> EventText.cut(value, EventText.NOTE_BYTES));
    return marks;
  }

  /** Long keys that begin alike must still differ once they are cut. */
  private static String key(String key) {
    String cut = EventText.cut(key, EventText.NOTE_BYTES / 2);
    return cut.equals(key) ? key : cut + "#" + Integer.toHexString(key.hashCode());
  }

  private static String seconds(Instant time) {
    return time.truncatedTo(ChronoUnit.SECONDS).toString();
  }

  /** The same for every try, so that a create whose answer was lost makes no twin. */
  private static String name(String object, Instant time) {
    String prefix = object.substring(0, Math.min(object.length(), NAME_PREFIX));
    long nanos = time.getEpochSecond() * 1_000_000_000L + time.getNano();
    return prefix.replaceFirst("[-.]+$", "") + "." + Long.toHexString(nanos);
  }

  /** kubectl looks for a Node's events under its name, and not its uid. */
  private ObjectReference node() {
    return reference("Node", nodeName, nodeName);
  }

  private static ObjectReference pod(Subject pod) {
    int slash = pod.name().indexOf('/');
    ObjectReference reference = reference("Pod", pod.name().substring(slash + 1), pod.id());
    reference.setNamespace(pod.name().substring(0, slash));
    return reference;
  }

  private static ObjectReference reference(String kind, String name, String uid) {
    var reference = new ObjectReference();
    reference.setApiVersion("v1");
    reference.setKind(kind);
    reference.setName(name);
    reference.setUid(uid);
    return reference;
  }
}
