package io.sandsweep.sandbox;

import io.sandsweep.linux.proc.Holder;
import io.sandsweep.model.Mode;
import io.sandsweep.model.Reason;
import io.sandsweep.model.Standing;
import io.sandsweep.model.Subject;
import io.sandsweep.sandbox.status.Finding;
import io.sandsweep.sandbox.status.NodeStatus;
import io.sandsweep.sandbox.status.TracedHolder;
import io.sandsweep.util.HostPath;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** What reporters are told, for their tests. */
public final class Reports {
  public static final Instant START = Instant.parse("2026-03-01T12:00:00Z");
  public static final String ADVICE = "Restart that pod.";

  private Reports() {}

  /** The listed pod {@code shop/db-N}, whose id is {@code uid-N}. */
  public static Subject pod(int number) {
    return new Subject("uid-" + number, "shop/db-" + number, true);
  }

  public static TracedHolder holder(int pid, String pod, String file) {
    var holder = new Holder(pid, "filebeat", Holder.How.FILE, HostPath.of(file), List.of());
    return new TracedHolder(holder, "pod", pod);
  }

  public static Finding finding(Reason reason, Subject subject, TracedHolder... tracedHolders) {
    HostPath path = HostPath.of("/pods/" + subject.id());
    return new Finding(
        reason, subject, path, START, "It is stuck.", List.of(tracedHolders), ADVICE);
  }

  public static Finding stuck(int pod, TracedHolder... tracedHolders) {
    return finding(Reason.UNMOUNT_STUCK, pod(pod), tracedHolders);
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
        at, Mode.CLEAN, unknown, Map.of(Standing.GONE, 7), 2, 3, findings, 4, 5, 6, at);
  }
}
