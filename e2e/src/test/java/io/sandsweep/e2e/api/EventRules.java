package io.sandsweep.e2e.api;

import static io.sandsweep.e2e.api.Json.text;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import tools.jackson.databind.JsonNode;

/** What kube-apiserver demands of an {@code events.k8s.io/v1} Event, and kubectl of a Node's. */
final class EventRules {
  private static final String LABEL = "[a-z0-9]([-a-z0-9]*[a-z0-9])?";
  private static final String WORD = "[A-Za-z0-9]([-\\w.]{0,61}[A-Za-z0-9])?";
  private static final Pattern SUBDOMAIN =
      Pattern.compile("(?=.{1,253}$)" + LABEL + "(\\." + LABEL + ")*");
  private static final Pattern QUALIFIED_NAME =
      Pattern.compile("(" + LABEL + "(\\." + LABEL + ")*/)?" + WORD);
  private static final Pattern LABEL_VALUE = Pattern.compile("(" + WORD + ")?");
  private static final Pattern MICRO_TIME =
      Pattern.compile("\\d{4}-\\d\\d-\\d\\dT\\d\\d:\\d\\d:\\d\\d\\.\\d{6}(Z|[+-]\\d\\d:\\d\\d)");
  private static final Pattern TYPE = Pattern.compile("Normal|Warning");
  private static final Set<String> MUTABLE = Set.of("series", "metadata");

  private final JsonNode event;
  private final List<String> broken = new ArrayList<>();

  private EventRules(JsonNode event) {
    this.event = event;
  }

  /** The rules that a new event breaks, each led by its field. */
  static List<String> checkNew(JsonNode event) {
    var rules = new EventRules(event);
    rules.checkFields();
    rules.checkMetadata();
    rules.checkSubject();
    rules.checkSeries();
    return rules.broken;
  }

  static List<String> checkChange(JsonNode before, JsonNode after) {
    List<String> broken = checkNew(after);
    var fields = new TreeSet<>(before.propertyNames());
    fields.addAll(after.propertyNames());
    fields.stream()
        .filter(field -> !MUTABLE.contains(field) && !before.path(field).equals(after.path(field)))
        .forEach(field -> broken.add(field + ": is immutable"));
    return broken;
  }

  private void checkFields() {
    for (String field : List.of("reason", "action", "reportingInstance")) {
      require(!value(field).isEmpty(), field, "is required");
      atMost(field, 128);
    }
    atMost("note", 1024);
    matches("type", TYPE, "must be Normal or Warning");
    matches("eventTime", MICRO_TIME, "is required, with microseconds");
    matches("reportingController", QUALIFIED_NAME, "is required, as a qualified name");
    for (String field : event.propertyNames()) {
      require(!field.startsWith("deprecated") || !event.hasNonNull(field), field, "must be unset");
    }
  }

  private void checkMetadata() {
    matches("metadata.name", SUBDOMAIN, "must be a DNS subdomain");
    for (var label : event.at("/metadata/labels").properties()) {
      require(
          QUALIFIED_NAME.matcher(label.getKey()).matches()
              && LABEL_VALUE.matcher(label.getValue().asString()).matches(),
          "metadata.labels",
          "cannot hold " + label);
    }
    for (String key : event.at("/metadata/annotations").propertyNames()) {
      require(QUALIFIED_NAME.matcher(key).matches(), "metadata.annotations", "cannot hold " + key);
    }
  }

  private void checkSubject() {
    String home = value("regarding.namespace").isEmpty() ? "default" : value("regarding.namespace");
    require(value("metadata.namespace").equals(home), "metadata.namespace", "must be " + home);
    if (value("regarding.kind").equals("Node")) {
      require(
          value("regarding.uid").equals(value("regarding.name")),
          "regarding.uid",
          "must be the node's name");
    }
  }

  private void checkSeries() {
    if (event.hasNonNull("series")) {
      require(event.at("/series/count").asInt(0) >= 2, "series.count", "must be at least 2");
      matches("series.lastObservedTime", MICRO_TIME, "is required, with microseconds");
    }
  }

  private void atMost(String field, int bytes) {
    require(value(field).getBytes(UTF_8).length <= bytes, field, "is over " + bytes + " bytes");
  }

  private void matches(String field, Pattern pattern, String rule) {
    require(pattern.matcher(value(field)).matches(), field, rule);
  }

  private void require(boolean holds, String field, String rule) {
    if (!holds) {
      broken.add(field + ": " + rule);
    }
  }

  private String value(String field) {
    return text(event, "/" + field.replace('.', '/'));
  }
}
