package io.sandsweep.orchestrator.kubernetes.csi;

import static org.assertj.core.api.Assertions.assertThat;

import io.sandsweep.util.HostPath;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DriverSocketsTest {
  @Test
  void aSocketIsDeadOnceNothingListensHoweverLongItsPath(@TempDir Path scratch) throws IOException {
    Path root = scratch.resolve("k".repeat(120));
    Path socket =
        Files.createDirectories(root.resolve("plugins_registry")).resolve("a.io-reg.sock");
    var sockets = new DriverSockets(HostPath.of(root.toString()));

    try (var server = ServerSocketChannel.open(StandardProtocolFamily.UNIX)) {
      server.bind(UnixDomainSocketAddress.of(scratch.resolve("s")), 1);
      Files.move(scratch.resolve("s"), socket);
      // Nothing accepts, so the queue fills up, as that of a hung driver does.
      for (int i = 0; i < 5; i++) {
        assertThat(sockets.deadSocketOf("a.io")).isEmpty();
      }
    }

    assertThat(sockets.deadSocketOf("a.io")).contains(HostPath.of(socket.toString()));
    assertThat(sockets.deadSocketOf("b.io")).isEmpty();
  }
}
