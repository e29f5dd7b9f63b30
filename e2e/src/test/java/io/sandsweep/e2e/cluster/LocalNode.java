package io.sandsweep.e2e.cluster;

import static io.sandsweep.e2e.cluster.Patience.await;
import static org.assertj.core.api.Assertions.assertThat;

import io.sandsweep.e2e.deploy.Checkout;
import io.sandsweep.e2e.deploy.Exec;
import io.sandsweep.e2e.deploy.Tool;
import io.sandsweep.e2e.node.Command;
import io.sandsweep.e2e.node.CsiDriver;
import io.sandsweep.e2e.node.Needs;
import io.sandsweep.e2e.node.Result;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;

/** Upstream Kubernetes, containerd and runc, as plain processes in {@link Namespaces}. */
public final class LocalNode implements ClusterNode {
  /** The daemons' and the agent's logs are copied here at the end. */
  private static final Path LOGS = Checkout.file("e2e/target/cluster-logs");

  /** The plugin's clean may wait for a holder, and then for the kubelet's next try. */
  private static final Duration LONGEST_COMMAND = Duration.ofMinutes(5);

  private static final String CONTAINERD_SOCKET = "/run/containerd/containerd.sock";

  private final Namespaces namespaces;
  private final Map<Daemon, Command> daemons = new EnumMap<>(Daemon.class);
  private final AtomicInteger names = new AtomicInteger();
  private final String driverScript = CsiDriver.script();
  private Command driver;

  public LocalNode() {
    List.of("ip", "openssl", "tar").forEach(Needs::program);
    Map<String, Path> programs = programs();

    namespaces = new Namespaces();
    try {

      exec("mkdir", "/opt/bin", "/opt/images", staticPodDirectory());
      programs.forEach((name, path) -> namespaces.copy(path, "/opt/bin/" + name));
      namespaces.copy(Namespaces.RESOURCES, "/opt/etc");
      exec("sh", "/opt/etc/prepare-node.sh");
      exec("install", "/opt/etc/refusing-cni", "/opt/bin");
      boot();
    } catch (RuntimeException | AssertionError e) {
      e.addSuppressed(new AssertionError("the daemons' logs are in " + LOGS));
      close();
      throw e;
    }
  }

  @Override
  public Result run(List<String> command) {
    return namespaces.start(command, "/tmp/" + newName("command")).await(LONGEST_COMMAND);
  }

  @Override
  public Result installChart(Path chart, List<String> options) {
    String copy = "/opt/" + newName("chart");
    namespaces.copy(chart, copy);
    var command = new ArrayList<>(List.of("helm", "upgrade", "--install", "sandsweep", copy));
    command.addAll(options);
    return run(command);
  }

  @Override
  public Path apiSocket() {
    return namespaces.outside("/opt/api.sock");
  }

  @Override
  public String staticPodDirectory() {
    return "/opt/static-pods";
  }

  Namespaces namespaces() {
    return namespaces;
  }

  /** Makes the image of a release that is built, imports it, and returns its files. */
  Path importImage(Release release) {
    Path root = namespaces.outside("/" + newName("image"));
    importArchive(Images.ofProduct(release, root));
    return root;
  }

  /** Kills the API server, and starts it again once {@code meanwhile} has run. */
  void restartApiServer(Runnable meanwhile) {
    kill(Daemon.API_SERVER);
    meanwhile.run();
    start(Daemon.API_SERVER);
    awaitApiServer();
  }

  /** Kills the CSI driver, and starts it again once {@code meanwhile} has run. */
  void restartDriver(Runnable meanwhile) {
    driver.process().destroyForcibly();
    driver.await();
    try {
      meanwhile.run();
    } finally {
      startDriver();
    }
  }

  /**
   * A kubelet that finds its QoS cgroups tries to set their CPU weights, and exits since there is
   * no such controller. So until it is up, a socket covers the file by which it would find them.
   */
  void restartKubelet() {
    kill(Daemon.KUBELET);
    String eachFile = "for file in /sys/fs/cgroup/kubepods/b*/cgroup.controllers; do %s; done";
    sh(eachFile.formatted("mount --bind " + CONTAINERD_SOCKET + " $file"));
    Command kubelet = start(Daemon.KUBELET);
    await(() -> assertThat(kubelet.err()).contains("Starting Kubelet Plugin Manager"));
    sh(eachFile.formatted("umount $file"));
  }

  @Override
  public void close() {
    try (namespaces) {
      String save =
          "rm -rf \"$2\"; mkdir -p \"$2\"; cd \"$1\" && cp -R *.err pods/sandsweep_* \"$2\"";
      Exec.run("sh", "-c", save, "sh", namespaces.outside("/var/log"), LOGS);
    }
  }

  private void boot() {
    Stream.of(Daemon.ETCD, Daemon.API_SERVER, Daemon.CONTAINERD).forEach(this::start);
    await(() -> exec("ctr", "version"));
    importArchive(Images.ofBusybox(namespaces.outside("/busybox")));
    // The plugin runs from the image's files, because the machine's Java may be out of reach.
    namespaces.copy(importImage(Release.CURRENT).resolve("opt/sandsweep"), "/opt/sandsweep");
    exec("ln", "-s", "/opt/sandsweep/bin/sandsweep", "/opt/bin/kubectl-sandsweep");
    awaitApiServer();
    Stream.of(Daemon.API_PROXY, Daemon.CONTROLLERS, Daemon.SCHEDULER, Daemon.KUBELET)
        .forEach(this::start);
    startDriver();
    await(() -> assertThat(apiSocket()).exists());
  }

  private void startDriver() {
    driver =
        namespaces.start(
            Disk.driverCommand(driverScript, "node-1"), "/var/log/" + newName("csi-driver"));
  }

  private void awaitApiServer() {
    await(Duration.ofMinutes(3), () -> exec("kubectl", "get", "--raw=/readyz"));
  }

  private void importArchive(Path archive) {

    namespaces.copy(archive, "/opt/images/image.tar");
    exec("ctr", "--namespace=k8s.io", "images", "import", "/opt/images/image.tar");
  }

  private Command start(Daemon daemon) {
    String log = "/var/log/" + newName(daemon.name().toLowerCase(Locale.ROOT));
    daemons.put(daemon, namespaces.start(daemon.command(), log));
    return daemons.get(daemon);
  }

  private void kill(Daemon daemon) {
    daemons.get(daemon).process().destroyForcibly();
    daemons.get(daemon).await();
  }

  private String newName(String kind) {
    return kind + "-" + names.incrementAndGet();
  }

  private static Map<String, Path> programs() {
    var programs = new HashMap<String, Path>();
    Map.of(
            Tool.KUBERNETES,
            List.of(
                "kube-apiserver",
                "kube-controller-manager",
                "kube-scheduler",
                "kubelet",
                "kubectl"),
            Tool.CONTAINERD,
            List.of("containerd", "containerd-shim-runc-v2", "ctr"),
            Tool.CNI,
            List.of("bridge", "host-local", "loopback"))
        .forEach((tool, names) -> names.forEach(name -> programs.put(name, tool.sibling(name))));
    programs.put("etcd", Tool.ETCD.path());
    programs.put("runc", Tool.RUNC.path());
    programs.put("helm", Tool.anyHelm().path());
    return programs;
  }
}
