package io.sandsweep.orchestrator.kubernetes.csi;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.sandsweep.linux.sys.Directory;
import io.sandsweep.linux.sys.Errno;
import io.sandsweep.linux.sys.Fd;
import io.sandsweep.linux.sys.LastCheck;
import io.sandsweep.linux.sys.SystemCallException;
import io.sandsweep.model.Volume;
import io.sandsweep.orchestrator.Listing;
import io.sandsweep.sandbox.desired.Orchestrator;
import io.sandsweep.sandbox.desired.Orchestrator.DriverBusyException;
import io.sandsweep.util.HostPath;
import io.sandsweep.util.Threads;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/**
 * Calls the CSI drivers on this node, as the kubelet would. Make it outside the host's namespace,
 * and call it from host threads, which it blocks.
 *
 * <p>A host thread opens the socket's file. gRPC runs on threads that stay in sandsweep's own mount
 * namespace, and connects through that descriptor's link in {@code /proc}.
 */
public final class CsiDrivers implements Orchestrator.Drivers {
  /** The default is the kubelet's own. */
  private static final Duration TIMEOUT =
      Duration.ofSeconds(Long.getLong("sandsweep.csiTimeoutSeconds", 120));

  /** A registrar answers from memory. */
  private static final Duration REGISTRAR_TIMEOUT = Duration.ofSeconds(10);

  /** Loading gRPC on a busy node comes on top of a call's own deadline. */
  private static final Duration START_MARGIN = Duration.ofSeconds(30);

  /** So that a driver that hangs cannot take every thread from the others. */
  private static final int MAX_CALLS_TO_ONE_DRIVER = 8;

  private final HostPath kubeletRoot;
  private final Executor outsideTheHost = Threads.scheduler("csi");
  private final Map<String, Semaphore> callsLeft = new ConcurrentHashMap<>();

  /** A driver tells its volumes apart by path, so the root must be spelled as the kubelet's is. */
  public CsiDrivers(HostPath kubeletRoot) {
    this.kubeletRoot = kubeletRoot;
  }

  @Override
  public void unpublish(Volume volume, HostPath target, LastCheck check) throws IOException {
    Semaphore calls =
        callsLeft.computeIfAbsent(volume.driver(), any -> new Semaphore(MAX_CALLS_TO_ONE_DRIVER));
    if (!calls.tryAcquire()) {
      throw new DriverBusyException(
          "the CSI driver %s has yet to answer %d calls"
              .formatted(volume.driver(), MAX_CALLS_TO_ONE_DRIVER));
    }
    try (Directory pods = Directory.at(Fd.realPath(kubeletRoot.resolve("pods")))) {
      HostPath endpoint = endpointOf(volume.driver());
      HostPath relative = target.relativeTo(pods.path());
      VolumeRecord record =
          VolumeRecord.read(pods, relative.parent())
              .filter(found -> found.isOf(volume))
              .orElseThrow(
                  () -> new SystemCallException("find the record of", target, Errno.ENOENT));
      requireNothingIn(pods, relative);
      check.pass();
      call(endpoint, "NodeUnpublishVolume", record, HostPath.of("pods").resolve(relative));
    } finally {
      calls.release();
    }
  }

  /** Some drivers delete the target with all that is in it. */
  private static void requireNothingIn(Directory pods, HostPath target) throws IOException {
    try (Directory parent = pods.descend(target.parent())) {
      if (!Listing.isAbsent(pods, target)) {
        parent.requirePlain(target.name());
      }
      if (Listing.holdsData(parent, target.name())) {
        throw new SystemCallException("unpublish", pods.path().resolve(target), Errno.ENOTEMPTY);
      }
    }
  }

  /** {@code staging} is relative to the kubelet's root. The caller has checked that it may go. */
  public void unstage(HostPath endpoint, VolumeRecord record, HostPath staging) throws IOException {
    call(endpoint, "NodeUnstageVolume", record, staging);
  }

  /** The socket that the driver serves on, as its registrar gives it. */
  public HostPath endpointOf(String driver) throws IOException {
    if (!kubeletRoot.isAbsolute()) {
      throw new IOException("to call a driver, --kubelet-root must be an absolute path");
    }
    List<HostPath> sockets =
        new DriverSockets(kubeletRoot)
            .registered().stream()
                .sorted(Comparator.comparing(it -> !DriverSockets.isNamedAfter(it, driver)))
                .toList();
    String why = "has no socket in " + kubeletRoot.resolve("plugins_registry");
    for (HostPath socket : sockets) {
      DriverReply reply =
          send(socket, "pluginregistration.Registration/GetInfo", List.of(), REGISTRAR_TIMEOUT);
      if (reply instanceof DriverReply.Ok info) {
        Optional<HostPath> endpoint = endpointIn(info.fields(), driver, socket);
        if (endpoint.isPresent()) {
          return endpoint.get();
        }
      } else if (DriverSockets.isNamedAfter(socket, driver)) {
        why = "does not answer on " + socket + ": " + ((DriverReply.Failed) reply).describe();
      }
    }
    throw new IOException("the CSI driver " + driver + " " + why);
  }

  /** A PluginInfo has type, name and endpoint. With no endpoint, one socket serves for both. */
  private static Optional<HostPath> endpointIn(List<String> info, String driver, HostPath socket) {
    if (info.isEmpty() || !info.get(0).equals("CSIPlugin") || !info.get(1).equals(driver)) {
      return Optional.empty();
    }
    String endpoint = info.get(2);
    return endpoint.isEmpty()
        ? Optional.of(socket)
        : Optional.of(endpoint).filter(it -> it.matches("/[^\\x00]{1,4095}")).map(HostPath::of);
  }

  private void call(HostPath endpoint, String method, VolumeRecord record, HostPath relative)
      throws IOException {
    List<String> request =
        List.of(record.exactHandle(), new String(kubeletRoot.resolve(relative).bytes(), UTF_8));
    if (send(endpoint, "csi.v1.Node/" + method, request, TIMEOUT)
        instanceof DriverReply.Failed failed) {
      String message =
          "%s of volume %s by the CSI driver %s ended with %s"
              .formatted(
                  method, record.volume().handle(), record.volume().driver(), failed.describe());
      throw failed.code().equals("ABORTED")
          ? new DriverBusyException(message)
          : new IOException(message);
    }
  }

  private DriverReply send(HostPath socket, String method, List<String> request, Duration timeout)
      throws InterruptedIOException {
    try (Fd file = Fd.reference(socket)) {
      // The JDK's own error is plainer than gRPC's, and a dead socket then loads nothing.
      DriverSockets.connect(file).close();
      return CompletableFuture.completedFuture(file.magicLink().toString())
          .thenComposeAsync(
              link -> GrpcCall.start(link, method, request, timeout, outsideTheHost),
              outsideTheHost)
          .get(timeout.plus(START_MARGIN).toMillis(), TimeUnit.MILLISECONDS);
    } catch (IOException unreachable) {
      return new DriverReply.Failed("UNAVAILABLE", String.valueOf(unreachable.getMessage()));
    } catch (ExecutionException | TimeoutException broken) {
      return new DriverReply.Failed("UNKNOWN", broken.toString());
    } catch (InterruptedException interrupted) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException();
    }
  }
}
