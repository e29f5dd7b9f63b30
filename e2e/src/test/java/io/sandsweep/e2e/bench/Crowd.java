package io.sandsweep.e2e.bench;

import io.sandsweep.e2e.node.TestNode;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Idle processes with a hundred descriptors each. They end with the node. */
final class Crowd {
  private static final String SCRIPT =
"""
for fd in $(seq 10 106); do eval "exec $fd<\\"\\$1\\""; done
for i in $(seq "$2"); do sleep 86400 & done
shift 2
for mount; do : >"$mount/held"; sleep 86400 <"$mount/held" & done
""";

  private Crowd() {}

  /** Of {@code processes}, one holds a file on each of the mounts. */
  static void gather(TestNode node, int processes, List<Path> mounts) {
    var words =
        new ArrayList<Object>(
            List.of(
                "bash",
                "-ec",
                SCRIPT,
                "crowd",
                node.path("file").write("x"),
                processes - mounts.size()));
    words.addAll(mounts);
    Bench.expect(0, node.host().start(Map.of(), words.toArray()));
  }
}
