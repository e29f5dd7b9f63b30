package io.sandsweep.e2e.bench;

import io.sandsweep.e2e.cluster.Canaries;
import io.sandsweep.e2e.cluster.Disk;
import io.sandsweep.e2e.cluster.Pod;
import io.sandsweep.e2e.cluster.PodSpec;
import io.sandsweep.e2e.cluster.Tenant;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * What is wrong with a pod on a real cluster. Each pod has a disk, so that it has one to detach.
 */
enum Fault {
  NONE("a healthy pod"),
  SHARE_IN_EMPTY_DIR("a share in an emptyDir"),
  SHARE_IN_MEMORY_EMPTY_DIR("a share in a memory emptyDir"),
  SHARE_IN_DISK("a share in a CSI volume"),
  STRANDED_FILES("stranded files, a driver that uses rmdir"),
  FILES_THAT_THE_DRIVER_DELETES("stranded files, a driver that deletes them"),
  RECORD_LOST("vol_data.json lost"),
  FILES_BESIDE_THE_RECORD("files beside vol_data.json"),
  TOKEN_HELD("the token held open");

  /** A running pod that has the fault, and the files that the fault puts at risk. */
  record Victim(Fault fault, Pod pod, List<Canaries> files) {}

  private final String text;

  Fault(String text) {
    this.text = text;
  }

  /** Starts a pod for each fault, side by side. */
  static List<Victim> startAll(Tenant tenant, List<Fault> faults, String restartPolicy) {
    List<CompletableFuture<Victim>> starting =
        faults.stream()
            .map(
                fault ->
                    CompletableFuture.supplyAsync(
                        () -> fault.start(tenant, restartPolicy), task -> new Thread(task).start()))
            .toList();
    return starting.stream().map(CompletableFuture::join).toList();
  }

  @Override
  public String toString() {
    return text;
  }

  private Victim start(Tenant tenant, String restartPolicy) {
    var removal =
        this == FILES_THAT_THE_DRIVER_DELETES ? Disk.Removal.RECURSIVE : Disk.Removal.RMDIR;
    PodSpec spec = tenant.pod().restartPolicy(restartPolicy).disk(tenant.disk(removal));
    Pod pod = (this == SHARE_IN_MEMORY_EMPTY_DIR ? spec.memoryEmptyDir() : spec.emptyDir()).start();
    return new Victim(this, pod, cause(tenant, pod));
  }

  private List<Canaries> cause(Tenant tenant, Pod pod) {
    return switch (this) {
      case NONE -> List.of();
      case SHARE_IN_EMPTY_DIR, SHARE_IN_MEMORY_EMPTY_DIR ->
          List.of(tenant.mountShare(pod.emptyDir().resolve("share")));
      case SHARE_IN_DISK -> List.of(tenant.mountShare(pod.diskMount().resolve("share")));
      case STRANDED_FILES, FILES_THAT_THE_DRIVER_DELETES ->
          List.of(Canaries.plantIn(pod.diskMount().unmount()));
      case FILES_BESIDE_THE_RECORD -> List.of(Canaries.plantIn(pod.volData().parent()));
      case RECORD_LOST -> {
        pod.volData().delete();
        yield List.of();
      }
      case TOKEN_HELD -> {
        tenant.hold(pod.token());
        yield List.of();
      }
    };
  }
}
