package io.sandsweep.e2e.cluster;

/** A path on the cluster's node, which root of the node works on. */
public record NodeFile(ClusterNode node, String path) {
  public NodeFile resolve(String other) {
    return new NodeFile(node, path + "/" + other);
  }

  public NodeFile parent() {
    return new NodeFile(node, path.substring(0, path.lastIndexOf('/')));
  }

  public boolean exists() {
    return node.sh("[ ! -e \"$1\" ] || echo yes", path).equals("yes");
  }

  public boolean isMounted() {
    return node.exec("cut", "-d", " ", "-f5", "/proc/self/mountinfo")
        .lines()
        .anyMatch(path::equals);
  }

  public String read() {
    return node.exec("cat", path);
  }

  /** A reader never sees half of it. */
  public NodeFile write(String content) {
    node.sh(
        "mkdir -p \"$1\"; printf %s \"$3\" >\"$1/.draft\"; mv \"$1/.draft\" \"$2\"",
        parent(), path, content);
    return this;
  }

  public void delete() {
    node.exec("rm", path);
  }

  /** Binds a directory here, making the mount point first. */
  public NodeFile bind(NodeFile source) {
    node.sh("mkdir -p \"$2\"; mount --bind \"$1\" \"$2\"", source, path);
    return this;
  }

  public NodeFile unmount() {
    node.exec("umount", path);
    return this;
  }

  @Override
  public String toString() {
    return path;
  }
}
