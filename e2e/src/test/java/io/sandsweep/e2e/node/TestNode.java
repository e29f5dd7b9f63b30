package io.sandsweep.e2e.node;

import static org.assertj.core.api.Assertions.assertThat;

import io.sandsweep.e2e.api.Event;
import io.sandsweep.e2e.api.FakeApi;
import io.sandsweep.e2e.api.Json;
import io.sandsweep.e2e.api.Resource;
import io.sandsweep.e2e.api.Rule;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import tools.jackson.databind.node.ObjectNode;

/**
 * A Kubernetes node without a kubelet: real mounts, cgroups and processes in a {@link Host}, a fake
 * API, and the built launcher. A test asks for one as a parameter.
 *
 * <p>The scratch roots reach every command as {@code SANDSWEEP_*} variables, so none can fall back
 * on the machine's own, and a flag in a test overrides them. Grace and retention start at zero.
 */
public final class TestNode implements AutoCloseable {
  public static final String NAME = "node-1";
  public static final String DRIVER = "disk.csi.example.com";

  private final List<Rule> granted = new ArrayList<>(ChartRole.DEFAULT);
  private final Host host = Host.start();
  private final FakeApi api;
  private final String name;
  private final boolean ownsApi;
  private final Map<String, String> variables =
      new HashMap<>(Map.of("PATH", Laptop.pathWithKubectl()));
  private final List<Volume> volumes = new ArrayList<>();
  private final List<Holder> holders = new ArrayList<>();
  private final List<Controller> controllers = new ArrayList<>();
  private Path launcher = builtLauncher();
  private Cgroups cgroups;
  private int pods;

  public TestNode() {
    this(FakeApi.start(), NAME, true);
  }

  /** One of a {@link TestCluster}'s nodes. */
  TestNode(FakeApi api, String name) {
    this(api, name, false);
  }

  private TestNode(FakeApi api, String name, boolean ownsApi) {
    this.api = api;
    this.name = name;
    this.ownsApi = ownsApi;
    kubeletRoot().resolve("pods").mkdirs();
    // The fakes speak plain HTTP, and the JDK's root certificates are a tenth of each start.
    variable("SANDSWEEP_JAVA_OPTS", "-Djavax.net.ssl.trustStore=NONE");
    option("node-name", name);
    // As in a pod, no kubeconfig is read. That takes a sixth of a start.
    path("kubeconfig").write(api.kubeconfig());
    variable("KUBERNETES_MASTER", api.url());
    variable("KUBERNETES_AUTH_TOKEN", "fake");
    option("kubelet-root", kubeletRoot());
    option("pod-logs-dir", podLogs().mkdirs());
    option("cgroup-root", cgroupRoot().mkdirs());
    option("state-dir", stateDir());
    option("listen", "127.0.0.1:0");
    option("grace", "0s");
    option("retention", "0s");
    api.put(Resource.NODES, nodeObject(name));
    api.enforce(granted);
  }

  /** The launcher that {@code make build} leaves. */
  public static Path builtLauncher() {
    return repository().resolve("controller/target/sandsweep/bin/sandsweep");
  }

  public static Path repository() {
    return Path.of(System.getProperty("sandsweep.repository", "..")).toAbsolutePath().normalize();
  }

  /** A Ready Node that runs on this kernel and has the CSI driver registered. */
  public static ObjectNode nodeObject(String name) {
    String bootId = Io.get(() -> Files.readString(Path.of("/proc/sys/kernel/random/boot_id")));
    return Json.object(
        """
        {"metadata": {"name": "%1$s", "uid": "%2$s", "labels": {"kubernetes.io/hostname": "%1$s"},
                      "annotations": {"csi.volume.kubernetes.io/nodeid": "{\\"%3$s\\":\\"%1$s\\"}"}},
         "status": {"nodeInfo": {"bootID": "%4$s"},
                    "conditions": [{"type": "Ready", "status": "True",
                                    "lastTransitionTime": "2020-01-01T00:00:00Z"}]}}
        """
            .formatted(name, UUID.randomUUID(), DRIVER, bootId.strip()));
  }

  public String name() {
    return name;
  }

  public Host host() {
    return host;
  }

  public FakeApi api() {
    return api;
  }

  /**
   * Allows more than the chart does by default: {@link ChartRole#NODE_CONDITION}, or what an
   * operator's own credentials would.
   */
  public TestNode grant(Rule... rules) {
    granted.addAll(List.of(rules));
    api.enforce(granted);
    return this;
  }

  public void editNode(Consumer<ObjectNode> change) {
    api.edit(Resource.NODES, "", name, change);
  }

  /** Sets the Node's volumesInUse to these volumes of {@link #DRIVER}. */
  public void volumesInUse(String... handles) {
    editNode(
        object -> {
          var inUse = object.withObjectProperty("status").putArray("volumesInUse");
          Stream.of(handles).forEach(it -> inUse.add("kubernetes.io/csi/" + DRIVER + "^" + it));
        });
  }

  /** Waits for the first event with this reason. */
  public Event awaitEvent(String reason) {
    Wait.eventually(() -> assertThat(api.events()).extracting(Event::reason).contains(reason));
    return api.events(reason).get(0);
  }

  /** Waits for the first event with this cause. */
  public Event awaitCause(String cause) {
    Wait.eventually(() -> assertThat(api.events()).extracting(Event::cause).contains(cause));
    return api.events().stream().filter(it -> it.cause().equals(cause)).findFirst().orElseThrow();
  }

  public NodePath path(String relative) {
    return host.tree().resolve(relative);
  }

  public NodePath kubeletRoot() {
    return path("kubelet");
  }

  public NodePath podLogs() {
    return path("log/pods");
  }

  public NodePath stateDir() {
    return path("state");
  }

  /** An empty directory, until the test first uses a cgroup. That must come before {@link #run}. */
  public NodePath cgroupRoot() {
    return path("cgroup");
  }

  public Cgroups useCgroups(Cgroups.Layout layout, Cgroups.Driver driver) {
    assertThat(cgroups).as("the cgroups, which are chosen once").isNull();
    cgroups = new Cgroups(host, cgroupRoot(), layout, driver);
    return cgroups;
  }

  /** Version 2 under the systemd driver, unless the test has chosen otherwise. */
  public Cgroups cgroups() {
    return cgroups != null ? cgroups : useCgroups(Cgroups.Layout.V2, Cgroups.Driver.SYSTEMD);
  }

  /** A volume on the kubelet's own filesystem. The test fails if it ends with a canary lost. */
  public Volume volumeWithCanaries() {
    return volumeWithCanaries(path("disks/" + volumes.size()));
  }

  public Volume volumeWithCanaries(NodePath directory) {
    Volume volume = Volume.plantIn(directory);
    volumes.add(volume);
    return volume;
  }

  /** A sandbox that the API does not list. */
  public TestPod gonePod() {
    return pod("shop/db-" + pods++);
  }

  public TestPod runningPod() {
    return gonePod().running();
  }

  public TestPod terminatingPod() {
    return gonePod().terminating();
  }

  /** A static pod's sandbox, so far without a mirror. */
  public TestPod staticPod() {
    return new TestPod(
            this, "kube-system/etcd-" + pods++, UUID.randomUUID().toString().replace("-", ""))
        .layOut();
  }

  /** A sandbox for {@code namespace/name}, so far not listed. */
  public TestPod pod(String name) {
    return new TestPod(this, name, UUID.randomUUID().toString()).layOut();
  }

  /** A new pod, listed before it has a directory, so that it is safe beside a controller. */
  public TestPod startingPod() {
    return new TestPod(this, "shop/db-" + pods++, UUID.randomUUID().toString()).starting().layOut();
  }

  /** A process that holds nothing yet. */
  public Holder process(String command) {
    var holder = new Holder(host, command);
    holders.add(holder);
    return holder;
  }

  /** A process with one of a volume's canaries open, through this mount of it. */
  public Holder openFileIn(NodePath mount) {
    return process("filebeat").open(mount.resolve(Volume.LOG));
  }

  /** Every mount, cgroup and kubelet's file on the node, to show that none has changed. */
  public List<String> snapshot() {
    String files =
        host.sh(
            "find \"$1\" \"$2\" -printf '%p %y %i %s %T@\\n'; find \"$3\" -type d",
            kubeletRoot(), podLogs(), cgroupRoot());
    return Stream.concat(host.mountTable().stream(), files.lines().sorted()).toList();
  }

  /** Sets an option's variable for every later command. Null unsets it. */
  public TestNode option(String name, Object value) {
    return variable("SANDSWEEP_" + name.toUpperCase(Locale.ROOT).replace('-', '_'), value);
  }

  public TestNode variable(String name, Object value) {
    variables.compute(name, (key, old) -> value == null ? null : value.toString());
    return this;
  }

  /** Later commands find the API only through the file {@code kubeconfig}. */
  public TestNode useKubeconfig() {
    variable("KUBERNETES_MASTER", null).variable("KUBERNETES_AUTH_TOKEN", null);
    return option("kubeconfig", path("kubeconfig"));
  }

  public Map<String, String> variables() {
    return Map.copyOf(variables);
  }

  public void useLauncher(Path other) {
    launcher = other;
  }

  /** Starts the launcher with exactly these arguments. */
  public Command start(Object... arguments) {
    if (arguments.length > 0 && arguments[0].equals("status")) {
      Needs.that(Laptop.hasKubectl(), "kubectl, which `make tools` installs");
    }
    return host.start(variables, concat(List.of(launcher), arguments));
  }

  public Result cli(Object... arguments) {
    return start(arguments).await();
  }

  public Result json(Object... arguments) {
    return cli(concat(Arrays.asList(arguments), "-o", "json"));
  }

  public Result scan(Object... arguments) {
    return json(concat(List.of("scan"), arguments));
  }

  /**
   * Runs {@code clean}. While a process of the test's lives it is likely to be stuck, so it then
   * gets a short timeout, unless the arguments hold a {@code --timeout=}.
   */
  public Result clean(Object... arguments) {
    boolean brief =
        holders.stream().anyMatch(Holder::isAlive)
            && Arrays.stream(arguments).noneMatch(word -> word.toString().startsWith("--timeout"));
    return json(concat(brief ? List.of("clean", "--timeout=2s") : List.of("clean"), arguments));
  }

  /** Starts the controller, and waits until it is ready. */
  public Controller run(Object... arguments) {
    return startController(arguments).awaitReady();
  }

  public Controller startController(Object... arguments) {
    return controller(start(concat(List.of("run"), arguments)));
  }

  /** Adopts a controller that was started in some other way. */
  public Controller controller(Command command) {
    var controller = new Controller(command);
    controllers.add(controller);
    return controller;
  }

  /** What holds after every test: no canary is lost, and the API found no request invalid. */
  public void verify() {
    volumes.forEach(volume -> NodeAssertions.assertThat(volume).isIntact());
    assertThat(api.rejected()).as("requests that the API rejected").isEmpty();
    assertThat(api.denied()).as("requests beyond the chart's role and the test's grants").isEmpty();
  }

  @Override
  public void close() {
    try (FakeApi own = ownsApi ? api : null) {
      host.close();
    }
  }

  String controllerLogs() {
    return controllers.stream()
        .map(controller -> "--- the controller's log\n" + Result.shorten(controller.log()))
        .collect(Collectors.joining("\n"));
  }

  private static Object[] concat(List<?> first, Object... rest) {
    return Stream.concat(first.stream(), Arrays.stream(rest)).toArray();
  }
}
