package io.sandsweep.linux;

/** The capabilities that sandsweep uses, and for what. */
public enum Capability {
  DAC_OVERRIDE(1, "open every sandbox's files"),
  SYS_CHROOT(18, "join the host's mount namespace"),
  SYS_PTRACE(19, "see what other processes hold"),
  SYS_ADMIN(21, "unmount");

  private static final String EFFECTIVE = "CapEff:\t";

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
    return new Proc(0, HostPath.of("/proc/thread-self"))
        .lines("status", 1 << 20).stream()
            .filter(line -> line.startsWith(EFFECTIVE))
            .anyMatch(
                line ->
                    (Long.parseUnsignedLong(line.substring(EFFECTIVE.length()), 16) >> bit & 1)
                        != 0);
  }
}
