package io.sandsweep.linux.sys;

import jnr.ffi.LibraryLoader;
import jnr.ffi.Pointer;
import jnr.ffi.annotations.IgnoreError;
import jnr.ffi.annotations.In;
import jnr.ffi.annotations.Out;
import org.jspecify.annotations.Nullable;

/**
 * The system calls that take a path as bytes, that a mere look needs, or that {@link Posix} lacks.
 * Only the kernel layer may call them.
 */
public interface Libc {
  Libc INSTANCE = LibraryLoader.create(Libc.class).failImmediately().load("libc.so.6");

  int openat(int directory, @In byte[] path, int flags, int mode);

  int close(int fd);

  long read(int fd, @Out byte[] buffer, long size);

  long lseek(int fd, long offset, int whence);

  int chmod(@In byte[] path, int mode);

  int fallocate(int fd, int mode, long offset, long length);

  long readlinkat(int directory, @In byte[] path, @Out byte[] buffer, long size);

  int mkdirat(int directory, @In byte[] path, int mode);

  int linkat(int from, @In byte[] name, int to, @In byte[] newName, int flags);

  int renameat(int from, @In byte[] name, int to, @In byte[] newName);

  int symlinkat(@In byte[] target, int directory, @In byte[] path);

  int fchownat(int directory, @In byte[] path, int uid, int gid, int flags);

  int utimensat(int directory, @In byte[] path, @In long[] times, int flags);

  int unlinkat(int directory, @In byte[] path, int flags);

  int fstatfs(int fd, @Out long[] statfs);

  int mount(long source, @In byte[] target, long type, long flags, long data);

  int mount(@In byte[] source, @In byte[] target, @In byte[] type, long flags, long data);

  int umount2(@In byte[] target, int flags);

  int unshare(int flags);

  int setns(int fd, int type);

  int ioctl(int fd, long request, long argument);

  int fcntl(int fd, int command, long[] flock);

  int posix_spawn_file_actions_init(Pointer actions);

  int posix_spawn_file_actions_addclose(Pointer actions, int fd);

  int posix_spawn_file_actions_addopen(
      Pointer actions, int fd, @In byte[] path, int flags, int mode);

  int posix_spawn_file_actions_destroy(Pointer actions);

  int posix_spawn(
      @Out int[] pid,
      @In byte[] program,
      Pointer actions,
      long attributes,
      @In long[] arguments,
      @In long[] environment);

  int inotify_init1(int flags);

  int inotify_add_watch(int fd, @In byte[] path, int mask);

  int inotify_rm_watch(int fd, int watch);

  int eventfd(int initial, int flags);

  int poll(int[] pollfds, long count, int timeoutMillis);

  @IgnoreError
  String strerror(int errno);

  // Older C libraries wrap none of the calls below.

  /** pidfd_open, ioprio_set. */
  long syscall(long number, long a, long b, long c);

  /** pidfd_send_signal. */
  long syscall(long number, long a, long b, long c, long d);

  /** fsopen. */
  long syscall(long number, @In byte[] type, long flags);

  /** open_tree. */
  long syscall(long number, long directory, @In byte[] path, long flags, long unused);

  /** fsconfig. */
  long syscall(
      long number,
      long fd,
      long command,
      @In byte @Nullable [] key,
      @In byte @Nullable [] value,
      long aux);

  /** kcmp. */
  long syscall(long number, long a, long b, long c, long d, long e);

  /** fstat. */
  long syscall(long number, long fd, @Out byte[] stat);

  /** fstatat. */
  long syscall(long number, long directory, @In byte[] path, @Out byte[] stat, long flags);

  /** getdents64. */
  long syscall(long number, long fd, @Out byte[] buffer, long size);

  /** openat2. */
  long syscall(long number, long directory, @In byte[] path, @In long[] how, long size);

  /** statx. */
  long syscall(
      long number, long directory, @In byte[] path, long flags, long mask, @Out byte[] statx);
}
