package io.sandsweep.orchestrator.kubernetes.kubelet;

import io.sandsweep.linux.mount.Mount;
import io.sandsweep.linux.mount.MountTable;
import io.sandsweep.linux.sys.Directory;
import io.sandsweep.linux.sys.Fd;
import io.sandsweep.linux.sys.FileType;
import io.sandsweep.linux.sys.SystemCallException;
import io.sandsweep.model.Place;
import io.sandsweep.model.Platform;
import io.sandsweep.model.Volume;
import io.sandsweep.orchestrator.HiddenMounts;
import io.sandsweep.orchestrator.Listing;
import io.sandsweep.orchestrator.kubernetes.csi.CsiPaths;
import io.sandsweep.orchestrator.kubernetes.csi.DriverSockets;
import io.sandsweep.orchestrator.kubernetes.csi.VolumeRecord;
import io.sandsweep.sandbox.Concerns;
import io.sandsweep.sandbox.Layout;
import io.sandsweep.sandbox.Logs;
import io.sandsweep.sandbox.Part;
import io.sandsweep.sandbox.Risks;
import io.sandsweep.sandbox.Sandbox;
import io.sandsweep.sandbox.Survey;
import io.sandsweep.sandbox.Symptom;
import io.sandsweep.util.HostPath;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Where the kubelet keeps its pods. Uses no API, and loads no client. */
public final class PodLayout implements Layout {
  private static final Set<String> KUBELET_COMMANDS =
      Set.of("kubelet", "kubelite", "k3s", "k3s-server", "k3s-agent");
  private static final Pattern IN_A_VOLUME =
      Pattern.compile("/([^/]+)/(?:volumes/[^/]+~|volume-subpaths/)");

  private final HostPath root;
  private final HostPath logs;
  private final HostPath cgroupRoot;
  private final PodCgroups podCgroups;
  private final LayerOwners layerOwners = new LayerOwners();
  private final MountedVolumes mountedVolumes = new MountedVolumes();
  private final PodRisks podRisks = new PodRisks();
  private final UnreleasedVolumes unreleasedVolumes = new UnreleasedVolumes();

  /** The pods that had a raw block volume at the last survey. Its binds lie outside the pod. */
  private volatile Set<String> withBlockBinds = Set.of();

  public PodLayout(HostPath root, HostPath logs, HostPath cgroupRoot) {
    this.root = root;
    this.logs = logs;
    this.cgroupRoot = cgroupRoot;
    podCgroups = new PodCgroups(cgroupRoot);
  }

  @Override
  public HostPath home() {
    return root;
  }

  @Override
  public Platform platform() {
    return Platform.KUBERNETES;
  }

  /** As the mount table spells it: the root may be a symlink. */
  private HostPath pods() throws SystemCallException {
    return Fd.realPath(root.resolve("pods"));
  }

  @Override
  public List<Sandbox> find(MountTable table) throws IOException {
    Map<String, List<HostPath>> cgroups;
    Map<String, String> names = names();
    var roots = new LinkedHashMap<String, List<HostPath>>();
    Map<String, List<VolumeRecord>> records;
    Map<String, Risks> risks;
    var evidence = new HashMap<String, Map<String, String>>();
    try (Directory pods = Directory.at(pods())) {
      records = mountedVolumes.byPod(pods, table);
      for (Directory.Entry entry : pods.list()) {
        if (entry.type() == FileType.DIRECTORY) {
          roots.put(entry.name().toString(), List.of(pods.path().resolve(entry.name())));
        }
      }
      cgroups = podCgroups.find(roots.keySet());
      risks = podRisks.find(pods, roots.keySet(), cgroups, table);
      for (String id : cgroups.keySet()) {
        evidence.put(id, SeenRecords.evidence(pods, id, records.getOrDefault(id, List.of())));
      }
    }
    Map<String, Collection<HostPath>> blockBinds = CsiPaths.blockBinds(Fd.realPath(root), table);
    withBlockBinds = blockBinds.keySet();
    blockBinds.forEach(
        (id, binds) ->
            roots.merge(
                id,
                List.copyOf(binds),
                (own, more) -> Stream.concat(own.stream(), more.stream()).toList()));
    return Stream.concat(roots.keySet().stream(), cgroups.keySet().stream())
        .distinct()
        .map(
            id ->
                new Sandbox(
                    id,
                    names.getOrDefault(id, id),
                    roots.getOrDefault(id, List.of()),
                    cgroups.getOrDefault(id, List.of()),
                    records.getOrDefault(id, List.of()).stream().map(VolumeRecord::volume).toList(),
                    evidence.getOrDefault(id, Map.of()),
                    risks.getOrDefault(id, Risks.NONE)))
        .toList();
  }

  @Override
  public boolean mayBearOnAHazard(String mount) {
    return mount.contains("~empty-dir/") || mount.contains("~csi/");
  }

  @Override
  public boolean areRoutine(Set<Mount> came, Set<Mount> gone, MountTable before)
      throws IOException {
    try (Directory pods = Directory.at(pods())) {
      return came.stream().allMatch(mount -> PodRisks.isRoutine(pods, mount, false, before))
          && gone.stream().allMatch(mount -> PodRisks.isRoutine(pods, mount, true, before));
    }
  }

  @Override
  public boolean mayBeAtRisk(String id) throws IOException {
    try (Directory pods = Directory.at(pods())) {
      return PodPeek.mayBeAtRisk(
          pods, HostPath.parse(id), () -> !PodRisks.processesIn(podCgroups.of(id), 1, 1).isEmpty());
    }
  }

  @Override
  public boolean mayRemain(String id) throws IOException {
    try (Directory pods = Directory.at(pods())) {
      return withBlockBinds.contains(id)
          || !Listing.isAbsent(pods, HostPath.parse(id))
          || !podCgroups.of(id).isEmpty();
    }
  }

  /** The empty file under a raw block volume's bind is left to the kubelet and the driver. */
  @Override
  public List<Part> examine(Sandbox sandbox) throws IOException {
    return sandbox.roots().isEmpty() || CsiPaths.isBlockBind(sandbox.roots().get(0))
        ? List.of()
        : PodFiles.examine(sandbox.roots().get(0));
  }

  @Override
  public boolean isStaging(HostPath mountPoint) {
    return CsiPaths.isStaging(mountPoint);
  }

  @Override
  public List<Symptom> symptoms(Survey survey) throws IOException {
    var symptoms = new ArrayList<>(new HazardSymptoms(survey).symptoms());
    symptoms.addAll(RuntimeLeaks.symptoms(survey, layerOwners));
    symptoms.addAll(new PodLeaks(survey, pods(), names().keySet()).symptoms());
    return symptoms;
  }

  @Override
  public List<Symptom> investigate(Survey survey, Concerns concerns) throws IOException {
    var index = new VolumeIndex(root, survey, concerns.ending());
    var symptoms = new ArrayList<>(new UnstagedVolumes(this, survey, index).symptoms());
    symptoms.addAll(new OrphanedStagings(survey, index, concerns.attached()).symptoms());
    symptoms.addAll(
        new DeadStagings(survey, index, Fd.realPath(root).resolve("plugins")).symptoms());
    symptoms.addAll(new SharedDevices(index).symptoms());
    symptoms.addAll(unreleasedVolumes.symptoms(survey, index, concerns.attached()));
    symptoms.addAll(new Shims(this, survey, pods(), cgroupRoot).symptoms(concerns.ending()));
    symptoms.addAll(new DeadDrivers(new DriverSockets(root)).symptoms(survey, concerns.ending()));
    return symptoms;
  }

  @Override
  public Optional<HostPath> cgroupRoot() {
    return Optional.of(cgroupRoot);
  }

  @Override
  public Optional<String> ownerOfCgroup(String name) {
    return PodCgroups.podOf(name);
  }

  @Override
  public Optional<Logs> logs() {
    return Optional.of(new PodLogs(logs));
  }

  /** The names of the log directories are often the only trace of a gone pod's. */
  @Override
  public Map<String, String> names() {
    var names = new HashMap<String, String>();
    try (Directory directory = Directory.at(logs)) {
      for (Directory.Entry entry : directory.list()) {
        Matcher pod = PodLogs.DIRECTORY.matcher(entry.name().toString());
        if (pod.matches()) {
          names.put(pod.group(3), pod.group(1) + "/" + pod.group(2));
        }
      }
    } catch (SystemCallException noLogs) {
      // Pods then go by their ids.
    }
    return names;
  }

  @Override
  public Place placeOf(HostPath mountPoint, List<Volume> volumes) {
    return ownerOfPath(mountPoint)
        .flatMap(pod -> VolumePlace.of(mountPoint, pod))
        .filter(place -> place.top().equals(mountPoint))
        .map(place -> place.toPlace(volumes))
        .orElse(Place.at(mountPoint));
  }

  @Override
  public Optional<String> ownerOfPath(HostPath path) {
    return IN_A_VOLUME.matcher(path.toString()).results().findFirst().map(it -> it.group(1));
  }

  /**
   * A kubelet in a namespace of its own can have pod mounts where this view shows plain
   * directories.
   */
  @Override
  public Optional<String> blindSpot(Survey survey) throws IOException {
    return HiddenMounts.of("the kubelet", KUBELET_COMMANDS, survey);
  }
}
