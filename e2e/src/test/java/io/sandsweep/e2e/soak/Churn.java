package io.sandsweep.e2e.soak;

import static io.sandsweep.e2e.node.NodeAssertions.assertThat;
import static java.util.stream.Collectors.groupingBy;

import io.sandsweep.e2e.node.Cgroups;
import io.sandsweep.e2e.node.Controller;
import io.sandsweep.e2e.node.NodePath;
import io.sandsweep.e2e.node.TestNode;
import io.sandsweep.e2e.node.Wait;
import io.sandsweep.e2e.node.Workshop;
import io.sandsweep.e2e.soak.ModelPod.Listing;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.awaitility.core.ConditionTimeoutException;

/**
 * The model: pods that come and go, and what each is owed. Harm cannot be undone, so a pod that is
 * checked just before it loses its protection was untouched all along.
 */
final class Churn {
  private static final Pattern POD_IN_ROW = Pattern.compile("/pods/([0-9a-f-]{36})/");
  private static final String NO_POD = "";

  private final TestNode node;
  private final Random random;
  private final Canaries canaries;
  private final ModelPod.Site site;
  private final List<String> hostRows;
  private final List<ModelPod> pods = new ArrayList<>();
  private int made;

  Churn(TestNode node, Random random) {
    this.node = node;
    this.random = random;
    node.useCgroups(Cgroups.Layout.V2, Cgroups.Driver.CGROUPFS);
    canaries = new Canaries(node);
    NodePath hostTree = canaries.plantVolume("host");
    hostTree.resolve("below").mountTmpfs("1m");
    canaries.plantVolume("host/below");
    site = new ModelPod.Site(node, new Workshop(node.host()), canaries, hostTree);
    hostRows = rowsByPod().get(NO_POD);
  }

  void add(int count) {
    List<ModelPod> added = Stream.generate(() -> new ModelPod(site, random)).limit(count).toList();
    Map<String, List<String>> rows = rowsByPod();
    added.forEach(pod -> pod.remember(rows.getOrDefault(pod.id(), List.of())));
    added.forEach(ModelPod::startProcess);
    pods.addAll(added);
    made += count;
  }

  /** Moves most of the pods towards their end, and gives those that were live before. */
  List<ModelPod> age() {
    assertUntouched(matching(ModelPod::isProtected));
    List<ModelPod> live = matching(pod -> pod.listing() == Listing.LIVE);
    matching(pod -> pod.listing() == Listing.ENDING).forEach(ModelPod::assertHasDirectory);
    for (ModelPod pod : pods) {
      if (random.nextInt(3) > 0) {
        pod.advance();
      }
      if (random.nextBoolean()) {
        pod.endProcess();
      }
    }
    return live;
  }

  /** Also checks that no mount outside the pods has changed. */
  void assertUntouched(List<ModelPod> some) {
    Map<String, List<String>> rows = rowsByPod();
    assertThat(rows.get(NO_POD)).as("the node's own mounts").isEqualTo(hostRows);
    some.forEach(pod -> pod.assertUntouched(rows.getOrDefault(pod.id(), List.of())));
  }

  /** How many pods are gone and held by nobody, and not removed yet. */
  int backlog() {
    pods.removeIf(pod -> isRemovable(pod) && pod.isRemoved());
    return matching(Churn::isRemovable).size();
  }

  /** Ends every pod and process, and waits until nothing is left of any. */
  void drain(Controller controller) {
    assertUntouched(matching(ModelPod::isProtected));
    for (ModelPod pod : pods) {
      pod.endProcess();
      while (pod.listing() != Listing.GONE) {
        pod.advance();
      }
    }
    awaitBacklog(controller, 0);
    assertThat(node.kubeletRoot().resolve("pods").list()).isEmpty();
    assertThat(rowsByPod()).isEqualTo(Map.of(NO_POD, hostRows));
    canaries.assertNoneLost();
  }

  void awaitBacklog(Controller controller, int most) {
    try {
      Wait.eventually(() -> assertThat(backlog()).isLessThanOrEqualTo(most));
    } catch (ConditionTimeoutException stuck) {
      List<ModelPod> left = matching(Churn::isRemovable);
      List<String> said =
          controller
              .log()
              .lines()
              .filter(line -> left.stream().anyMatch(pod -> line.contains(pod.id())))
              .toList();
      throw new AssertionError(
          "not removed: %s%n%s%n%s".formatted(left, String.join("\n", said), node.cli("scan")),
          stuck);
    }
  }

  int made() {
    return made;
  }

  int canaries() {
    return canaries.count();
  }

  private static boolean isRemovable(ModelPod pod) {
    return pod.listing() == Listing.GONE && !pod.hasProcess();
  }

  private List<ModelPod> matching(Predicate<ModelPod> test) {
    return pods.stream().filter(test).toList();
  }

  /** Whole rows, so that a change of propagation shows too. */
  private Map<String, List<String>> rowsByPod() {
    return node.host().mountTable().stream()
        .collect(
            groupingBy(
                row -> {
                  Matcher pod = POD_IN_ROW.matcher(row);
                  return pod.find() ? pod.group(1) : NO_POD;
                }));
  }
}
