package io.sandsweep.orchestrator.kubernetes.release;

import io.sandsweep.linux.sys.IoTask;
import io.sandsweep.linux.thread.Host;
import io.sandsweep.model.Mode;
import io.sandsweep.orchestrator.kubernetes.api.ApiClient;
import io.sandsweep.orchestrator.kubernetes.api.ApiFailure;
import io.sandsweep.orchestrator.kubernetes.api.ApiList;
import io.sandsweep.orchestrator.kubernetes.api.ListedPods;
import io.sandsweep.orchestrator.kubernetes.api.NodeFacts;
import io.sandsweep.orchestrator.kubernetes.api.PodFacts;
import io.sandsweep.orchestrator.kubernetes.csi.CsiDrivers;
import io.sandsweep.sandbox.Layout;
import io.sandsweep.sandbox.Sandbox;
import io.sandsweep.sandbox.Survey;
import io.sandsweep.util.Fields;
import io.sandsweep.util.HostPath;
import io.sandsweep.util.Text;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import tools.jackson.databind.JsonNode;

/**
 * Has a driver unstage one volume. Nothing locks a staging path against the kubelet, so it looks
 * for users before the journal entry, again just before the call, and once more after it.
 */
public final class VolumeRelease {
  private static final Fields NODE_FIELDS =
      Fields.of(
          "spec.unschedulable",
          "status.nodeInfo.bootID",
          "status.volumesInUse",
          "metadata.labels." + NodeFacts.MODE_LABEL);

  /** How it ended. */
  public sealed interface Result {}

  /** A dry run found nothing in the way. */
  public record Possible() implements Result {}

  public record Released() implements Result {}

  /** The driver was not asked to unstage it. */
  public record Refused(List<String> reasons) implements Result {}

  /** The driver cannot be reached, or did not unstage it. */
  public record Failed(String why) implements Result {}

  /** Something began to want the volume while the driver was at work. */
  public record Contested(List<String> signs) implements Result {}

  public record Unknown(String why) implements Result {}

  /** Writes the reason for the call, and returns once that is on disk. */
  public interface Journaling {
    void write() throws IOException;
  }

  /** What a look is for. */
  private enum Purpose {
    /** Before the call, for an operator who has not overridden the Node's label. */
    CALL_IF_THE_LABEL_ALLOWS,
    CALL,
    AFTER_THE_CALL
  }

  private record Look(List<String> refusals, boolean mounted) {}

  private static final class CannotKnowException extends Exception {
    CannotKnowException(String why) {
      super(why);
    }
  }

  private final ApiClient client;
  private final String nodeName;
  private final Layout layout;
  private final Host host;
  private final IoTask<Survey> surveyor;
  private final CsiDrivers drivers;

  public VolumeRelease(
      ApiClient client, String nodeName, Layout layout, Host host, IoTask<Survey> surveyor) {
    this.client = client;
    this.nodeName = nodeName;
    this.layout = layout;
    this.host = host;
    this.surveyor = surveyor;
    this.drivers = new CsiDrivers(layout.home());
  }

  public StagedVolume find(String name) throws IOException {
    return host.call(() -> StagedVolume.find(layout.home(), name));
  }

  public Result dryRun(StagedVolume staged) {
    try {
      List<String> refusals = look(staged, Purpose.CALL).refusals;
      if (!refusals.isEmpty()) {
        return new Refused(refusals);
      }
      endpointOf(staged);
      return new Possible();
    } catch (CannotKnowException unknown) {
      return new Unknown(String.valueOf(unknown.getMessage()));
    } catch (IOException unreachable) {
      return new Failed(String.valueOf(unreachable.getMessage()));
    }
  }

  public Result release(StagedVolume staged, boolean overridesLabel, Journaling journal) {
    Purpose purpose = overridesLabel ? Purpose.CALL : Purpose.CALL_IF_THE_LABEL_ALLOWS;
    try {
      List<String> refusals = look(staged, purpose).refusals;
      if (!refusals.isEmpty()) {
        return new Refused(refusals);
      }
      HostPath endpoint = endpointOf(staged);
      journal.write();
      refusals = look(staged, purpose).refusals;
      return refusals.isEmpty() ? unstage(staged, endpoint) : new Refused(refusals);
    } catch (CannotKnowException unknown) {
      return new Unknown(String.valueOf(unknown.getMessage()));
    } catch (IOException failure) {
      return new Failed(String.valueOf(failure.getMessage()));
    }
  }

  /**
   * A call that failed may have unmounted the volume all the same, so the last look follows any.
   */
  private Result unstage(StagedVolume staged, HostPath endpoint) {
    Result answer;
    try {
      answer =
          host.call(
              () -> {
                drivers.unstage(endpoint, staged.record(), staged.relative());
                return new Released();
              });
    } catch (IOException failure) {
      answer = new Failed(String.valueOf(failure.getMessage()));
    }
    try {
      Look after = look(staged, Purpose.AFTER_THE_CALL);
      if (!after.refusals.isEmpty()) {
        return new Contested(after.refusals);
      }
      return answer instanceof Released && after.mounted
          ? new Failed("the driver answered OK, and " + staged.path() + " is still mounted")
          : answer;
    } catch (CannotKnowException unknown) {
      return new Unknown(
          "the driver was asked to unstage it, and what came of that is not known: "
              + unknown.getMessage());
    }
  }

  private HostPath endpointOf(StagedVolume staged) throws IOException {
    return host.call(() -> drivers.endpointOf(staged.volume().driver()));
  }

  /** The API comes last: it shows a new pod before the node does. */
  private Look look(StagedVolume staged, Purpose purpose) throws CannotKnowException {
    try {
      Survey survey = host.call(surveyor);
      Optional<String> blindSpot = host.call(() -> layout.blindSpot(survey));
      if (blindSpot.isPresent()) {
        throw new CannotKnowException(blindSpot.get());
      }
      var use = new NodeUse(layout.home(), staged, survey);
      var refusals = new ArrayList<>(host.call(() -> use.signs(purpose != Purpose.AFTER_THE_CALL)));
      refusals.addAll(refusalsInTheApi(staged, survey, purpose));
      return new Look(refusals, !use.stagingMounts().isEmpty());
    } catch (IOException failure) {
      throw new CannotKnowException(ApiFailure.describe(failure));
    }
  }

  private List<String> refusalsInTheApi(StagedVolume staged, Survey survey, Purpose purpose)
      throws IOException, CannotKnowException {
    ListedPods listed =
        ApiList.of("api/v1", "pods", PodFacts.FIELDS)
            .withFields("spec.nodeName=" + nodeName)
            .read(client, () -> new ListedPods(survey));
    JsonNode object = client.get(NodeFacts.path(nodeName), NODE_FIELDS);
    NodeFacts node = NodeFacts.of(object);
    if (!node.bootId().equals(survey.bootId())) {
      throw new CannotKnowException(
          "the boot id of Node \"" + Text.inert(nodeName) + "\" is not this kernel's");
    }
    if (!listed.isComplete()) {
      throw new CannotKnowException("the API lists too many pods on this node");
    }
    var refusals = new ArrayList<String>();
    if (purpose == Purpose.CALL_IF_THE_LABEL_ALLOWS
        && node.mode().equals(Optional.of(Mode.OBSERVE))) {
      refusals.add(
          "the Node's label "
              + NodeFacts.MODE_LABEL
              + " says observe; to override it, add --mode clean");
    }
    if (!object.at("/spec/unschedulable").booleanValue(false)) {
      refusals.add("the Node is not cordoned; run: kubectl cordon " + Text.inert(nodeName));
    }
    if (node.volumesInUse().contains(staged.uniqueName())) {
      refusals.add("the Node's volumesInUse names it, so the kubelet has not forgotten it");
    }
    // A cordon does not keep a DaemonSet's pods away, and sandsweep may not read their claims.
    Set<String> onTheNode =
        survey.sandboxes().stream().map(Sandbox::id).collect(Collectors.toSet());
    listed.pods().stream()
        .filter(pod -> pod.hasClaims() && !pod.isFinished() && pod.deletion() == null)
        .filter(pod -> pod.phase().equals("Pending") || pod.ids().noneMatch(onTheNode::contains))
        .findFirst()
        .ifPresent(pod -> refusals.add("pod " + pod.name() + " is starting, and may claim it"));
    return refusals;
  }
}
