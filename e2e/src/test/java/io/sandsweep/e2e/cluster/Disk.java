package io.sandsweep.e2e.cluster;

import io.sandsweep.e2e.api.Json;
import io.sandsweep.e2e.node.CsiDriver;
import io.sandsweep.e2e.node.TestNode;
import java.util.List;

/** A CSI volume with its claim. The PersistentVolume, the claim and the handle share one name. */
public final class Disk {
  static final String DRIVER = TestNode.DRIVER;

  /** Each volume is a directory here. */
  static final String DIRECTORY = "/srv/disks";

  private static final String CONTROL = "/var/lib/kubelet/plugins/" + DRIVER;
  private static final String REGISTRY = "/var/lib/kubelet/plugins_registry";

  /** How the driver removes a volume's directory in a pod, once nothing is mounted on it. */
  public enum Removal {
    /** As most drivers do. It fails if the directory holds files. */
    RMDIR,
    /** As the hostpath and Ceph RBD drivers do. */
    RECURSIVE
  }

  private final Cluster cluster;
  private final String name;

  Disk(Cluster cluster, String namespace, String prefix, Removal removal) {
    this.cluster = cluster;
    name = prefix + (removal == Removal.RMDIR ? "-rmdir" : "");
    String volume =
        """
        metadata: {name: %1$s}
        spec:
          accessModes: [ReadWriteOnce]
          capacity: {storage: 1Gi}
          claimRef: {namespace: %2$s, name: %1$s}
          csi: {driver: %3$s, volumeHandle: %1$s}
        """;
    String claim =
        """
        metadata: {name: %1$s}
        spec:
          accessModes: [ReadWriteOnce]
          resources: {requests: {storage: 1Gi}}
          storageClassName: ""
        """;
    Api api = cluster.api();
    api.create("/api/v1/persistentvolumes", Api.yaml(volume.formatted(name, namespace, DRIVER)));
    api.create(
        "/api/v1/namespaces/" + namespace + "/persistentvolumeclaims",
        Api.yaml(claim.formatted(name)));
  }

  /** The command line of the driver, whose source is {@code script}. */
  static List<String> driverCommand(String script, String nodeName) {
    return List.of(
        "sh",
        "-ec",
        "mkdir -p " + CONTROL + " " + REGISTRY + "; exec \"$@\"",
        "sh",
        CsiDriver.PYTHON,
        "-I",
        "-c",
        script,
        DRIVER,
        REGISTRY + "/" + DRIVER + "-reg.sock",
        CONTROL + "/csi.sock",
        CONTROL,
        nodeName,
        DIRECTORY);
  }

  String name() {
    return name;
  }

  /** Where its files really are. */
  NodeFile directory() {
    return cluster.node().file(DIRECTORY).resolve(name);
  }

  NodeFile stagingMount() {
    String hash = cluster.node().sh("printf %s \"$1\" | sha256sum", name).substring(0, 64);
    return cluster
        .node()
        .file(
            "/var/lib/kubelet/plugins/kubernetes.io/csi/%s/%s/globalmount".formatted(DRIVER, hash));
  }

  /** Whether another node would have to wait for it. */
  boolean isAttached() {
    return cluster.api().list(Attacher.ATTACHMENTS).stream()
        .anyMatch(it -> Json.text(it, "/spec/source/persistentVolumeName").equals(name));
  }

  /** From now on the driver answers this method so, for this volume: OK, or a code and a text. */
  void driverAnswers(String method, String answer) {
    cluster.node().file(CONTROL).resolve(method + "." + name).write(answer);
  }

  long driverCalls(String method) {
    String calls = cluster.node().file(CONTROL + "/calls").read();
    return calls.lines().filter(call -> call.startsWith(method + " " + name + " ")).count();
  }
}
