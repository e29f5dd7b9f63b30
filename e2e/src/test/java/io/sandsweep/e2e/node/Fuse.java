package io.sandsweep.e2e.node;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/**
 * A real FUSE mount, whose daemon can fail in each way that a file server does. Every directory in
 * it holds {@code dir} and {@code file}.
 *
 * <p>The daemon lives in the node's pid namespace and alone has the connection open. So however a
 * test ends, the daemon is killed, and that frees every call that waits for it.
 *
 * <p>While it does not answer, ask {@link NodePath#isMounted} and nothing else about its paths.
 */
public final class Fuse {
  public static final String TYPE = "fuse.test";
  public static final String SERVER = "files.example.com";

  private static final String CONNECTIONS = "/sys/fs/fuse/connections";

  private final NodePath point;
  private final Process nsenter;
  private final Writer orders;
  private final BufferedReader answers;
  private final int pid;
  private final String connection;

  private Fuse(NodePath point) {
    Host host = point.host();
    this.point = point;
    // The shell stays between them: nsenter stops with its child, and would then never reap it.
    var command =
        List.of(
            "sh",
            "-c",
            "python3 -I -S -c \"$0\" \"$1\"; exit",
            script(),
            point.mkdirs().toString());
    this.nsenter = Io.get(host.enter(command).redirectErrorStream(true)::start);
    this.orders = nsenter.outputWriter(UTF_8);
    this.answers = nsenter.inputReader(UTF_8);
    this.pid = Integer.parseInt(expect("\\d+"));
    this.connection =
        host.mountTable().stream()
            .filter(row -> row.contains(" - " + TYPE + " "))
            .map(row -> row.split("[ :]", 5)[3])
            .reduce((older, newer) -> newer)
            .orElseThrow();
  }

  /** Mounts a healthy one, making the mount point first. */
  public static Fuse mountAt(NodePath point) {
    Needs.root("to mount FUSE");
    Needs.that(Files.isWritable(Path.of("/dev/fuse")), "/dev/fuse");
    Needs.program("python3");
    return new Fuse(point);
  }

  /** A hung volume with a mount below it, which only a lookup through the server can reach. */
  public static Fuse hang(TestPod pod, String volume, boolean afterReading) {
    var fuse = mountAt(pod.unmountedCsi(volume).mount(volume));
    fuse.point().resolve("dir").mountTmpfs("1m");
    return afterReading ? fuse.swallowRequests() : fuse.stop();
  }

  /** Gives the node {@code /sys/fs/fuse/connections}, as systemd does on a real one. */
  public static void mountControlFilesystem(Host host) {
    host.sh("mountpoint -q \"$1\" || mount -t fusectl -o ro fusectl \"$1\"", CONNECTIONS);
  }

  public NodePath point() {
    return point;
  }

  /** The daemon's pid on the node. */
  public int pid() {
    return pid;
  }

  /** Its directory in the control filesystem, which is there until the superblock is released. */
  public NodePath connection() {
    mountControlFilesystem(point.host());
    return point.host().path(CONNECTIONS).resolve(connection);
  }

  /** How many requests wait for an answer. */
  public int waiting() {
    return Integer.parseInt(point.host().exec("cat", connection().resolve("waiting")).strip());
  }

  /** A running daemon exits when its filesystem is released, or its connection aborted. */
  public boolean isServing() {
    return nsenter.isAlive();
  }

  /** Answers every request with this errno, such as ESTALE, EIO or ENOENT. */
  public Fuse failWith(String errno) {
    return order(errno);
  }

  /** Reads each request and never answers it. Not even SIGKILL ends a call that waits for one. */
  public Fuse swallowRequests() {
    return order("swallow");
  }

  /** Answers new requests again. */
  public Fuse heal() {
    return order("healthy");
  }

  /** SIGSTOP: requests queue up unread. */
  public Fuse stop() {
    point.host().sh("kill -STOP $1", pid);
    NodePath status = point.host().path("/proc/" + pid + "/status");
    Wait.await().until(() -> status.read().contains("State:\tT"));
    return this;
  }

  public Fuse resume() {
    point.host().sh("kill -CONT $1", pid);
    return this;
  }

  /** Ends the daemon. The mount stays, and answers ENOTCONN. */
  public Fuse die() {
    point.host().sh("kill -KILL $1", pid);
    Wait.await().until(() -> !isServing());
    return this;
  }

  private Fuse order(String behaviour) {
    Io.run(
        () -> {
          orders.write(behaviour + "\n");
          orders.flush();
        });
    expect("ok");
    return this;
  }

  private String expect(String pattern) {
    Wait.await().until(() -> answers.ready() || !nsenter.isAlive());
    String answer = String.valueOf(Io.get(answers::readLine));
    if (!answer.matches(pattern)) {
      throw new IllegalStateException("the FUSE daemon of " + point + " says: " + answer);
    }
    return answer;
  }

  private static String script() {
    return Io.get(
        () -> {
          try (var in = Fuse.class.getResourceAsStream("fuse.py")) {
            return new String(in.readAllBytes(), UTF_8);
          }
        });
  }
}
