package io.sandsweep.model;

import io.sandsweep.util.HostPath;
import org.jspecify.annotations.Nullable;

/**
 * Something that keeps a mount, a directory or a cgroup from going, and who is behind it.
 *
 * @param path what it holds, relative to the mount; for a mount or a copy, its mount point
 * @param fullPath the same, as its own process sees it
 */
public record TracedHolder(
    HolderKind how, HostPath path, HostPath fullPath, @Nullable HolderDetail detail, Owner owner) {

  /**
   * The process behind a hold.
   *
   * @param pid 0 if there is none
   * @param sandbox the name of the sandbox that it runs in; null for a process of the node
   * @param unit its systemd service or scope
   */
  public record Owner(
      int pid,
      String command,
      @Nullable String sandboxId,
      @Nullable String sandbox,
      @Nullable String unit,
      ProcessRole role) {}

  public int pid() {
    return owner.pid;
  }

  public String command() {
    return owner.command;
  }

  public @Nullable String sandbox() {
    return owner.sandbox;
  }
}
