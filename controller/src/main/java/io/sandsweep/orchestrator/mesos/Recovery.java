package io.sandsweep.orchestrator.mesos;

import io.sandsweep.model.text.MarathonText;
import java.util.Optional;

/** How a Marathon release brings back a task that waits for an earlier id of its agent. */
enum Recovery {
  NONE(MarathonText.neverRecovers()),
  /** MARATHON-2311, which MARATHON-8272 took out again. */
  BY_ITSELF(MarathonText.recoversByItself()),
  MARK_GONE(MarathonText.recoversWhenMarkedGone()),
  /** MARATHON-8607: a task that is gone by the operator's word loses its reservation. */
  MARK_GONE_AND_RESTORE(MarathonText.abandonsWhenMarkedGone());

  private final String advice;

  Recovery(String advice) {
    this.advice = advice;
  }

  /** An unknown release gets the way that loses nothing on any. */
  static Recovery of(Optional<Version> marathon) {
    Version version = marathon.orElse(null);
    if (version == null || !version.isBefore(1, 8, 0)) {
      return MARK_GONE_AND_RESTORE;
    }
    if (version.isBefore(1, 4, 2)) {
      return NONE;
    }
    return version.isBefore(1, 7, 0) ? BY_ITSELF : MARK_GONE;
  }

  String advice() {
    return advice;
  }

  boolean marksGone() {
    return this == MARK_GONE || this == MARK_GONE_AND_RESTORE;
  }
}
