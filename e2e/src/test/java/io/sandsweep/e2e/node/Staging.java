package io.sandsweep.e2e.node;

import io.sandsweep.e2e.api.Json;

/** A CSI volume's staging mount, laid out as the kubelet does. A tmpfs is the disk. */
public final class Staging {
  private Staging() {}

  /** Mounts it, and writes the kubelet's record beside it. */
  public static NodePath mount(TestNode node, String handle) {
    String hash = node.host().sh("printf %s \"$1\" | sha256sum", handle).substring(0, 64);
    NodePath directory =
        node.kubeletRoot().resolve("plugins/kubernetes.io/csi/" + TestNode.DRIVER).resolve(hash);
    var record = Json.object().put("driverName", TestNode.DRIVER).put("volumeHandle", handle);
    directory.resolve("vol_data.json").write(record.toString());
    return directory.resolve("globalmount").mountTmpfs("1m");
  }
}
