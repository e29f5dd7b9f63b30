package io.sandsweep.e2e.cluster;

/** A process on the node that has a file open, as a log shipper or a backup would. */
public record Holder(ClusterNode node, int pid) {
  static Holder open(NodeFile file) {
    String script = "exec 3<\"$1\"; sleep 3600 >/dev/null 2>&1 & echo $!";
    return new Holder(file.node(), Integer.parseInt(file.node().sh(script, file)));
  }

  boolean isAlive() {
    return node.file("/proc/" + pid).exists();
  }

  void exit() {
    node.exec("sh", "-c", "kill " + pid);
  }
}
