package io.sandsweep.orchestrator.kubernetes;

import static io.sandsweep.Fuzzing.check;
import static io.sandsweep.Fuzzing.checkInert;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.fabric8.kubernetes.api.model.events.v1.EventBuilder;
import io.sandsweep.Fuzzing;
import io.sandsweep.model.EventMarks;
import io.sandsweep.orchestrator.kubernetes.api.NodeFacts;
import io.sandsweep.orchestrator.kubernetes.kubelet.PodCgroups;
import io.sandsweep.orchestrator.kubernetes.kubelet.PodFiles;
import io.sandsweep.plugin.cluster.Agent;
import io.sandsweep.plugin.cluster.AgentEvent;
import io.sandsweep.plugin.cluster.ClusterVerdict;
import io.sandsweep.plugin.cluster.ClusterView;
import io.sandsweep.plugin.cluster.Fleet;
import io.sandsweep.plugin.cluster.Machine;
import io.sandsweep.sandbox.Part;
import io.sandsweep.util.Durations;
import io.sandsweep.util.HostPath;
import io.sandsweep.util.Json;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

public final class KubernetesFuzz {
  private static final List<String> MARKS =
      List.of(
          EventMarks.VERSION,
          EventMarks.FINDING,
          EventMarks.STATE,
          EventMarks.SINCE,
          EventMarks.COUNT,
          EventMarks.SANDBOX,
          EventMarks.HOLDER,
          EventMarks.NEXT_STEP);

  private KubernetesFuzz() {}

  public static void cgroupNames(byte[] input) {
    String name = new String(input, UTF_8);
    PodCgroups.podOf(name)
        .ifPresent(
            id ->
                check(
                    !id.isEmpty() && name.replace('_', '-').contains("pod" + id),
                    "the id is in the name"));
  }

  /** A file that is not understood is never disposable. */
  public static void volData(byte[] input) throws IOException {
    HostPath file = Fuzzing.file("pod/volumes/kubernetes.io~csi/data/vol_data.json", input);
    Part part = PodFiles.examine(file.parent().parent().parent().parent()).get(0);
    checkInert(part.volume().driver(), part.volume().handle());
    check(
        switch (part.fate()) {
          case DELETE -> part.content() != null && !part.volume().handle().isEmpty();
          case PRUNE -> input.length == 0;
          default -> part.fate() == Part.Fate.QUARANTINE;
        },
        "it is journaled or quarantined");
  }

  /** A line for each of {@link #MARKS}. */
  public static void eventAnnotations(byte[] input) {
    String[] values = new String(input, UTF_8).split("\n", MARKS.size());
    var marks = new HashMap<>(Map.of(EventMarks.NODE, "node"));
    for (int i = 0; i < values.length; i++) {
      marks.put(MARKS.get(i), values[i]);
    }
    var event =
        new EventBuilder()
            .withNewMetadata()
            .withNamespace("default")
            .withAnnotations(marks)
            .endMetadata()
            .build();
    var agent = new Agent("node", "a", "b", Instant.EPOCH, Instant.EPOCH, Duration.ZERO, null);
    var view =
        new ClusterView(
            new Fleet(
                List.of(new Machine("node", true, null, null)),
                Map.of("node", List.of(agent)),
                List.of()),
            List.of(AgentEvent.of(Json.MAPPER.valueToTree(event))),
            List.of());
    ClusterVerdict.judge(view, Instant.ofEpochSecond(60), words -> String.join(" ", words))
        .findings()
        .forEach(
            open -> {
              checkInert(open.holder(), open.advice(), open.summary(), open.process());
              checkInert(Durations.between(open.since(), Instant.EPOCH));
              check(open.count() > 0, "it counts");
            });
  }

  public static void driversAnnotation(byte[] input) {
    var annotations = Map.of("csi.volume.kubernetes.io/nodeid", new String(input, UTF_8));
    NodeFacts.of(Json.MAPPER.valueToTree(Map.of("metadata", Map.of("annotations", annotations))));
  }
}
