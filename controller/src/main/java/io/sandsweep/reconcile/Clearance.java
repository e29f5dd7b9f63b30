package io.sandsweep.reconcile;

/** What a fresh read of the desired state has cleared a sandbox for. Each includes those before. */
enum Clearance {
  NONE,
  /** A read is under way, and the watch has not mentioned the sandbox since it began. */
  READING,
  TEARDOWN,
  /** Good for one attempt: it is never reused. */
  ESCALATION,
  REMOVAL;

  static Clearance neededFor(Plan.Act plan) {
    if (plan.escalates()) {
      return ESCALATION;
    }
    return plan.removes() ? REMOVAL : TEARDOWN;
  }

  boolean covers(Clearance needed) {
    return needed != ESCALATION && compareTo(needed) >= 0;
  }
}
