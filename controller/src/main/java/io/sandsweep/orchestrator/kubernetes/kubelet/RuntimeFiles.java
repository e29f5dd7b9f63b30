package io.sandsweep.orchestrator.kubernetes.kubelet;

import io.sandsweep.linux.mount.Mount;
import io.sandsweep.linux.sys.Directory;
import io.sandsweep.linux.sys.Errno;
import io.sandsweep.linux.sys.SystemCallException;
import io.sandsweep.orchestrator.Listing;
import io.sandsweep.sandbox.Survey;
import io.sandsweep.util.HostPath;
import io.sandsweep.util.Json;
import io.sandsweep.util.Text;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;

/**
 * Reads the container runtime's own files. Their paths come from processes and mount options, so it
 * follows no symlink, and enters no pod's mount and none that has a server.
 */
record RuntimeFiles(Survey survey) {
  private static final HostPath CONFIG = HostPath.of("config.json");
  private static final int MAX_CONFIG_BYTES = 2 << 20;

  /** What a container's config.json says. {@code root} is where its root filesystem is mounted. */
  record Bundle(String pod, String root) {}

  /** Empty unless the directory has the config.json of a pod's container. */
  Optional<Bundle> bundleIn(HostPath path) {
    try (Directory directory = open(path)) {
      JsonNode config = Json.MAPPER.readTree(directory.contentOf(CONFIG, MAX_CONFIG_BYTES));
      // An old containerd leaves the pod's uid out of the annotations.
      Stream<String> byCgroup =
          Stream.of(config.path("linux").path("cgroupsPath").asString("").split("/", -1))
              .flatMap(name -> PodCgroups.podOf(name).stream());
      Stream<String> byAnnotation =
          Stream.of("io.kubernetes.cri.sandbox-uid", "io.kubernetes.pod.uid")
              .map(key -> config.path("annotations").path(key).asString(""));
      return Stream.concat(byAnnotation, byCgroup)
          .filter(uid -> !uid.isEmpty())
          .findFirst()
          .map(uid -> new Bundle(Text.inert(uid), config.path("root").path("path").asString("")));
    } catch (SystemCallException | JacksonException unreadable) {
      // The file holds the container's secrets too, so no error of it is ever shown.
      return Optional.empty();
    }
  }

  /** Whether its parent is there, and it is not. */
  boolean isRemoved(HostPath path) {
    try (Directory parent = open(path.parent())) {
      return !path.isRoot() && Listing.isAbsent(parent, path.name());
    } catch (SystemCallException unknown) {
      return false;
    }
  }

  /** None if it cannot be read. */
  List<HostPath> entriesOf(HostPath path) {
    try (Directory directory = open(path)) {
      return directory.list().stream().map(entry -> path.resolve(entry.name())).toList();
    } catch (SystemCallException unreadable) {
      return List.of();
    }
  }

  private Directory open(HostPath path) throws SystemCallException {
    Mount mount =
        survey
            .table()
            .containing(path)
            .filter(it -> !it.hasServer() && !survey.claims().containsKey(it))
            .orElseThrow(() -> new SystemCallException("open", path, Errno.EXDEV));
    try (Directory top = Directory.at(mount.point())) {
      return top.descend(path.relativeTo(mount.point()));
    }
  }
}
