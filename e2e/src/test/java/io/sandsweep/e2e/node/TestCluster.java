package io.sandsweep.e2e.node;

import io.sandsweep.e2e.api.Containers;
import io.sandsweep.e2e.api.FakeApi;
import io.sandsweep.e2e.api.Json;
import io.sandsweep.e2e.api.Resource;
import io.sandsweep.util.console.Output;
import java.nio.file.Files;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import tools.jackson.databind.node.ObjectNode;

/**
 * Three {@link TestNode}s behind one fake API, and a {@link Laptop}. An exec into a node's agent
 * runs the built launcher on that node. It is slow to start, so let one serve a whole test class.
 */
public final class TestCluster implements AutoCloseable {
  public static final String AGENT_NAMESPACE = "sandsweep";

  private final FakeApi api = FakeApi.start();
  private final List<TestNode> nodes = new ArrayList<>();
  private final Laptop laptop;

  /** With the nodes node-1 to node-3, whose controllers do not run yet. */
  public TestCluster() {
    IntStream.rangeClosed(1, 3).forEach(number -> nodes.add(new TestNode(api, "node-" + number)));
    laptop = new Laptop(api);
  }

  public FakeApi api() {
    return api;
  }

  public Laptop laptop() {
    return laptop;
  }

  /** From 1. */
  public TestNode node(int number) {
    return nodes.get(number - 1);
  }

  /**
   * Lists each node's agent, starts the controllers, and waits until they are ready. As under the
   * chart, an exec sees a node's {@link TestNode#option}s, and not these arguments.
   */
  public List<Controller> run(Object... arguments) {
    nodes.forEach(TestCluster::listAgent);
    List<Controller> started = nodes.stream().map(it -> it.startController(arguments)).toList();
    started.forEach(Controller::awaitReady);
    return started;
  }

  /** Puts the node's agent in the API, and runs what is executed in it on the node. */
  public static void listAgent(TestNode node) {
    String name = "sandsweep-" + node.name();
    ObjectNode agent = agentPod(node.name());
    // A running pod with no directory would tell the controller that its root is the wrong one.
    agent.withObject("/metadata").put("uid", node.pod(AGENT_NAMESPACE + "/" + name).id());
    node.api().put(Resource.PODS, agent);
    node.api().serveExec(AGENT_NAMESPACE, name, new RealAgent(node));
  }

  private record RealAgent(TestNode node) implements Containers {
    @Override
    public Output exec(List<String> command) {
      return exec(command, errors -> {});
    }

    @Override
    public Output exec(List<String> command, Consumer<String> errors) {
      if (!command.get(0).equals("sandsweep")) {
        throw new IllegalArgumentException(command.get(0) + ": executable file not found");
      }
      Command started = node.start(command.subList(1, command.size()).toArray());
      Instant giveUp = Instant.now().plus(Wait.PATIENCE.multipliedBy(2));
      int sent = 0;
      while (started.isAlive() && Instant.now().isBefore(giveUp)) {
        String soFar = started.err();
        int wholeLines = soFar.lastIndexOf('\n') + 1;
        errors.accept(soFar.substring(sent, wholeLines));
        sent = wholeLines;
        Io.run(() -> Thread.sleep(10));
      }
      Result result = started.await(Duration.ZERO);
      return new Output(
          result.exitCode(),
          Io.get(() -> Files.readAllBytes(started.outFile())),
          result.err().substring(sent));
    }
  }

  /** A node that exists only in the API, and whose agent answers as {@code agent} says. */
  public static void addSimulatedNode(FakeApi api, String name, Containers agent) {
    api.put(Resource.NODES, TestNode.nodeObject(name));
    api.put(Resource.PODS, agentPod(name));
    api.serveExec(AGENT_NAMESPACE, "sandsweep-" + name, agent);
  }

  /** A node that has just gone down: the API still has it Ready, and cannot reach its kubelet. */
  public void addDownNode(String name) {
    api.put(Resource.NODES, TestNode.nodeObject(name));
    api.put(Resource.PODS, agentPod(name));
  }

  /** Takes out a node that only the API has. */
  public void removeNode(String name) {
    api.delete(Resource.PODS, AGENT_NAMESPACE, "sandsweep-" + name);
    api.delete(Resource.NODES, "", name);
  }

  public static ObjectNode agentPod(String node) {
    return Json.object(
        """
        {"metadata": {"namespace": "%s", "name": "sandsweep-%s", "uid": "%s",
                      "creationTimestamp": "2020-01-01T00:00:00Z",
                      "labels": {"app.kubernetes.io/name": "sandsweep"}},
         "spec": {"nodeName": "%2$s", "hostPID": true,
                  "containers": [{"name": "sandsweep", "image": "sandsweep"}]},
         "status": {"phase": "Running",
                    "conditions": [{"type": "Ready", "status": "True",
                                    "lastTransitionTime": "2020-01-01T00:00:00Z"}],
                    "containerStatuses": [{"name": "sandsweep",
                        "state": {"running": {"startedAt": "2020-01-01T00:00:00Z"}}}]}}
        """
            .formatted(AGENT_NAMESPACE, node, UUID.randomUUID()));
  }

  /** {@code kubectl sandsweep ...}, through the real kubectl. */
  public Result sandsweep(Object... arguments) {
    return laptop.kubectl(
        Stream.concat(Stream.of("sandsweep"), Arrays.stream(arguments)).toArray());
  }

  /** Checks each node as {@link TestNode#verify} does, and then removes everything. */
  @Override
  public void close() {
    try (api;
        laptop;
        TestNode first = node(1);
        TestNode second = node(2);
        TestNode third = node(3)) {
      List.of(first, second, third).forEach(TestNode::verify);
    }
  }
}
