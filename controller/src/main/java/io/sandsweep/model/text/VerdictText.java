package io.sandsweep.model.text;

import io.sandsweep.util.Durations;
import io.sandsweep.util.Text;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;

/**
 * Why a sandbox counts as wanted, ending, gone or unknown. Each is a phrase with no semicolon,
 * because the journal puts one between it and the reason for a step.
 */
public final class VerdictText {
  private VerdictText() {}

  public static String notJudgedYet() {
    return "the API has not been asked about it yet";
  }

  public static String keptByAnOperator(Instant since, String otherwise) {
    return "kept with `sandsweep keep` since %s (%s)"
        .formatted(since.truncatedTo(ChronoUnit.SECONDS), otherwise);
  }

  // Kubernetes.

  public static String staticPod() {
    return "it is a static pod, and its mirror pod is in the API";
  }

  public static String podPhase(String phase) {
    return "its phase is " + Text.inert(phase);
  }

  public static String shuttingDown(Duration left) {
    return "it is shutting down, and has %s of its grace period left"
        .formatted(Durations.format(left));
  }

  public static String pastItsGracePeriod(Duration by) {
    return "it is deleted, its grace period ended " + Durations.format(by) + " ago";
  }

  public static String deleted() {
    return "it is deleted";
  }

  /** {@code ending} says why the pod is over. */
  public static String withContainers(String ending, boolean oneStillRuns) {
    return ending + (oneStillRuns ? ", and a container still runs" : ", and no container runs");
  }

  public static String notInTheApi() {
    return "it is no longer in the API";
  }

  public static String namedByAnOperator() {
    return "it is not in the API, and an operator has confirmed that it has stopped";
  }

  public static String tooManyPods(int most) {
    return "the API lists more than %d pods on this node, so this one may be among those not read"
        .formatted(most);
  }

  public static String mayBeStatic() {
    return "it may be a static pod, which can run without being in the API";
  }

  public static String unconfirmedMirror(String mirror) {
    return "it may be a static pod: pod %s claims to be its mirror, but the kubelet has not confirmed that"
        .formatted(mirror);
  }

  /** Why a retention does not count. This and the next two complete "while ...". */
  public static String nodeIsNotReady() {
    return "the Node is not Ready";
  }

  public static String driverIsNotRegistered(String driver) {
    return "the CSI driver " + driver + " is not registered";
  }

  public static String nodeOnlyObserves() {
    return "this node is in observe mode";
  }

  // Nomad.

  public static String allocationStatus(String status, boolean isFinished) {
    return "its status is "
        + status
        + (isFinished ? ", and Nomad keeps it until its next garbage collection" : "");
  }

  public static String diskMayMigrate(String successor) {
    return "its disk may still be migrated to " + successor;
  }

  public static String halfDeleted() {
    return "Nomad began to delete its directory, and did not finish";
  }

  public static String notInNomad() {
    return "Nomad no longer lists it";
  }

  public static String onlyANetworkNamespace() {
    return "only a network namespace has this id, and it may belong to another runtime than Nomad";
  }

  // Mesos.

  public static String executorRuns() {
    return "its executor is running";
  }

  public static String executorCompleted() {
    return "its executor has completed";
  }

  public static String sentinelWritten() {
    return "the Mesos agent has marked it as ended, with a sentinel file";
  }

  public static String earlierAgent(String id) {
    return "it ran under the earlier agent id " + id;
  }

  public static String standaloneContainer() {
    return "it is a standalone container, and the Mesos agent never lists those";
  }

  public static String omittedByTheAgent() {
    return "the Mesos agent does not list it, perhaps because of an ACL, and nothing on the node shows that it has ended";
  }
}
