package io.sandsweep.plugin.api;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.sandsweep.util.Threads;
import io.sandsweep.util.console.Exit;
import java.io.IOException;
import java.io.InputStream;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;

/**
 * One {@code kubectl proxy} for all of a command's requests, so that a login program runs once. It
 * listens on a Unix socket in a directory that only this user can enter.
 */
final class KubectlProxy implements AutoCloseable {
  private static final String SOCKET = "api";

  /**
   * It reads the proxy's pid. Its input then ends however the plugin does, even by SIGKILL, so the
   * proxy never outlives the plugin.
   */
  private static final String JANITOR =
      "trap '' HUP INT TERM; read -r pid && { read -r _; kill \"$pid\"; }; rm -f \"$1/"
          + SOCKET
          + "\"; rmdir \"$1\"";

  private static final Pattern LOG_LINE_START = Pattern.compile("E\\d{4} |\\d{4}/\\d\\d/\\d\\d ");
  private static final Pattern PROXY_ERROR =
      Pattern.compile("(proxy_server|upgradeaware)\\.go:| http(util)?: ");

  private final Path directory;
  private final Process proxy;
  private final Process janitor;
  private final Thread relay;

  /** It makes no request by itself. */
  KubectlProxy(Kubectl kubectl) throws IOException {
    directory = privateDirectory();
    janitor =
        new ProcessBuilder("sh", "-c", JANITOR, "sh", directory.toString())
            .redirectError(Redirect.DISCARD)
            .start();
    // By default the proxy refuses pods/exec. A login program may have to ask for a password.
    proxy =
        kubectl.start(
            true,
            List.of(
                "proxy", "--unix-socket=" + socket(), "--append-server-path", "--reject-paths=^$"));
    janitor.getOutputStream().write((proxy.pid() + "\n").getBytes(UTF_8));
    janitor.getOutputStream().flush();
    // Later, its pid could be another process's.
    var unused = proxy.onExit().thenRun(this::dismissJanitor);
    relay = Threads.daemon("kubectl", this::relayMessages);
  }

  /** Only its owner may enter a temporary directory. */
  private static Path privateDirectory() {
    String parent = System.getenv().getOrDefault("TMPDIR", "/tmp");
    try {
      return Files.createTempDirectory(Path.of(parent.isEmpty() ? "/tmp" : parent), "sandsweep-");
    } catch (IOException failure) {
      throw new Exit.Failure(
          Exit.USAGE,
          "cannot make a directory for kubectl's socket in "
              + parent
              + "; set TMPDIR to a directory that you can write to");
    }
  }

  Path socket() {
    return directory.resolve(SOCKET);
  }

  void awaitListening() throws IOException {
    if (proxy.inputReader(UTF_8).readLine() == null) {
      throw Kubectl.failureOf(proxy);
    }
    relay.start();
  }

  /**
   * Passes on a login program's prompts and errors as they come. The proxy's own errors are left
   * out, since each also comes as the reply to a request.
   */
  private void relayMessages() {
    var line = new StringBuilder();
    InputStream messages = proxy.getErrorStream();
    try {
      for (int next = messages.read(); next >= 0; next = messages.read()) {
        line.append((char) next);
        boolean isWhole = next == '\n';
        if (isWhole || (messages.available() == 0 && !LOG_LINE_START.matcher(line).lookingAt())) {
          if (!(LOG_LINE_START.matcher(line).lookingAt() && PROXY_ERROR.matcher(line).find())) {
            System.err.writeBytes(line.toString().getBytes(ISO_8859_1));
            System.err.flush();
          }
          line.setLength(0);
        }
      }
    } catch (IOException ended) {
      // The proxy has gone, and has nothing more to say.
    }
  }

  private void dismissJanitor() {
    try {
      janitor.getOutputStream().close();
    } catch (IOException alreadyGone) {
      // It has done its work.
    }
  }

  @Override
  public void close() {
    dismissJanitor();
    try {
      janitor.waitFor(1, TimeUnit.SECONDS);
      relay.join(1000);
    } catch (InterruptedException interrupted) {
      Thread.currentThread().interrupt();
    }
  }
}
