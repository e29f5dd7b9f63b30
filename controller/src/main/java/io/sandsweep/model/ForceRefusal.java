package io.sandsweep.model;

/**
 * Why a forced unmount that the operator has allowed is not tried: it would also abort the requests
 * of another user of the filesystem. It names no other sandbox, because it goes into events.
 *
 * @param pid 0 unless the user is an {@link User#UNSEEN_PROCESS}
 */
public record ForceRefusal(User user, int pid) {
  public enum User {
    OTHER_MOUNT,
    OTHER_SANDBOX,
    DETACHED_MOUNT,
    STAGING_MOUNT,
    UNSEEN_PROCESS
  }

  public ForceRefusal(User user) {
    this(user, 0);
  }
}
