package io.sandsweep.reconcile;

/** What a fresh read of the desired state has cleared a sandbox for. Each includes those before. */
enum Clearance {
  NONE,
  /** A read is under way, and the watch has not mentioned the sandbox since it began. */
  READING,
  TEARDOWN,
  REMOVAL;

  static Clearance neededFor(Plan.Act plan) {
    return plan.removes() ? REMOVAL : TEARDOWN;
  }

  boolean covers(Clearance needed) {
    return compareTo(needed) >= 0;
  }
}
