package io.sandsweep.plugin.api;

import io.sandsweep.linux.sys.Limit;
import io.sandsweep.util.Threads;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;

/** An exec through a {@code kubectl exec} of its own. */
record KubectlExec(Kubectl kubectl) implements PodExec {
  /** Each kubectl takes about 40 MB. */
  private static final Semaphore RUNNING = new Semaphore(32);

  @Override
  public int run(Call call, OutputStream stdout, OutputStream stderr) throws IOException {
    var arguments =
        new ArrayList<>(
            List.of(
                "exec",
                "--namespace=" + call.namespace(),
                "--container=" + call.container(),
                "pod/" + call.pod(),
                "--"));
    arguments.addAll(call.command());
    RUNNING.acquireUninterruptibly();
    try {
      return copy(kubectl.start(false, arguments), call, stdout, stderr);
    } finally {
      RUNNING.release();
    }
  }

  private static int copy(Process exec, Call call, OutputStream stdout, OutputStream stderr)
      throws IOException {
    try (var deadline = new Deadline(call.timeout(), exec.toHandle()::destroyForcibly)) {
      CompletableFuture<Void> errors =
          CompletableFuture.runAsync(
              () -> copyErrors(exec, stderr), task -> Threads.daemon("stderr", task).start());
      byte[] buffer = new byte[1 << 15];
      InputStream output = exec.getInputStream();
      for (int length = output.read(buffer); length >= 0; length = output.read(buffer)) {
        stdout.write(buffer, 0, length);
        if (call.limit() == Limit.EACH_SILENCE) {
          deadline.restart();
        }
      }
      int exitCode = exec.onExit().join().exitValue();
      deadline.check();
      errors.join();
      return exitCode;
    } finally {
      exec.destroyForcibly();
    }
  }

  private static void copyErrors(Process exec, OutputStream stderr) {
    try {
      exec.getErrorStream().transferTo(stderr);
    } catch (IOException killed) {
      // The caller has given up on it.
    }
  }
}
