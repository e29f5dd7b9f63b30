package io.sandsweep.sandbox.status;

import io.sandsweep.model.Finding;
import io.sandsweep.model.Subject;
import io.sandsweep.util.HostPath;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Tells a finding that has ended from one that only has a new cause. */
public final class Successors {
  private final Set<String> stuckIds = new HashSet<>();
  private final Set<HostPath> paths = new HashSet<>();

  /** {@code current} is all that is wrong now. */
  public Successors(List<Finding> current) {
    for (Finding finding : current) {
      paths.add(finding.path());
      if (finding.isStuck() && finding.subject() != null) {
        stuckIds.add(finding.subject().id());
      }
    }
  }

  public boolean exist(@Nullable Subject subject, HostPath path) {
    return subject == null ? paths.contains(path) : stuckIds.contains(subject.id());
  }
}
