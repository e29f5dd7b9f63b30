package io.sandsweep.e2e.node;

import static io.sandsweep.e2e.node.Host.quote;

import java.util.Arrays;
import java.util.stream.Collectors;

/** Holds that a shell cannot make. A process that has made one can only exit afterwards. */
public final class Python {
  private static final String PRELUDE =
      """
      import ctypes, os, socket, sys, threading, time
      libc = ctypes.CDLL(None, use_errno=True)
      CLONE_FS, CLONE_FILES, CLONE_NEWNS = 0x200, 0x400, 0x20000
      open('/proc/self/comm', 'w').write(sys.argv[1])
      path = sys.argv[2]
      def in_thread(unshared, then):
          done = threading.Event()
          def body():
              assert libc.unshare(unshared) == 0
              kept = then()
              done.set()
              time.sleep(600)
          threading.Thread(target=body, daemon=True).start()
          assert done.wait(60)
      def bound(name):
          server = socket.socket(socket.AF_UNIX)
          server.bind(name)
          return server
      """;

  private Python() {}

  /** Runs a script in the process itself. {@code path} is a variable in it. */
  public static Holder run(Holder process, NodePath path, String script) {
    Needs.program("python3");
    String whole = PRELUDE + script + "\nprint('ok', flush=True)\nsys.stdin.read()\nos._exit(0)";
    return process.run(
        Arrays.stream(new Object[] {whole, process.command(), path})
            .map(word -> quote(word))
            .collect(Collectors.joining(" ", "exec python3 -I -S -c ", "")));
  }
}
