package io.sandsweep.orchestrator.mesos;

import io.sandsweep.linux.sys.Directory;
import io.sandsweep.linux.sys.Fd;
import io.sandsweep.linux.sys.FileType;
import io.sandsweep.linux.sys.IoTask;
import io.sandsweep.linux.sys.SystemCallException;
import io.sandsweep.linux.thread.Host;
import io.sandsweep.linux.tree.TreeSize;
import io.sandsweep.model.VolumeCause;
import io.sandsweep.orchestrator.JsonApi;
import io.sandsweep.orchestrator.Listing;
import io.sandsweep.sandbox.Symptom;
import io.sandsweep.util.HostPath;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads the disk, the agent and Marathon, for {@link VolumeVerdicts} to join. Changes nothing. */
public final class VolumeInventory {
  /** The agent or Marathon gave no answer that can be trusted. */
  public static final class UnknownException extends IOException {
    private UnknownException(IOException cause) {
      super(cause.getMessage(), cause);
    }
  }

  /** A volume's directory. */
  record OnDisk(String id, String role, HostPath path, @Nullable Long bytes, VolumeUsers.Use use) {}

  /** {@code spelled} is its path as the agent names it. */
  private record Measured(
      String id, String role, HostPath path, HostPath spelled, @Nullable Long bytes) {
    OnDisk among(VolumeUsers users) {
      return new OnDisk(id, role, path, bytes, users.of(id, Set.copyOf(List.of(path, spelled))));
    }
  }

  private final RunLayout layout;
  private final JsonApi agent;
  private final @Nullable JsonApi marathon;

  VolumeInventory(RunLayout layout, JsonApi agent, @Nullable JsonApi marathon) {
    this.layout = layout;
    this.agent = agent;
    this.marathon = marathon;
  }

  /**
   * Not on a host thread. It walks every volume, and does so first: a volume that is made meanwhile
   * must not pass for one that the agent does not know.
   */
  public List<PersistentVolume> take(Host host) throws IOException {
    return take(host, true);
  }

  /** Quick, since it walks no volume. */
  List<PersistentVolume> takeWithoutSizes(Host host) throws IOException {
    return take(host, false);
  }

  private List<PersistentVolume> take(Host host, boolean withSizes) throws IOException {
    RunLayout.Identity identity = host.call(layout::readIdentity);
    AgentState earlier = ask(() -> readAgent(identity));
    List<Measured> measured =
        host.call(() -> withSizes ? measured(onDisk(earlier)) : onDisk(earlier));
    AgentState state = ask(() -> readAgent(identity));
    VolumeUsers users = host.call(() -> VolumeUsers.find(layout, state));
    List<OnDisk> disk = measured.stream().map(volume -> volume.among(users)).toList();
    JsonApi scheduler = marathon;
    Marathon claims = scheduler == null ? null : ask(() -> Marathon.read(scheduler));
    return new VolumeVerdicts(state, claims, disk).all();
  }

  private AgentState readAgent(RunLayout.Identity identity) throws IOException {
    AgentState state = AgentState.read(agent, identity);
    if (state.roles().isEmpty()) {
      throw new IOException(
          "the agent's state has no reserved_resources_full, which came in Mesos 1.1");
    }
    return state;
  }

  private static <T> T ask(IoTask<T> request) throws UnknownException {
    try {
      return request.run();
    } catch (IOException failure) {
      throw new UnknownException(failure);
    }
  }

  private List<Measured> onDisk(AgentState state) throws IOException {
    var found = new LinkedHashMap<HostPath, Measured>();
    var roots = new LinkedHashSet<>(List.of(layout.home()));
    for (Resource each :
        Stream.concat(state.reserved().stream(), state.unreserved().stream()).toList()) {
      each.volumesRoot(layout.home()).ifPresent(roots::add);
      HostPath spelled = each.directory(layout.home()).orElse(null);
      if (spelled != null) {
        realPath(spelled)
            .ifPresent(
                path ->
                    found.put(
                        path,
                        new Measured(each.persistenceId(), each.role(), path, spelled, null)));
      }
    }
    for (HostPath root : roots) {
      for (HostPath role : Listing.of(root.resolve("volumes/roles"), FileType.DIRECTORY)) {
        String name = role.name().toString().replace(' ', '/');
        for (HostPath volume : Listing.of(role, FileType.DIRECTORY)) {
          found.computeIfAbsent(
              volume, path -> new Measured(path.name().toString(), name, path, path, null));
        }
      }
    }
    return List.copyOf(found.values());
  }

  private static Optional<HostPath> realPath(HostPath path) {
    try {
      return Optional.of(Fd.realPath(path));
    } catch (SystemCallException absent) {
      return Optional.empty();
    }
  }

  private static List<Measured> measured(List<Measured> volumes) {
    Host.lowerIoPriority();
    return volumes.stream().map(VolumeInventory::measure).toList();
  }

  private static Measured measure(Measured it) {
    try (Directory volume = Directory.at(it.path)) {
      return new Measured(
          it.id, it.role, it.path, it.spelled, TreeSize.bytes(volume, HostPath.DOT));
    } catch (IOException unreadable) {
      return it;
    }
  }

  /** The volumes that somebody must look at. Pure. */
  List<Symptom> symptomsOf(List<PersistentVolume> volumes) {
    var symptoms = new ArrayList<Symptom>();
    for (PersistentVolume volume : volumes) {
      HostPath path = volume.path() == null ? layout.home() : HostPath.parse(volume.path());
      if (volume.state() == PersistentVolume.State.UNREACHABLE) {
        symptoms.add(Symptom.of(new VolumeCause.TaskUnreachable(volume.id(), volume.app()), path));
      } else if (volume.isDuplicate()) {
        symptoms.add(Symptom.of(new VolumeCause.DuplicateVolume(volume.id(), volume.app()), path));
      }
    }
    return symptoms;
  }
}
