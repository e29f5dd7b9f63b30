package io.sandsweep.plugin.status;

import io.sandsweep.plugin.cluster.ClusterStatus.Open;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * The findings on one node whose first holder is one process, so that one remedy may end them all.
 *
 * @param holder the process without what it holds; empty for a finding with none, which is alone
 */
record HolderGroup(String node, String holder, List<Open> findings) {

  /** In the order of each group's oldest finding. */
  static List<HolderGroup> of(List<Open> oldestFirst) {
    var groups = new ArrayList<HolderGroup>();
    Map<List<String>, HolderGroup> byProcess = new LinkedHashMap<>();
    for (Open open : oldestFirst) {

      var own = new HolderGroup(open.node(), open.process(), new ArrayList<>());
      HolderGroup earlier =
          own.holder.isEmpty() ? null : byProcess.putIfAbsent(List.of(own.node, own.holder), own);
      if (earlier == null) {
        groups.add(own);
      }
      (earlier == null ? own : earlier).findings.add(open);
    }
    return groups;
  }

  boolean isShared() {
    return findings.size() > 1;
  }

  List<String> sandboxes() {
    return findings.stream().flatMap(it -> Stream.ofNullable(it.sandbox())).distinct().toList();
  }
}
