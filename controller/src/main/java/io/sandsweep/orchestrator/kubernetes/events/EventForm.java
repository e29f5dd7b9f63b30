package io.sandsweep.orchestrator.kubernetes.events;

import io.fabric8.kubernetes.api.model.MicroTime;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.ObjectReference;
import io.fabric8.kubernetes.api.model.events.v1.Event;
import io.fabric8.kubernetes.api.model.events.v1.EventSeries;
import io.sandsweep.model.Reason;
import io.sandsweep.model.Subject;
import io.sandsweep.orchestrator.kubernetes.kubelet.VolumeNames;
import io.sandsweep.sandbox.status.Finding;
import java.time.Instant;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.temporal.ChronoUnit;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Fills in an {@code events.k8s.io/v1} Event, within the API's limits. */
record EventForm(String nodeName, boolean hideOtherNamespaces) {
  private static final int INSTANCE_BYTES = 128;
  private static final int NAME_PREFIX = 200;
  private static final DateTimeFormatter MICROS =
      new DateTimeFormatterBuilder().appendInstant(6).toFormatter(Locale.ROOT);

  Event fill(EventDraft draft) {
    return fill(draft, null);
  }

  Event fill(EventDraft draft, ClaimNames.@Nullable Claim claim) {
    EventText text = draft.text();
    Subject pod = draft.pod();
    ObjectReference regarding = pod == null ? node() : pod(pod);
    Predicate<String> mayName =
        name ->
            pod == null || !hideOtherNamespaces || name.startsWith(regarding.getNamespace() + "/");
    Subject subject = text.subject();
    String about = pod == null && subject != null ? "Pod " + subject.name() + ": " : "";

    var metadata = new ObjectMeta();
    metadata.setName(name(regarding.getName(), draft.time()));
    metadata.setNamespace(pod == null ? EventMarks.NODE_NAMESPACE : regarding.getNamespace());
    metadata.setLabels(Map.of(EventMarks.LABEL, EventMarks.LABEL_VALUE));
    metadata.setAnnotations(annotations(draft, mayName, claim));

    var event = new Event();
    event.setMetadata(metadata);
    event.setRegarding(regarding);
    event.setType(text.reason().kind() == Reason.Kind.NORMAL ? "Normal" : "Warning");
    event.setReason(text.reason().label());
    event.setAction(text.reason().kind() == Reason.Kind.FINDING ? "Inspect" : "TearDown");
    event.setNote(note(text, about + text.story(mayName), claim));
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

  private String note(EventText text, String story, ClaimNames.@Nullable Claim claim) {
    var commands = new LaptopCommands(nodeName, text.subject());
    String told =
        commands.in(
            claim == null ? story : VolumeNames.withClaim(story, claim.volume(), claim.name()));
    String advice = commands.in(text.advice());
    return EventText.note(
        told, advice, text instanceof EventText.OfNotice ? "" : commands.after(advice));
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
      EventDraft draft, Predicate<String> mayName, ClaimNames.@Nullable Claim claim) {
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
    if (text instanceof EventText.OfNotice notice) {
      marks.put(EventMarks.COUNT, Integer.toString(notice.count()));
    } else {
      marks.put(EventMarks.STATE, draft.open() ? EventMarks.OPEN : EventMarks.RESOLVED);
      marks.put(EventMarks.NEXT_STEP, new LaptopCommands(nodeName, subject).in(text.advice()));
    }
    if (text instanceof EventText.OfFinding one) {
      Finding finding = one.finding();
      marks.put(EventMarks.FINDING, key(finding));
      marks.put(EventMarks.SINCE, seconds(finding.since()));
      marks.put(EventMarks.HOLDER, finding.holders(mayName));
    } else if (text instanceof EventText.OfMany many) {
      marks.put(EventMarks.FINDING, Reason.MANY_STUCK.label());
      marks.put(EventMarks.SINCE, seconds(many.since()));
      marks.put(EventMarks.COUNT, Integer.toString(many.count()));
    }
    marks.replaceAll((key, value) -> EventText.cut(value, EventText.NOTE_BYTES));
    return marks;
  }

  /** Long keys that begin alike must still differ once they are cut. */
  private static String key(Finding finding) {
    String key = finding.key();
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
