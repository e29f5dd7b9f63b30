package io.sandsweep.orchestrator.kubernetes.csi;

import io.sandsweep.linux.sys.Directory;
import io.sandsweep.linux.sys.Fd;
import io.sandsweep.linux.sys.FileType;
import io.sandsweep.linux.sys.SystemCallException;
import io.sandsweep.util.HostPath;
import java.io.IOException;
import java.net.ConnectException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.SocketChannel;
import java.util.List;
import java.util.Optional;

/**
 * The sockets through which CSI drivers register with the kubelet. For host threads. It loads no
 * gRPC and never waits for a driver, so the deadline of the caller's pool is enough.
 */
public record DriverSockets(HostPath kubeletRoot) {
  /** node-driver-registrar names its socket so. The kubelet accepts any name. */
  private static final String USUAL_SUFFIX = "-reg.sock";

  /** Every entry that may be a socket. The kubelet ignores those that begin with a dot. */
  public List<HostPath> registered() {
    try (Directory registry = Directory.at(kubeletRoot.resolve("plugins_registry"))) {
      return registry.list().stream()
          .filter(entry -> entry.type() == FileType.OTHER)
          .filter(entry -> !entry.name().toString().startsWith("."))
          .map(entry -> registry.path().resolve(entry.name()))
          .toList();
    } catch (SystemCallException noRegistry) {
      return List.of();
    }
  }

  /**
   * The driver's registration socket, if it is there and nothing listens on it. Empty proves
   * nothing: the registrar is a process of its own, and can outlive the driver.
   */
  public Optional<HostPath> deadSocketOf(String driver) {
    return registered().stream()
        .filter(socket -> isNamedAfter(socket, driver))
        .filter(DriverSockets::refuses)
        .findFirst();
  }

  static boolean isNamedAfter(HostPath socket, String driver) {
    String name = socket.name().toString();
    return name.equals(driver + USUAL_SUFFIX) || name.equals(driver + ".sock");
  }

  private static boolean refuses(HostPath socket) {
    try (Fd file = Fd.reference(socket)) {
      connect(file).close();
      return false;
    } catch (ConnectException refused) {
      return true;
    } catch (IOException goneOrBusy) {
      return false;
    }
  }

  /**
   * Goes through the descriptor, since a socket's path may have only 107 bytes. The channel does
   * not block, so a listener whose queue is full gives an error at once.
   */
  static SocketChannel connect(Fd socket) throws IOException {
    var channel = SocketChannel.open(StandardProtocolFamily.UNIX);
    try {
      channel.configureBlocking(false);
      channel.connect(UnixDomainSocketAddress.of(socket.magicLink().toString()));
      return channel;
    } catch (IOException failure) {
      channel.close();
      throw failure;
    }
  }
}
