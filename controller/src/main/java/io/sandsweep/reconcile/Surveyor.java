package io.sandsweep.reconcile;

import io.sandsweep.linux.Cgroup;
import io.sandsweep.linux.Directory;
import io.sandsweep.linux.Holder;
import io.sandsweep.linux.HolderSearch;
import io.sandsweep.linux.Host;
import io.sandsweep.linux.HostPath;
import io.sandsweep.linux.Limit;
import io.sandsweep.linux.Mount;
import io.sandsweep.linux.MountTable;
import io.sandsweep.linux.Namespaces;
import io.sandsweep.linux.Proc;
import io.sandsweep.linux.TaskState;
import io.sandsweep.sandbox.Layout;
import io.sandsweep.sandbox.Part;
import io.sandsweep.sandbox.Sandbox;
import io.sandsweep.sandbox.Survey;
import io.sandsweep.store.Detached;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Looks at the node. It only reads, and runs on host threads. */
final class Surveyor {
  private static final int TASKS_NAMED = 20;

  /** {@code forRemoval}: also look for processes that stand in its directory. */
  record Order(Sandbox sandbox, boolean forRemoval, boolean forEscalation) {}

  /** {@code blindSpot} is why none of it can be trusted, or null. */
  record Inspections(Map<String, Inspection> byId, @Nullable String blindSpot) {
    Inspection of(String id) {
      return byId.getOrDefault(id, new Inspection.NotMade());
    }
  }

  private final Layout layout;
  private final MountTable.Rereader tables = new MountTable.Rereader();
  private volatile @Nullable Survey last;

  Surveyor(Layout layout) {
    this.layout = layout;
  }

  /** Cheap: the mount table and a few listings. */
  Survey survey() throws IOException {
    MountTable table = tables.read();
    List<Sandbox> sandboxes = layout.find(table);
    Limit.SANDBOXES.check(sandboxes.size());
    try (Directory home = Directory.at(layout.home())) {
      int percentUsed = home.filesystem().percentUsed();
      Survey before = last;
      Survey survey =
          before == null
              ? Survey.of(Host.bootId(), table, sandboxes, percentUsed)
              : before.next(table, sandboxes, percentUsed);
      last = survey;
      return survey;
    }
  }

  /** Reads every namespace's table once, for the whole batch. */
  Inspections inspect(Survey survey, List<Order> orders, List<Detached> detached)
      throws IOException {
    return inspect(survey, orders, detached, new NamespaceCache(survey.table()));
  }

  Inspections inspect(
      Survey survey, List<Order> orders, List<Detached> detached, NamespaceCache cache)
      throws IOException {
    var byId = new HashMap<String, Inspection>();
    var parts = new HashMap<String, List<Part>>();
    for (Order order : orders) {
      try {
        parts.put(order.sandbox.id(), layout.examine(order.sandbox));
      } catch (IOException failure) {
        byId.put(order.sandbox.id(), new Inspection.Failed(String.valueOf(failure.getMessage())));
      }
    }
    Namespaces namespaces =
        !detached.isEmpty() || orders.stream().anyMatch(order -> mayHaveSteps(order, survey, parts))
            ? cache.all()
            : cache.inhabited();
    var views = new Views(survey, namespaces);
    Map<String, List<Holder>> strays =
        orders.stream().anyMatch(order -> order.sandbox.cgroups().isEmpty())
            ? tasksByOwner(namespaces, orders)
            : Map.of();
    Set<String> removable =
        orders.stream()
            .filter(Order::forRemoval)
            .map(order -> order.sandbox.id())
            .collect(Collectors.toSet());
    HolderSearch.Result<String> occupants = views.occupants(removable);

    var ties = new TieSearch(layout, survey, namespaces, detached);
    for (Order order : orders) {
      Sandbox sandbox = order.sandbox;
      String id = sandbox.id();
      List<Part> own = parts.get(id);
      if (own == null) {
        continue;
      }
      try {
        List<Cgroup> cgroups = cgroupsOf(sandbox);
        List<Holder> inCgroups = TaskState.tasksIn(cgroups, TASKS_NAMED);
        List<Holder> tasks = inCgroups.isEmpty() ? strays.getOrDefault(id, List.of()) : inCgroups;
        byId.put(
            id,
            new Inspection.Made(
                own,
                views.unmounts(sandbox).after(ties.loopsOf(sandbox)),
                cgroups,
                tasks,
                views.users(id),
                order.forRemoval
                    ? new Inspection.Occupants(
                        Stream.of(
                                occupants.of(id).stream().map(Holder::inFull).toList(),
                                views.privateCopies(id),
                                namespaces.unread())
                            .flatMap(List::stream)
                            .toList(),
                        occupants.hidden())
                    : null,
                ties.of(sandbox, order.forEscalation)));
      } catch (IOException failure) {
        byId.put(id, new Inspection.Failed(String.valueOf(failure.getMessage())));
      }
    }
    return new Inspections(byId, layout.blindSpot(survey, namespaces).orElse(null));
  }

  /** Only then is it worth reading every descriptor, to find the namespaces with no process. */
  private static boolean mayHaveSteps(Order order, Survey survey, Map<String, List<Part>> parts) {
    return order.forRemoval
        || !survey.mountsOf(order.sandbox).isEmpty()
        || !order.sandbox.cgroups().isEmpty()
        || parts.getOrDefault(order.sandbox.id(), List.of()).stream()
            .anyMatch(part -> part.fate() == Part.Fate.RESCUE);
  }

  /**
   * Who holds each mount of these sandboxes, or a copy of it. Reads every descriptor on the node.
   */
  Map<Mount, List<Holder>> holders(Survey survey, List<Sandbox> sandboxes) throws IOException {
    return new Views(survey, Namespaces.read(MountTable.read())).holders(sandboxes);
  }

  private static List<Cgroup> cgroupsOf(Sandbox sandbox) throws IOException {
    var cgroups = new ArrayList<Cgroup>();
    for (HostPath path : sandbox.cgroups()) {
      Cgroup.read(path).ifPresent(cgroups::add);
    }
    return List.copyOf(cgroups);
  }

  /**
   * Asks the processes themselves, so that a wrong {@code --cgroup-root} cannot hide a container.
   */
  private Map<String, List<Holder>> tasksByOwner(Namespaces namespaces, List<Order> orders) {
    var tasks = new HashMap<String, List<Holder>>();
    orders.forEach(order -> tasks.put(order.sandbox.id(), List.of()));
    for (Namespaces.Namespace namespace : namespaces.all()) {
      for (Proc process : namespace.processes()) {
        layout
            .ownerOf(process.cgroups())
            .ifPresent(
                id ->
                    tasks.computeIfPresent(
                        id,
                        (key, found) ->
                            found.size() == TASKS_NAMED
                                ? found
                                : Stream.concat(
                                        found.stream(),
                                        Stream.of(
                                            Holder.of(process, Holder.How.TASK, HostPath.DOT)))
                                    .toList()));
      }
    }
    return tasks;
  }
}
