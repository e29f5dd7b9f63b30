package io.sandsweep.e2e.soak;

import static io.sandsweep.e2e.node.NodeAssertions.assertThat;

import io.sandsweep.e2e.node.NodePath;
import io.sandsweep.e2e.node.TestNode;
import java.util.ArrayList;
import java.util.List;

/** Every file of the run that is somebody's only copy. */
final class Canaries {
  static final String FILE = "canary";

  private final TestNode node;
  private final List<String> volumes = new ArrayList<>();
  private final List<String> stranded = new ArrayList<>();

  Canaries(TestNode node) {
    this.node = node;
  }

  /** A directory on the kubelet's own filesystem, where device numbers show no boundary. */
  NodePath plantVolume(String name) {
    volumes.add(name);
    return inVolume(name).write(name).parent();
  }

  /** Gives the content of a canary that has to end up in the quarantine. */
  String strand(String id) {
    stranded.add(id);
    return id;
  }

  int count() {
    return volumes.size() + stranded.size();
  }

  /** For when every pod has been removed. */
  void assertNoneLost() {
    volumes.forEach(name -> assertThat(inVolume(name)).hasContent(name));
    NodePath quarantine = node.kubeletRoot().resolve("sandsweep-quarantine").mkdirs();
    List<String> rescued =
        quarantine.list().stream()
            .map(entry -> quarantine.resolve(entry + "/data/" + FILE))
            .filter(NodePath::exists)
            .map(NodePath::read)
            .sorted()
            .toList();
    assertThat(rescued).as("the quarantine").isEqualTo(stranded.stream().sorted().toList());
  }

  private NodePath inVolume(String name) {
    return node.path("disks/" + name + "/" + FILE);
  }
}
