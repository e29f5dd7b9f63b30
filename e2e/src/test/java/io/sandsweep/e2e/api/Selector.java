package io.sandsweep.e2e.api;

import java.util.Arrays;
import java.util.List;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import tools.jackson.databind.JsonNode;

/** Which objects a list or watch asks for: its namespace, field selector and label selector. */
final class Selector {
  private static final Pattern COMPARISON = Pattern.compile("([^!=\\s]+)\\s*(!=|==|=)\\s*(.*)");
  private static final Pattern MEMBERSHIP = Pattern.compile("(\\S+) (in|notin) \\((.*)\\)");
  private static final Pattern COMMA_OUTSIDE_BRACKETS = Pattern.compile(",(?![^(]*\\))");

  private Selector() {}

  static Predicate<JsonNode> of(Resource resource, Request request) {
    Predicate<JsonNode> all = object -> true;
    if (!request.namespace().isEmpty()) {
      all = all.and(field(resource, "metadata.namespace=" + request.namespace()));
    }
    for (String term : terms(request.parameter("fieldSelector"))) {
      all = all.and(field(resource, term));
    }
    for (String term : terms(request.parameter("labelSelector"))) {
      Predicate<JsonNode> label = label(term);
      all = all.and(object -> label.test(object.at("/metadata/labels")));
    }
    return all;
  }

  private static List<String> terms(String selector) {
    return COMMA_OUTSIDE_BRACKETS.splitAsStream(selector).filter(term -> !term.isEmpty()).toList();
  }

  private static Predicate<JsonNode> field(Resource resource, String term) {
    var comparison = COMPARISON.matcher(term);
    if (!comparison.matches() || !resource.selectsBy(comparison.group(1))) {
      throw new Refusal(400, "BadRequest", "field label not supported: " + term);
    }
    String pointer = "/" + comparison.group(1).replace('.', '/');
    boolean wanted = !comparison.group(2).equals("!=");
    return object -> Json.text(object, pointer).equals(comparison.group(3)) == wanted;
  }

  private static Predicate<JsonNode> label(String term) {
    var membership = MEMBERSHIP.matcher(term);
    if (membership.matches()) {
      List<String> values = Arrays.asList(membership.group(3).split("\\s*,\\s*", -1));
      return hasValue(membership.group(1), values, membership.group(2).equals("in"));
    }
    var comparison = COMPARISON.matcher(term);
    if (comparison.matches()) {
      boolean wanted = !comparison.group(2).equals("!=");
      return hasValue(comparison.group(1), List.of(comparison.group(3)), wanted);
    }
    return labels -> term.startsWith("!") ? !labels.has(term.substring(1)) : labels.has(term);
  }

  private static Predicate<JsonNode> hasValue(String key, List<String> values, boolean wanted) {
    return labels -> (labels.has(key) && values.contains(labels.get(key).asString())) == wanted;
  }
}
