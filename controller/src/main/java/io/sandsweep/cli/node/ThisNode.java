package io.sandsweep.cli.node;

import static java.util.Objects.requireNonNullElse;

import io.sandsweep.cli.config.NodeOptions;
import io.sandsweep.linux.cgroup.Cgroup;
import io.sandsweep.linux.proc.Capability;
import io.sandsweep.linux.sys.Directory;
import io.sandsweep.linux.sys.Errno;
import io.sandsweep.linux.sys.Fd;
import io.sandsweep.linux.sys.IoTask;
import io.sandsweep.linux.sys.Posix;
import io.sandsweep.linux.sys.SystemCallException;
import io.sandsweep.linux.thread.Host;
import io.sandsweep.orchestrator.OrchestratorOptions;
import io.sandsweep.reconcile.Settings;
import io.sandsweep.sandbox.Layout;
import io.sandsweep.sandbox.desired.Orchestrator;
import io.sandsweep.store.ControllerRetention;
import io.sandsweep.store.DamagedFileException;
import io.sandsweep.store.KeepFiles;
import io.sandsweep.store.NewerFormatException;
import io.sandsweep.store.Notes;
import io.sandsweep.store.Remembered;
import io.sandsweep.store.StateLock;
import io.sandsweep.store.Store;
import io.sandsweep.util.HostPath;
import io.sandsweep.util.console.Exit;
import java.io.IOException;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Consumer;
import org.slf4j.LoggerFactory;

/**
 * The node as the options describe it. Each method checks what it needs, and changes nothing unless
 * it says so.
 */
record ThisNode(NodeOptions options, Host host) {
  private static final HostPath AUTO = HostPath.of("auto");

  static ThisNode open(NodeOptions options, Capability... needed) throws IOException {
    Posix.bind();
    return join(options, needed);
  }

  private static ThisNode join(NodeOptions options, Capability... needed) throws IOException {
    options.chosenOrchestrator();
    require(needed);
    HostPath namespace = options.hostNamespace;
    if (namespace == null) {
      return new ThisNode(options, Host.own());
    }
    require(Capability.SYS_ADMIN, Capability.SYS_CHROOT);
    try {
      return new ThisNode(options, namespace.equals(AUTO) ? Host.ofKubelet() : Host.of(namespace));
    } catch (IOException failure) {
      throw new IOException("--host-namespace: " + failure.getMessage(), failure);
    }
  }

  static ThisNode openToLook(NodeOptions options) throws IOException {
    return join(options, Capability.SYS_PTRACE, Capability.DAC_OVERRIDE);
  }

  static ThisNode openToChange(NodeOptions options) throws IOException {
    return open(options, Capability.SYS_ADMIN, Capability.SYS_PTRACE, Capability.DAC_OVERRIDE);
  }

  private static void require(Capability... needed) {
    for (Capability capability : needed) {
      if (!capability.isHeld()) {
        throw new Exit.Failure(
            Exit.USAGE,
            "it takes the privilege CAP_"
                + capability
                + " to "
                + capability.purpose()
                + "; run as root");
      }
    }
  }

  /** Without checking that the orchestrator is there. */
  Layout anyLayout() throws IOException {
    return host.call(() -> options.chosenOrchestrator().layout(options.cgroupRoot));
  }

  Layout layout() throws IOException {
    Layout layout = anyLayout();
    return host.call(
        () -> {
          options.chosenOrchestrator().check(layout);
          return layout;
        });
  }

  /** A layout whose cgroups matter too. */
  Layout wholeLayout() throws IOException {
    Layout layout = layout();
    return host.call(
        () -> {
          OrchestratorOptions.requireDirectory("--cgroup-root", options.cgroupRoot);
          return layout;
        });
  }

  /** For when all else is in order, so that an error stays one line. */
  void warnIfNoCgroups(Consumer<String> warn) throws IOException {
    if (host.call(() -> Cgroup.hierarchies(options.cgroupRoot)).isEmpty()) {
      warn.accept(
          "there is no cgroup hierarchy at " + options.cgroupRoot + ", so no cgroup can be found");
    }
  }

  String name() throws IOException {
    String named =
        requireNonNullElse(options.nodeName, requireNonNullElse(System.getenv("NODE_NAME"), ""));
    // The kubelet registers its host name in lower case.
    return named.isEmpty() ? Host.name().toLowerCase(Locale.ROOT) : named;
  }

  Orchestrator connect(Layout layout) throws IOException {
    return options.chosenOrchestrator().connect(name(), layout);
  }

  /** What a controller and a {@code clean} must agree on, for the one to work for the other. */
  String scope(Layout layout) throws IOException {
    return options.orchestrator
        + " on "
        + name()
        + " at "
        + host.call(() -> Fd.realPath(layout.home()));
  }

  /** The running controller's answer; empty if none runs. */
  <P, A> Optional<A> ask(Question<P, A> question, P parameters) throws IOException {
    String scope = scope(layout());
    return readState(ControlSocket::connect)
        .flatMap(listening -> listening)
        .map(controller -> ControlSocket.ask(controller, scope, question, parameters));
  }

  /** Creates it if need be. */
  Directory stateDirectory() throws IOException {
    return inStateDirectory(() -> StateLock.directory(options.stateDir));
  }

  Optional<StateLock> tryLock(Directory state, String command) throws IOException {
    String holder = "sandsweep " + command + " (pid " + ProcessHandle.current().pid() + ")";
    return inStateDirectory(() -> StateLock.tryAcquire(state, holder));
  }

  Store store(Directory state) throws IOException {
    HostPath home = anyLayout().home();
    Store store = inStateDirectory(() -> Store.open(state, home));
    if (store.remembered().contains(Remembered.LOST)) {
      LoggerFactory.getLogger(Store.class).warn(Remembered.LOST_WARNING);
    }
    return store;
  }

  Notes notes() throws IOException {
    var files = new KeepFiles(anyLayout().home());
    Optional<Notes> stored = readState(state -> Notes.read(state, files));
    return stored.isPresent() ? stored.get() : new Notes(host.call(files::read), List.of());
  }

  /** With the controller's retention if that is longer, unless the command line gives one. */
  Settings withControllersRetention(Settings own) throws IOException {
    if (options.isOnCommandLine("--retention")) {
      return own;
    }
    return readState(ControllerRetention::read)
        .flatMap(stored -> stored)
        .map(retention -> own.with(own.policy().retainingAtLeast(retention)))
        .orElse(own);
  }

  /** Reads from the state directory; empty if there is none yet. */
  <T> Optional<T> readState(Reader<T> reader) throws IOException {
    return inStateDirectory(
        () -> {
          try (Directory state = Directory.at(options.stateDir)) {
            return Optional.of(reader.read(state));
          } catch (SystemCallException failure) {
            if (failure.is(Errno.ENOENT)) {
              return Optional.empty();
            }
            throw failure;
          }
        });
  }

  interface Reader<T> {
    T read(Directory state) throws IOException;
  }

  private <T> T inStateDirectory(IoTask<T> task) throws IOException {
    try {
      return host.call(task);
    } catch (NewerFormatException | DamagedFileException unreadable) {
      throw unreadable;
    } catch (IOException failure) {
      throw new IOException("--state-dir: " + failure.getMessage(), failure);
    }
  }
}
