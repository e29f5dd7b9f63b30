package io.sandsweep.orchestrator.kubernetes.api;

import io.sandsweep.sandbox.Sandbox;
import io.sandsweep.sandbox.Survey;
import io.sandsweep.util.Fields;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import tools.jackson.databind.JsonNode;

/**
 * Gathers a list of pods in bounded memory. Anyone who may create pods can bind any number to this
 * node, so past a limit it keeps only those that bear on a sandbox here.
 */
public final class ListedPods implements Fields.Receiver {
  public static final int MAX_PODS = 10_000;

  private final Set<String> sandboxes;
  private final Set<PodFacts.Mirror> mirrors = new HashSet<>();
  private final List<PodFacts> pods = new ArrayList<>();
  private boolean complete = true;

  public ListedPods(Survey survey) {
    sandboxes = survey.sandboxes().stream().map(Sandbox::id).collect(Collectors.toSet());
  }

  @Override
  public void accept(JsonNode object) throws IOException {
    PodFacts pod = PodFacts.of(object);
    PodFacts.Mirror mirror = pod.mirror();
    if (pods.size() < MAX_PODS
        || sandboxes.contains(pod.uid())
        || (mirror != null && sandboxes.contains(mirror.staticId()) && mirrors.add(mirror))) {
      pods.add(pod);
    } else {
      complete = false;
    }
  }

  public List<PodFacts> pods() {
    return pods;
  }

  /** If not, a pod's absence means something only for the sandboxes of the survey. */
  public boolean isComplete() {
    return complete;
  }
}
