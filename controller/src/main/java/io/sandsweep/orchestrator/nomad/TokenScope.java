package io.sandsweep.orchestrator.nomad;

import io.sandsweep.orchestrator.JsonApi;
import io.sandsweep.util.Fields;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import tools.jackson.databind.JsonNode;

/**
 * Shows that the token sees every namespace. Nomad leaves the others out of a node's allocations
 * without a word, and out of the list of namespaces too, so only the token's policies can tell.
 */
final class TokenScope {
  private static final Fields TOKEN = Fields.of("AccessorID", "Type", "Policies", "Roles.ID");
  private static final Fields ROLE = Fields.of("Policies.Name");
  private static final Fields POLICY =
      Fields.of("RulesJSON.Namespaces.Name", "RulesJSON.Namespaces.Capabilities");

  private TokenScope() {}

  static void requireEveryNamespace(JsonApi api) throws IOException {
    JsonNode token;
    try {
      token = api.get("/v1/acl/token/self", TOKEN);
    } catch (JsonApi.Refusal refusal) {
      if (refusal.says("ACL support disabled")) {
        return;
      }
      throw refusal;
    }
    if (Fields.text(token, "/Type").equals("management")
        || Fields.text(token, "/AccessorID").equals("acls-disabled")) {
      return;
    }
    var rules = new ArrayList<JsonNode>();
    for (String policy : policiesOf(token, api)) {
      JsonNode found = api.get("/v1/acl/policy/" + JsonApi.segment(policy), POLICY);
      if (!found.path("RulesJSON").isObject()) {
        throw new IOException("the rules of the token's policy \"" + policy + "\" are not shown");
      }
      rules.addAll(Fields.each(found, "/RulesJSON/Namespaces"));
    }
    Optional<String> hidden = hiddenNamespace(rules);
    if (hidden.isPresent()) {
      throw new IOException(
          "the token lacks read-job in namespace \"%s\", so allocations may be missing from the list"
              .formatted(hidden.get()));
    }
  }

  private static Set<String> policiesOf(JsonNode token, JsonApi api) throws IOException {
    var names = new TreeSet<String>();
    Fields.each(token, "/Policies").forEach(name -> names.add(Fields.text(name, "")));
    for (JsonNode link : Fields.each(token, "/Roles")) {
      JsonNode role = api.get("/v1/acl/role/" + JsonApi.segment(Fields.text(link, "/ID")), ROLE);
      Fields.each(role, "/Policies").forEach(policy -> names.add(Fields.text(policy, "/Name")));
    }
    return names;
  }

  /**
   * Rules for one name add up, and a deny beats them all. A namespace gets the closest name's
   * alone, so any narrower rule without read-job takes away what {@code *} gives.
   */
  static Optional<String> hiddenNamespace(List<JsonNode> rules) {
    var granted = new TreeMap<String, Set<String>>(Map.of("*", new HashSet<>()));
    for (JsonNode rule : rules) {
      Set<String> all = granted.computeIfAbsent(Fields.text(rule, "/Name"), key -> new HashSet<>());
      Fields.each(rule, "/Capabilities").forEach(each -> all.add(Fields.text(each, "")));
    }
    return granted.entrySet().stream()
        .filter(rule -> !rule.getValue().contains("read-job") || rule.getValue().contains("deny"))
        .map(Map.Entry::getKey)
        .findFirst();
  }
}
