package io.sandsweep.e2e.cluster;

import static io.sandsweep.e2e.cluster.Patience.await;
import static org.assertj.core.api.Assertions.assertThat;

import io.sandsweep.e2e.api.Event;
import io.sandsweep.e2e.api.Json;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** One test's share of the cluster: a namespace, and the disks, shares and holders of its pods. */
public final class Tenant implements AutoCloseable {
  /** Pods that all start at once would take the cores from those that are being torn down. */
  private static final Semaphore STARTING = new Semaphore(8);

  private static final Pattern COMMAND = Pattern.compile("`([^`]+)`");

  private final Cluster cluster;
  private final String namespace;
  private final AtomicInteger names = new AtomicInteger();
  private final List<Canaries> canaries = new CopyOnWriteArrayList<>();
  private final List<Holder> holders = new CopyOnWriteArrayList<>();
  private final Set<String> podIds = ConcurrentHashMap.newKeySet();
  private final List<String> workloadCollections = new CopyOnWriteArrayList<>();
  private boolean expectsLoss;

  Tenant(Cluster cluster, String namespace) {
    this.cluster = cluster;
    this.namespace = namespace;
    cluster.api().create("/api/v1/namespaces", Api.yaml("metadata: {name: " + namespace + "}"));
    await(() -> assertThat(cluster.api().get(path("serviceaccounts/default"))).isNotEmpty());
  }

  public PodSpec pod() {
    return new PodSpec(this, "app-" + names.incrementAndGet());
  }

  /** A disk with canaries, whose driver removes only an empty directory. */
  public Disk disk() {
    return disk(Disk.Removal.RMDIR);
  }

  public Disk disk(Disk.Removal removal) {
    var disk = new Disk(cluster, namespace, newName("disk"), removal);
    canaries.add(Canaries.plantIn(disk.directory()));
    return disk;
  }

  /** Mounts somebody's files at this place, as a sidecar or an agent of the node would. */
  public Canaries mountShare(NodeFile place) {
    var share = Canaries.plantIn(cluster.node().file("/srv/shares/" + newName("share")));
    canaries.add(share);
    place.bind(share.directory());
    return share;
  }

  public Holder hold(NodeFile file) {
    Holder holder = Holder.open(file);
    holders.add(holder);
    return holder;
  }

  String namespace() {
    return namespace;
  }

  /** The API's path of something in the core group. */
  String path(String relative) {
    return "/api/v1/namespaces/" + namespace + "/" + relative;
  }

  /** Creates a Deployment, a StatefulSet or a Job, and returns its path in the API. */
  String create(String group, String resource, PodSpec pod, String spec) {
    var object = Json.object();
    object.withObject("/metadata").put("name", pod.name());
    object.set("spec", Api.yaml(spec)).withObject("/spec").set("template", pod.template());
    if (group.equals("apps")) {
      object.withObject("/spec/selector/matchLabels").put("app", pod.name());
    }
    String collection = "/apis/%s/v1/namespaces/%s/%s".formatted(group, namespace, resource);
    cluster.api().create(collection, object);
    workloadCollections.add(collection);
    return collection + "/" + pod.name();
  }

  Pod start(PodSpec spec) {
    STARTING.acquireUninterruptibly();
    try {
      cluster.api().create(path("pods"), spec.manifest());
      return awaitReady(spec);
    } finally {
      STARTING.release();
    }
  }

  /** Waits until exactly one pod was made from this spec, and it is ready. */
  Pod awaitReady(PodSpec spec) {
    await(
        Patience.TWO_TIMERS,
        () -> assertThat(pods(spec)).singleElement().matches(Pod::isReady, "ready"));
    return pods(spec).get(0);
  }

  /** The pods that were made from this spec, and are in the API now. */
  List<Pod> pods(PodSpec spec) {
    List<Pod> pods =
        cluster.api().list(path("pods?labelSelector=app%3D" + spec.name())).stream()
            .map(object -> new Pod(cluster, object, spec.disks()))
            .toList();
    pods.forEach(pod -> podIds.add(pod.id()));
    return pods;
  }

  /** sandsweep's events about this tenant's pods and disks, also those on the Node. */
  List<Event> events() {
    return cluster.agent().events().stream().filter(event -> isMentionedIn(event.json())).toList();
  }

  /** The journal's entries about this tenant's pods. */
  List<JsonNode> journal() {
    return cluster.agent().journal("").stream().filter(this::isMentionedIn).toList();
  }

  Event awaitEvent(String reason) {
    await(
        Patience.TWO_TIMERS, () -> assertThat(events()).extracting(Event::reason).contains(reason));
    return events().stream().filter(it -> it.reason().equals(reason)).findFirst().orElseThrow();
  }

  /**
   * The Warnings about its own pods and disks. Others may mention a pod of its, as their holder.
   */
  List<Event> warnings() {
    return ownEvents().filter(it -> it.type().equals("Warning")).toList();
  }

  Event awaitCause(String cause) {
    await(
        Patience.TWO_TIMERS.plusMinutes(1),
        () -> assertThat(ownEvents()).extracting(Event::cause).contains(cause));
    return ownEvents().filter(it -> it.cause().equals(cause)).findFirst().orElseThrow();
  }

  /** Runs the command in the event's note that begins so, and returns what it printed. */
  String follow(Event event, String beginning) {
    Optional<String> command =
        COMMAND
            .matcher(event.note())
            .results()
            .map(it -> it.group(1))
            .filter(it -> it.startsWith(beginning))
            .findFirst();
    assertThat(command).as("'%s' in %s", beginning, event).isPresent();
    // The operator answers the plugin's question. A killed process can take the others along.
    String ending =
        beginning.startsWith("kubectl sandsweep")
            ? " --yes"
            : beginning.equals("kill -KILL") ? " || true" : "";
    return cluster.node().sh(command.get() + ending);
  }

  private Stream<Event> ownEvents() {
    return events().stream()
        .filter(
            it ->
                it.annotation("sandbox").startsWith(namespace + "/")
                    || (it.annotation("sandbox").isEmpty()
                        && it.note().contains(namespace + "-disk")));
  }

  /** Asserts that sandsweep says and does nothing about this tenant, until the period is over. */
  void assertLeftAloneFor(Duration period) {
    Patience.throughout(period, () -> assertThat(events()).isEmpty());
    assertThat(journal()).isEmpty();
  }

  /** For the one test in which sandsweep comes too late. */
  void expectLoss() {
    expectsLoss = true;
  }

  /** What holds after every other test. */
  void assertNothingLost() {
    if (expectsLoss) {
      return;
    }
    canaries.forEach(Canaries::assertIntact);
    assertThat(events()).extracting(Event::reason).doesNotContain("DataLost");
  }

  @Override
  public void close() {
    holders.stream().filter(Holder::isAlive).forEach(Holder::exit);
    workloadCollections.forEach(cluster.api()::delete);
    cluster.api().delete(path("pods"));
  }

  private boolean isMentionedIn(JsonNode document) {
    String text = document.toString();
    return text.contains(namespace) || podIds.stream().anyMatch(text::contains);
  }

  private String newName(String kind) {
    return namespace + "-" + kind + "-" + names.incrementAndGet();
  }
}
