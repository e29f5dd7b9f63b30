package io.sandsweep.linux.thread;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.sandsweep.linux.sys.Fd;
import io.sandsweep.linux.sys.Filesystem;
import io.sandsweep.linux.sys.IoTask;
import io.sandsweep.linux.sys.Libc;
import io.sandsweep.linux.sys.Sys;
import io.sandsweep.linux.sys.SystemCallException;
import io.sandsweep.util.HostPath;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.nio.channels.SocketChannel;
import java.util.Collections;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;

/**
 * The mount namespace in which host paths mean something, and the threads that live in it.
 *
 * <p>A thread that has joined it resolves every path against the host's root, and so would any
 * thread that it started and any jar or library that it opened. Hence {@link #start} must be called
 * from a thread that has not, and everything is loaded before the first one joins.
 */
public final class Host {

  private static final HostPath INIT_NAMESPACE = HostPath.of("/proc/1/ns/mnt");
  private static final HostPath PINNED_BY_OPENSHIFT = HostPath.of("/proc/1/root/run/kubens/mnt");
  private static final ThreadLocal<Boolean> JOINED = ThreadLocal.withInitial(() -> false);

  private final @Nullable Fd namespace;

  private Host(@Nullable Fd namespace) {
    this.namespace = namespace;
  }

  public static Host own() {
    return new Host(null);
  }

  /** The namespace that a kubelet uses: the one that OpenShift pins for it, else pid 1's. */
  public static Host ofKubelet() throws IOException {
    return of(isNamespace(PINNED_BY_OPENSHIFT) ? PINNED_BY_OPENSHIFT : INIT_NAMESPACE);
  }

  public static Host of(HostPath namespaceFile) throws IOException {
    Fd namespace = Fd.open(namespaceFile, Sys.O_RDONLY | Sys.O_NONBLOCK);
    if (namespace.filesystem().magic() != Filesystem.NAMESPACE) {
      namespace.close();
      throw new IOException(namespaceFile + " is not a namespace file");
    }
    loadEverything();
    var host = new Host(namespace);
    host.call(() -> Fd.readLink(HostPath.of("/proc/thread-self")));
    return host;
  }

  private static boolean isNamespace(HostPath path) {
    try (Fd file = Fd.open(path, Sys.O_PATH)) {
      return file.filesystem().magic() == Filesystem.NAMESPACE;
    } catch (SystemCallException absent) {
      return false;
    }
  }

  /**
   * Opens each jar, native library and data file that the JVM would otherwise open on first use.
   */
  private static void loadEverything() throws IOException {
    Collections.list(ClassLoader.getSystemClassLoader().getResources("no/such/resource")).clear();
    try (Fd root = Fd.open(HostPath.ROOT)) {
      root.status();
    }
    SocketChannel.open(StandardProtocolFamily.UNIX).close();
    java.security.Security.getProviders();
    requireNonNull(java.time.ZoneId.systemDefault().getRules());
  }

  /** Runs a task on a new daemon thread in the host's namespace. */
  public <T> CompletableFuture<T> start(String name, IoTask<T> task) {
    if (JOINED.get()) {
      throw new IllegalStateException("a thread in the host's namespace cannot start another");
    }
    var result = new CompletableFuture<T>();
    Runnable body =
        () -> {
          try {
            join();
            result.complete(task.run());
          } catch (IOException | RuntimeException | Error failure) {
            result.completeExceptionally(failure);
          }
        };
    var thread = new Thread(body, name);
    thread.setDaemon(true);
    thread.start();
    return result;
  }

  /** {@link #start}, and wait. */
  public <T> T call(IoTask<T> task) throws IOException {
    try {
      return start("host", task).join();
    } catch (CompletionException wrapped) {
      if (wrapped.getCause() instanceof IOException failure) {
        throw failure;
      }
      throw wrapped.getCause() instanceof RuntimeException unchecked ? unchecked : wrapped;
    }
  }

  private void join() throws SystemCallException {
    JOINED.set(true);
    if (namespace != null) {
      // setns refuses a thread that shares its root directory with others.
      Sys.check(Libc.INSTANCE.unshare(Sys.CLONE_FS), "prepare to join", namespace.path());
      Sys.check(Libc.INSTANCE.setns(namespace.number(), Sys.CLONE_NEWNS), "join", namespace.path());
    }
  }

  public static String bootId() throws SystemCallException {
    return new String(Fd.readFile(HostPath.of("/proc/sys/kernel/random/boot_id"), 64), US_ASCII)
        .strip();
  }

  public static String name() throws SystemCallException {
    return new String(Fd.readFile(HostPath.of("/proc/sys/kernel/hostname"), 256), UTF_8).strip();
  }

  /** Lets the calling thread's disk I/O yield to the workloads': best effort, lowest level. */
  public static void lowerIoPriority() {
    int whoProcess = 1;
    int bestEffortLowest = 2 << 13 | 7;
    Libc.INSTANCE.syscall(Sys.IOPRIO_SET, whoProcess, 0, bestEffortLowest);
  }

  /** Binds the system calls, which takes a tenth of a second, ahead of their first use. */
  public static boolean bindSystemCalls() {
    return Libc.INSTANCE.close(-1) < 0;
  }
}
