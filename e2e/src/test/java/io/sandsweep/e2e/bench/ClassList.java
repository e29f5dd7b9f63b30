package io.sandsweep.e2e.bench;

import static org.assertj.core.api.Assertions.assertThat;

import io.sandsweep.e2e.node.Laptop;
import io.sandsweep.e2e.node.NodePath;
import io.sandsweep.e2e.node.TestCluster;
import io.sandsweep.e2e.node.TestNode;
import io.sandsweep.e2e.node.Wait;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashSet;
import java.util.Set;

/** Records the classes and lambdas that the product loads, for its class-data archive. */
public final class ClassList {
  private ClassList() {}

  public static void main(String[] args) throws IOException {
    Set<String> lines = new LinkedHashSet<>();
    try (var node = new TestNode()) {
      NodePath lists = node.path("lists").mkdirs();
      node.variable("SANDSWEEP_JAVA_OPTS", "-Xshare:off -XX:DumpLoadedClassList=" + lists + "/%p");
      rehearse(node);
      for (String list : lists.list()) {
        lists.resolve(list).read().lines().filter(ClassList::isArchivable).forEach(lines::add);
      }
    }
    Files.write(Path.of(args[0]), lines);
  }

  private static boolean isArchivable(String line) {
    return !line.startsWith("#") && !line.contains("$Proxy") && !line.contains("$jnr$ffi$");
  }

  private static void rehearse(TestNode node) {
    node.option("config", node.path("config.yaml").write("stuck-after: 0s\n"));
    node.option("host-namespace", "/proc/1/ns/mnt");
    node.runningPod().withCgroups().secret("token");
    var busy = node.terminatingPod().withCgroups().csi("data", node.volumeWithCanaries());
    var holder = node.openFileIn(busy.mount("data"));
    node.gonePod().emptyDir("cache").unmountedCsi("data").mount("data").resolve("file").write("x");

    node.cli("why", busy.mount("data"));
    node.cli("scan");
    node.scan();
    TestCluster.listAgent(node);
    var controller = node.run();
    node.awaitEvent("UnmountStuck");
    try (var laptop = new Laptop(node.api())) {
      laptop.variable("SANDSWEEP_JAVA_OPTS", "-Xshare:off -XX:DumpLoadedClassList=classes");
      laptop.plugin("why", busy.name());
      node.path("lists/plugin").write(laptop.path("classes").read());
    }
    node.json("plan");
    node.startingPod().running();
    // The first marker of an agent's life has no time to load classes.
    var atRisk = node.startingPod().running().withCgroups().emptyDir("work");
    atRisk.mount("work").resolve("share").bind(node.volumeWithCanaries().directory());
    atRisk.terminating();
    Wait.eventually(() -> assertThat(controller.log()).contains("unprotect"));
    node.clean("--timeout=0s");
    holder.exit();
    busy.forceDelete();
    node.awaitEvent("Unmounted");
    controller.metrics();
    controller.stop();

    node.gonePod().emptyDir("cache");
    node.cli("clean");
    node.cli("history");
    node.cli("quarantine", "list");
    node.cli("rm", node.path("junk/file").write("x").parent());
  }
}
