package io.sandsweep.sandbox;

import io.sandsweep.model.Cause;
import io.sandsweep.model.CauseExamples;
import io.sandsweep.model.Diagnosis;
import io.sandsweep.model.Finding;
import io.sandsweep.model.HolderKind;
import io.sandsweep.model.Mode;
import io.sandsweep.model.Notice;
import io.sandsweep.model.Place;
import io.sandsweep.model.Platform;
import io.sandsweep.model.ProcessRole;
import io.sandsweep.model.Reason;
import io.sandsweep.model.Situation;
import io.sandsweep.model.Standing;
import io.sandsweep.model.Subject;
import io.sandsweep.model.TeardownCause;
import io.sandsweep.model.TracedHolder;
import io.sandsweep.sandbox.status.NodeStatus;
import io.sandsweep.util.HostPath;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** What reporters are told, for their tests. */
public final class Reports {
  public static final Instant START = Instant.parse("2026-03-01T12:00:00Z");

  private Reports() {}

  /** The listed pod {@code shop/db-N}, whose id is {@code uid-N}. */
  public static Subject pod(int number) {
    return new Subject("uid-" + number, "shop/db-" + number, true);
  }

  public static TracedHolder holder(int pid, String pod, String file) {
    var owner =
        new TracedHolder.Owner(
            pid,
            "filebeat",
            pod == null ? null : "id-of-" + pod,
            pod,
            null,
            new ProcessRole.Ordinary());
    return new TracedHolder(HolderKind.FILE, HostPath.of(file), HostPath.of(file), null, owner);
  }

  public static Finding finding(Reason reason, Subject subject, TracedHolder... holders) {
    Cause cause =
        CauseExamples.ALL.stream().filter(it -> it.reason() == reason).findFirst().orElseThrow();
    return finding(cause, subject, Place.at(HostPath.of("/pods/" + subject.id())), holders);
  }

  public static Finding finding(
      Cause cause, Subject subject, Place place, TracedHolder... holders) {
    var situation = new Situation(subject, place, List.of(holders), Mode.CLEAN, null);
    return new Finding(
        subject,
        START,
        cause.reason().kind() == Reason.Kind.STUCK,
        Diagnosis.of(cause, situation),
        List.of(),
        null);
  }

  public static Notice notice(Subject subject, Notice.What what) {
    return new Notice(subject, Place.at(HostPath.of("/pods/" + subject.id())), what);
  }

  public static Finding stuck(int pod, TracedHolder... tracedHolders) {
    return finding(
        new TeardownCause.HeldMount(),
        pod(pod),
        Place.at(HostPath.of("/pods/uid-" + pod)),
        tracedHolders);
  }

  public static List<Finding> manyStuck(int from, int to) {
    return IntStream.range(from, to).mapToObj(pod -> stuck(pod)).toList();
  }

  public static NodeStatus status(List<Finding> findings) {
    return status(null, findings);
  }

  public static NodeStatus status(String unknown, List<Finding> findings) {
    Instant at = START.plusSeconds(192);
    return new NodeStatus(
        at,
        Platform.KUBERNETES,
        Mode.CLEAN,
        unknown,
        Map.of(Standing.GONE, 7),
        2,
        3,
        findings,
        4,
        5,
        6,
        at);
  }
}
