package io.sandsweep.linux.proc;

import io.sandsweep.linux.sys.SystemCallException;
import io.sandsweep.model.HolderKind;
import io.sandsweep.util.HostPath;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;

/**
 * Finds the processes that keep a filesystem alive after its mounts have gone. Removing a mount
 * point detaches the copies in other namespaces, so such a mount is in no table, and its id was
 * never the host's. Only its device tells what it is.
 */
public final class DetachedFilesystems {
  private static final int HOLDERS_NAMED = 20;

  private final Map<String, List<Holder>> found = new TreeMap<>();

  private DetachedFilesystems() {}

  /** By device, for the devices that {@code isWanted}. It reads every descriptor on the node. */
  public static Map<String, List<Holder>> holders(Namespaces namespaces, Predicate<String> isWanted)
      throws IOException {
    var search = new DetachedFilesystems();
    DetachedHolds.forEach(
        namespaces, isWanted, hold -> search.add(hold.file().device(), hold.holder()));
    // A library that is loaded keeps its filesystem alive too.
    ProcessSweep.run(
        "maps",
        process -> mappings(process, isWanted),
        new ProcessSweep.Visitor<Map<String, Holder>>() {
          @Override
          public boolean seen(Proc process, Map<String, Holder> byDevice) {
            byDevice.forEach(search::add);
            return true;
          }

          @Override
          public boolean unseen(Proc process, boolean blocked) {
            return true;
          }
        });
    return search.found;
  }

  /** Only a process's first hold on each device is named. */
  private void add(String device, Holder holder) {
    List<Holder> named = found.computeIfAbsent(device, key -> new ArrayList<>());
    if (named.size() < HOLDERS_NAMED && named.stream().noneMatch(it -> it.pid() == holder.pid())) {
      named.add(holder);
    }
  }

  private static Map<String, Holder> mappings(Proc process, Predicate<String> isWanted)
      throws SystemCallException {
    var byDevice = new HashMap<String, Holder>();
    Mapping.forEach(
        process,
        mapping -> {
          if (isWanted.test(mapping.device())) {
            byDevice.computeIfAbsent(
                mapping.device(),
                device ->
                    Holder.of(process, HolderKind.MAP, mapping.path().relativeTo(HostPath.ROOT)));
          }
        });
    return byDevice;
  }
}
