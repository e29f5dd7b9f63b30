package io.sandsweep.e2e.cluster;

import io.sandsweep.e2e.api.Json;
import java.util.ArrayList;
import java.util.List;
import tools.jackson.databind.node.ObjectNode;

/**
 * A pod with one container, which exits as soon as it gets SIGTERM. Each volume is mounted under
 * its own name, and the container sees what the node mounts in it later.
 */
public final class PodSpec {
  /** A script that waits for SIGTERM, and then goes on or fails. */
  static final String UNTIL_TERM = "trap : TERM; sleep 86400 & wait";

  private final Tenant tenant;
  private final String name;
  private final List<Disk> disks = new ArrayList<>();
  private final ObjectNode spec = Json.object();
  private final ObjectNode container = spec.putArray("containers").addObject();

  PodSpec(Tenant tenant, String name) {
    this.tenant = tenant;
    this.name = name;
    container.put("name", "app").put("image", Images.BUSYBOX);
  }

  /** At {@code /data}. */
  public PodSpec disk(Disk disk) {
    disks.add(disk);
    return volume("data", "persistentVolumeClaim: {claimName: " + disk.name() + "}");
  }

  /** At {@code /work}, on the node's disk. */
  public PodSpec emptyDir() {
    return volume("work", "emptyDir: {}");
  }

  /** At {@code /work}. */
  public PodSpec memoryEmptyDir() {
    return volume("work", "emptyDir: {medium: Memory}");
  }

  /** The source is in YAML. */
  PodSpec volume(String volume, String source) {
    spec.withArray("/volumes").add(((ObjectNode) Api.yaml(source)).put("name", volume));
    mount(volume, "/" + volume).put("mountPropagation", "HostToContainer");
    return this;
  }

  /** Mounts a directory of a volume as well, under the directory's name. */
  PodSpec subPath(String volume, String directory) {
    mount(volume, "/" + directory).put("subPath", directory);
    return this;
  }

  PodSpec hostPath(String volume, String path) {
    return volume(volume, "hostPath: {path: " + path + "}");
  }

  PodSpec preStop(String script) {
    container.withArray("/lifecycle/preStop/exec/command").add("sh").add("-c").add(script);
    return this;
  }

  PodSpec script(String script) {
    container.putArray("command").add("sh").add("-c").add(script);
    return this;
  }

  /** An init container, with the volumes so far. */
  PodSpec initScript(String script) {
    ObjectNode init = container.deepCopy().put("name", "init");
    init.putArray("command").add("sh").add("-c").add(script);
    spec.putArray("initContainers").add(init);
    return this;
  }

  public PodSpec restartPolicy(String policy) {
    spec.put("restartPolicy", policy);
    return this;
  }

  PodSpec gracePeriod(int seconds) {
    spec.put("terminationGracePeriodSeconds", seconds);
    return this;
  }

  /** Creates the pod, and waits until it is ready. */
  public Pod start() {
    return tenant.start(this);
  }

  String name() {
    return name;
  }

  List<Disk> disks() {
    return List.copyOf(disks);
  }

  /** As a workload's template. Its labels name the tenant and the workload. */
  ObjectNode template() {
    ObjectNode template = Json.object();
    template.withObject("/metadata/labels").put("tenant", tenant.namespace()).put("app", name);
    return template.set("spec", spec.deepCopy());
  }

  ObjectNode manifest() {
    ObjectNode manifest = template().put("apiVersion", "v1").put("kind", "Pod");
    manifest.withObject("/metadata").put("namespace", tenant.namespace()).put("name", name);
    return manifest;
  }

  private ObjectNode mount(String volume, String path) {
    return container
        .withArray("/volumeMounts")
        .addObject()
        .put("name", volume)
        .put("mountPath", path);
  }
}
