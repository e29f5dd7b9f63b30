package io.sandsweep.e2e.node;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** A CSI node plugin with its registrar. It really unmounts, and deletes an unmounted target. */
public final class CsiDriver {
  public static final String GET_INFO = "GetInfo";
  public static final String UNPUBLISH = "NodeUnpublishVolume";
  public static final String UNSTAGE = "NodeUnstageVolume";

  /** Debian's packages are for this one, which need not be the first on the PATH. */
  public static final String PYTHON = "/usr/bin/python3";

  private final NodePath control;
  private final Command process;

  private CsiDriver(TestNode node, NodePath registration) {
    String script = script();
    NodePath endpoint = node.kubeletRoot().resolve("plugins/disk").mkdirs().resolve("csi.sock");
    registration.parent().mkdirs();
    control = node.path("driver").mkdirs();
    control.resolve("calls").write("");
    process =
        node.host()
            .start(
                Map.of(),
                PYTHON,
                "-I",
                "-c",
                script,
                TestNode.DRIVER,
                registration,
                endpoint,
                control);
    Wait.await().until(() -> !process.isAlive() || process.err().contains("ready"));
    assertThat(process.err()).contains("ready");
  }

  public static CsiDriver start(TestNode node) {
    return new CsiDriver(node, registration(node));
  }

  /** The kubelet accepts a registration socket of any name. */
  public static CsiDriver startAs(TestNode node, String socketName) {
    return new CsiDriver(node, registration(node).parent().resolve(socketName));
  }

  /**
   * One for each call, and the last from then on: OK, HANG, or a gRPC code and a text. A call that
   * hangs goes on when the answer changes.
   */
  public CsiDriver answers(String method, String... answers) {
    NodePath draft = control.resolve("draft").write(String.join("\n", answers));
    Io.run(() -> Files.move(draft.view(), control.resolve(method).view(), ATOMIC_MOVE));
    return this;
  }

  /** The arguments of each call so far: the handle, a space, and the path. */
  public List<String> calls(String method) {
    return control
        .resolve("calls")
        .read()
        .lines()
        .filter(line -> line.startsWith(method))
        .map(line -> line.substring(method.length()).strip())
        .toList();
  }

  /** Its sockets stay, and so does its name on the Node. */
  public void crash() {
    process.process().destroyForcibly();
    process.await();
  }

  private static NodePath registration(TestNode node) {
    return node.kubeletRoot().resolve("plugins_registry/" + TestNode.DRIVER + "-reg.sock");
  }

  public static String script() {
    for (String module : List.of("grpc", "google/protobuf")) {
      Needs.that(
          Files.isDirectory(Path.of("/usr/lib/python3/dist-packages", module)),
          "the packages python3-grpcio and python3-protobuf");
    }
    return Io.get(
        () -> {
          try (var in = CsiDriver.class.getResourceAsStream("csi.py")) {
            return new String(in.readAllBytes(), UTF_8);
          }
        });
  }
}
