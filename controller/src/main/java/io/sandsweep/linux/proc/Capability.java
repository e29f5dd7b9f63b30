package io.sandsweep.linux.proc;

import io.sandsweep.util.HostPath;

/** The capabilities that sandsweep uses, and for what. */
public enum Capability {
  DAC_OVERRIDE(1, "open every sandbox's files"),
  SYS_CHROOT(18, "join the host's mount namespace"),
  SYS_PTRACE(19, "see what other processes hold"),
  SYS_ADMIN(21, "unmount");

  private final int bit;
  private final String purpose;

  Capability(int bit, String purpose) {
    this.bit = bit;
    this.purpose = purpose;
  }

  public String purpose() {
    return purpose;
  }

  public boolean isHeld() {
    return isHeldBy(new Proc(0, HostPath.of("/proc/thread-self")));
  }

  /** In its own user namespace. */
  boolean isHeldBy(Proc process) {
    return (Long.parseUnsignedLong(process.status().getOrDefault("CapEff", "0"), 16) >> bit & 1)
        != 0;
  }
}
