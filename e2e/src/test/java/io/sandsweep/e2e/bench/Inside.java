package io.sandsweep.e2e.bench;

import static org.assertj.core.api.Assertions.assertThat;

import io.sandsweep.e2e.node.TestNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import jnr.ffi.LibraryLoader;

/** Threads of this JVM in a test node's mount namespace, for work in bulk and for timing. */
final class Inside implements AutoCloseable {
  private static final int CLONE_FS = 0x200;
  private static final int CLONE_NEWNS = 0x20000;
  private static final int MS_BIND = 0x1000;

  public interface Calls {
    int unshare(int flags);

    int open(String path, int flags);

    int setns(int fd, int type);

    int close(int fd);

    int mount(String source, String target, String type, long flags, String data);

    int umount2(String target, int flags);
  }

  private static final Calls LIBC = LibraryLoader.create(Calls.class).load("libc.so.6");

  private final long pid;
  private final int namespace;
  private final ExecutorService threads = Executors.newCachedThreadPool(this::joinedThread);

  Inside(TestNode node) {
    pid = node.host().start(Map.of(), "sleep", "86400").process().pid();
    Bench.spinUntil(
        Duration.ofMillis(10),
        () ->
            ProcessHandle.of(pid).flatMap(it -> it.info().command()).orElse("").endsWith("sleep"));
    namespace = LIBC.open("/proc/" + pid + "/ns/mnt", 0);
  }

  /** The node's mount table, as this JVM's other threads can read it. */
  Path mountTable() {
    return Path.of("/proc/" + pid + "/mountinfo");
  }

  Future<?> start(Samples.Work work) {
    return threads.submit(
        () -> {
          work.run();
          return null;
        });
  }

  void run(Samples.Work work) throws Exception {
    start(work).get(20, TimeUnit.MINUTES);
  }

  static void bind(Path source, Path target) throws IOException {
    assertThat(
            LIBC.mount(
                source.toString(), Files.createDirectories(target).toString(), "", MS_BIND, ""))
        .isZero();
  }

  static void mountTmpfs(Path target) throws IOException {
    assertThat(
            LIBC.mount("tmpfs", Files.createDirectories(target).toString(), "tmpfs", 0, "size=1m"))
        .isZero();
  }

  static boolean unmount(Path target) {
    return LIBC.umount2(target.toString(), 0) == 0;
  }

  private Thread joinedThread(Runnable work) {
    var thread =
        new Thread(
            () -> {
              if (LIBC.unshare(CLONE_FS) != 0 || LIBC.setns(namespace, CLONE_NEWNS) != 0) {
                // Its work must never run on the machine itself.
                System.err.println("the benchmarks need root, to join the test node's namespace");
                System.exit(2);
              }
              work.run();
            });
    thread.setDaemon(true);
    return thread;
  }

  @Override
  public void close() {
    threads.shutdownNow();
    LIBC.close(namespace);
  }
}
