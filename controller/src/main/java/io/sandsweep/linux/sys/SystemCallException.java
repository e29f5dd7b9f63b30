package io.sandsweep.linux.sys;

import io.sandsweep.util.HostPath;
import java.io.IOException;
import java.util.Arrays;

/** A failed system call: what was tried, on which path, and the errno that decides what follows. */
public final class SystemCallException extends IOException {
  private final Errno errno;
  private final String operation;
  private final HostPath path;
  private final String cause;

  public SystemCallException(String operation, HostPath path, Errno errno) {
    this(operation, path, errno, "");
  }

  private SystemCallException(String operation, HostPath path, Errno errno, String cause) {
    this.cause = cause;
    this.operation = operation;
    this.path = path;
    this.errno = errno;
  }

  /** For an errno that has several causes, where the caller has found out which. */
  public SystemCallException because(String why) {
    return new SystemCallException(operation, path, errno, ": " + why);
  }

  public Errno errno() {
    return errno;
  }

  public boolean is(Errno... any) {
    return Arrays.asList(any).contains(errno);
  }

  @Override
  public String getMessage() {
    return operation + " " + path + ": " + errno.description() + " (" + errno + ")" + cause;
  }

  /** These are routine (processes exit, mounts are busy), and the message says where. */
  @Override
  public synchronized Throwable fillInStackTrace() {
    return this;
  }
}
