package io.sandsweep.e2e.api;

import java.util.List;

/** One rule of a ClusterRole. */
public record Rule(List<String> apiGroups, List<String> resources, List<String> verbs) {
  public static Rule of(String group, String resource, String... verbs) {
    return new Rule(List.of(group), List.of(resource), List.of(verbs));
  }

  public boolean allows(Request request) {
    return covers(apiGroups, request.group())
        && covers(resources, request.resource())
        && covers(verbs, request.verb());
  }

  private static boolean covers(List<String> granted, String asked) {
    return granted.contains(asked) || granted.contains("*");
  }
}
