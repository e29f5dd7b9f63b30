package io.sandsweep.e2e;

import static io.sandsweep.e2e.node.NodeAssertions.assertThat;
import static io.sandsweep.e2e.node.Wait.eventually;

import io.sandsweep.e2e.api.Event;
import io.sandsweep.e2e.node.Cgroups;
import io.sandsweep.e2e.node.Controller;
import io.sandsweep.e2e.node.Laptop;
import io.sandsweep.e2e.node.NodePath;
import io.sandsweep.e2e.node.Result;
import io.sandsweep.e2e.node.TestCluster;
import io.sandsweep.e2e.node.TestNode;
import io.sandsweep.e2e.node.Volume;
import java.util.List;
import java.util.Map;
import org.opentest4j.TestAbortedException;

/** What {@code make demo} shows: the real controller, on a node that exists for half a minute. */
public final class Demo {
  private final TestNode node;

  private Demo(TestNode node) {
    this.node = node;
  }

  public static void main(String[] args) {
    int status = 0;
    try (var node = new TestNode()) {
      new Demo(node).play();
      node.verify();
    } catch (TestAbortedException e) {
      System.err.println("The demo " + e.getMessage());
      status = 2;
    } catch (RuntimeException | Error e) {
      // Left uncaught, it would end only this thread, and the API server's would keep the JVM up.
      e.printStackTrace();
      status = 1;
    }
    System.exit(status);
  }

  private void play() {
    TestCluster.listAgent(node);
    var live = node.pod("shop/web-0").running().csi("uploads", node.volumeWithCanaries());
    var orphan = node.pod("shop/report-28h4k").secret("token").emptyDir("cache");
    var data = node.volumeWithCanaries();
    var busy = node.pod("shop/db-0").terminating().csi("data", data);
    var holder = node.openFileIn(busy.mount("data"));
    if (Cgroups.available()) {
      holder.in(node.pod("logging/filebeat-x7k2p").running());
    }

    heading("A node in private namespaces: real mounts and processes, and a stand-in API server");
    say("%-18s is running".formatted(live.name()));
    say(
        "%-18s was deleted, but its directory and its secret's tmpfs are still here"
            .formatted(orphan.name()));
    say(
        "%-18s is Terminating, and %s has a file open in its volume"
            .formatted(busy.name(), holder));
    command("sandsweep scan");
    node.cli("scan").out().lines().forEach(this::say);

    heading("What the usual remedy does, to a copy of shop/db-0's tree");
    removeACopyWithRm();

    heading("What sandsweep does");
    command("sandsweep run --grace 0s --retention 0s --stuck-after 2s &");
    var controller = node.run("--stuck-after=2s");
    eventually(() -> assertThat(orphan).isRemoved());
    say("%s is unmounted and removed".formatted(orphan.name()));
    command("kubectl events -n shop --for pod/db-0");
    show(node.awaitEvent("UnmountStuck"));
    showStuckUnmounts(controller, 1);
    say(count(data, busy.mount("data")));

    heading("filebeat exits");
    holder.exit();
    eventually(() -> assertThat(busy).hasNoMounts());
    showStuckUnmounts(controller, 0);

    heading("The pod leaves the API");
    busy.forceDelete();
    eventually(() -> assertThat(unmountsOfTheBusyPod()).isNotEmpty());
    unmountsOfTheBusyPod().forEach(this::show);
    eventually(() -> assertThat(busy).isRemoved());
    say("%s is removed: %s".formatted(busy.name(), count(data, data.directory())));
    assertThat(live.mount("uploads")).isMounted();
    say("%s was left alone, and its volume is still mounted".formatted(live.name()));

    fromALaptop(controller);
    controller.stop();
  }

  private void fromALaptop(Controller controller) {
    heading("From a laptop, while the node only observes");
    command("kubectl label node " + node.name() + " sandsweep/mode=observe");
    node.editNode(object -> object.withObject("/metadata/labels").put("sandsweep/mode", "observe"));
    eventually(() -> assertThat(controller.log()).contains("the mode is now observe"));
    var stuck = node.pod("shop/db-1").running().csi("data", node.volumeWithCanaries());
    var holder = node.openFileIn(stuck.mount("data"));
    stuck.terminating();
    say("%s is Terminating, and %s has a file open in its volume".formatted(stuck.name(), holder));
    controller.awaitMetric(1, "sandsweep_stuck_unmounts");
    if (!Laptop.hasKubectl()) {
      say(
          "The plugin is left out: it needs kubectl, which `scripts/install-tools kubectl` installs");
      return;
    }
    try (var laptop = new Laptop(node.api())) {
      command("kubectl sandsweep why -n shop db-1");
      show(laptop.plugin("why", "-n", "shop", "db-1"));
      command("kubectl sandsweep plan");
      show(laptop.plugin("plan"));
    }
  }

  private void show(Result result) {
    assertThat(result).isStuck();
    result.out().lines().forEach(this::say);
  }

  private void removeACopyWithRm() {
    var volume = Volume.plantIn(node.path("copy/disk"));
    var pod = node.path("copy/pod");
    var mount = pod.resolve("volumes/kubernetes.io~csi/data/mount").bind(volume.directory());
    var holder = node.openFileIn(mount);
    command("rm -rf --one-file-system " + pod);
    var rm = node.host().start(Map.of(), "rm", "-rf", "--one-file-system", pod).await();
    rm.err().lines().forEach(this::say);
    say(count(volume, volume.directory()));
    holder.exit();
  }

  private List<Event> unmountsOfTheBusyPod() {
    return node.api().events("Unmounted").stream()
        .filter(event -> event.regarding().equals("Pod/db-0"))
        .toList();
  }

  private void showStuckUnmounts(Controller controller, int expected) {
    String metric = "sandsweep_stuck_unmounts";
    controller.awaitMetric(expected, metric);
    command("curl -s " + controller.address() + "/metrics | grep ^" + metric);
    controller.metrics().series(metric).forEach(this::say);
  }

  private void show(Event event) {
    say("%s  %s  %s".formatted(event.type(), event.reason(), event.regarding()));
    say("  %s".formatted(event.note().replaceAll("(.{1,88})(?: |$)", "$1\n     ").strip()));
  }

  private static String count(Volume volume, NodePath place) {
    int left = volume.size() - volume.lostIn(place).size();
    return "%d of the volume's %d files are left".formatted(left, volume.size());
  }

  private static void heading(String text) {
    System.out.println("\n== " + text);
  }

  private void command(String line) {
    System.out.println();
    say("$ %s".formatted(line));
  }

  private void say(String line) {
    System.out.println("   " + line.replace(node.host().tree() + "/", "/"));
  }
}
