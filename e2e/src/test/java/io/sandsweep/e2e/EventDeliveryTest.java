package io.sandsweep.e2e;

import static io.sandsweep.e2e.api.Json.text;
import static io.sandsweep.e2e.node.NodeAssertions.assertThat;
import static io.sandsweep.e2e.node.Wait.eventually;

import io.sandsweep.e2e.api.Event;
import io.sandsweep.e2e.api.Fault;
import io.sandsweep.e2e.api.Json;
import io.sandsweep.e2e.node.TestNode;
import io.sandsweep.model.Subject;
import io.sandsweep.model.text.SummaryText;
import org.junit.jupiter.api.Test;

/** Where events go and who may read what, when the API or a namespace will not take them. */
class EventDeliveryTest {
  @Test
  void aTerminatingNamespaceSendsItsPodsEventsToTheNode(TestNode node) {
    var pod = node.terminatingPod().csi("data", node.volumeWithCanaries());
    var holder = node.openFileIn(pod.mount("data"));
    node.api().terminate("shop");
    var controller = node.run("--stuck-after=1s");

    var warning = node.awaitEvent("UnmountStuck");
    assertThat(warning.regarding()).isEqualTo("Node/" + TestNode.NAME);
    assertThat(warning.note())
        .startsWith(SummaryText.aboutPod(new Subject(pod.id(), pod.name(), true)));

    holder.exit();
    eventually(() -> assertThat(pod).hasNoMounts());
    pod.forceDelete();
    assertThat(node.awaitEvent("Unmounted").regarding()).isEqualTo("Node/" + TestNode.NAME);
    // The pod may have left the API first. Its finding then has a second event, which replaces the
    // first.
    eventually(
        () ->
            assertThat(node.api().events("UnmountStuck"))
                .map(EventDeliveryTest::state)
                .endsWith("resolved"));
    assertThat(controller.metrics().value("sandsweep_events_total", "result=failed")).isZero();
  }

  @Test
  void onlyOtherNamespacesAreHiddenAndOnlyFromThePodsEvent(TestNode node) {
    var pod = node.terminatingPod().csi("data", node.volumeWithCanaries());
    var hidden = node.openFileIn(pod.mount("data")).in(node.pod("acme/spy").running());
    node.openFileIn(pod.mount("data")).in(node.pod("shop/backup").running());

    var controller = node.run("--stuck-after=1s", "--hide-other-namespaces");

    assertThat(node.awaitEvent("UnmountStuck").json().toString())
        .contains("shop/backup", hidden.pidInWords())
        .doesNotContain("acme", "spy");
    eventually(() -> assertThat(controller.log()).contains("acme/spy"));
  }

  @Test
  void teardownGoesOnWhileEventsFailAndTheyAreToldAfterwards(TestNode node) {
    var pod = node.gonePod().csi("data", node.volumeWithCanaries());
    var holder = node.openFileIn(pod.mount("data"));
    node.api().fail(Fault.EVENTS_FAIL);
    var controller = node.startController("--stuck-after=1s", "--log-format=json");
    eventually(() -> assertThat(controller.log()).contains("cannot write events"));
    eventually(() -> assertThat(controller.get("/readyz").statusCode()).isEqualTo(503));

    holder.exit();
    eventually(() -> assertThat(pod).isRemoved());
    assertThat(node.api().events()).isEmpty();
    assertThat(controller.metrics().value("sandsweep_events_total", "result=failed")).isPositive();

    node.api().recover();
    controller.awaitReady();
    node.awaitEvent("SandboxRemoved");
    assertThat(state(node.awaitEvent("UnmountStuck"))).isEqualTo("resolved");

    var stopped = controller.stop();
    assertThat(stopped.out()).isEmpty();
    assertThat(stopped.err()).containsOnlyOnce("cannot write events");
    assertThat(stopped.err().lines().map(Json::parse))
        .allMatch(line -> line.has("time") && line.has("level") && line.has("message"))
        .filteredOn(line -> text(line, "/reason").equals("UnmountStuck"))
        .map(line -> text(line, "/level") + " " + text(line, "/sandbox") + " " + text(line, "/id"))
        .containsExactly("WARN " + pod.name() + " " + pod.id());
  }

  private static String state(Event event) {
    return text(event.json(), "/metadata/annotations/sandsweep.io~1state");
  }
}
