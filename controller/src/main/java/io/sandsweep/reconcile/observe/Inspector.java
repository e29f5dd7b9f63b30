package io.sandsweep.reconcile.observe;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toCollection;

import io.sandsweep.linux.cgroup.Cgroup;
import io.sandsweep.linux.mount.MountFilter;
import io.sandsweep.linux.proc.Holder;
import io.sandsweep.linux.proc.HolderSearch;
import io.sandsweep.linux.proc.Namespaces;
import io.sandsweep.linux.proc.Namespaces.Extent;
import io.sandsweep.linux.proc.StandingProcesses;
import io.sandsweep.linux.proc.StorageServices;
import io.sandsweep.linux.proc.TaskSearch;
import io.sandsweep.linux.proc.Tasks;
import io.sandsweep.reconcile.plan.Inspection;
import io.sandsweep.reconcile.plan.UnmountOrder;
import io.sandsweep.reconcile.state.SandboxState;
import io.sandsweep.sandbox.Layout;
import io.sandsweep.sandbox.Part;
import io.sandsweep.sandbox.Sandbox;
import io.sandsweep.sandbox.Survey;
import io.sandsweep.sandbox.Verdict;
import io.sandsweep.store.Detached;
import io.sandsweep.util.HostPath;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Looks closely at sandboxes that are over. It only reads, on a host thread. */
public final class Inspector {
  private static final int TASKS_NAMED = 20;

  /**
   * What is wanted of one inspection.
   *
   * @param forRemoval also look for processes that stand in its directory
   * @param unmountDue it is unmounted now unless it is in use, so the unmounts of another sandbox
   *     in the batch may take its mounts along
   * @param isRetry its next step has been refused or held up, after an inspection of the whole node
   * @param hasEndangeredMount its orchestrator would delete through a mount that stayed
   */
  public record Order(
      Sandbox sandbox,
      boolean forRemoval,
      boolean forEscalation,
      boolean unmountDue,
      boolean isRetry,
      boolean hasEndangeredMount) {

    public static Order of(SandboxState state, Instant now) {
      return new Order(
          state.sandbox(),
          (state.node().hasOnlyFilesLeft() || state.terms().wantsForecast())
              && state.planner(now).isRemovalNear(),
          state.escalation(now).isRipe(),
          state.isUnmountDue(now),
          state.awaitsARelease(),
          state.verdict() instanceof Verdict.Over over && !over.endangered().isEmpty());
    }

    private boolean isPlainRetry() {
      return isRetry && !forRemoval && !forEscalation;
    }
  }

  private record Contents(List<Part> parts, List<Cgroup> cgroups, List<Holder> tasks) {}

  /** {@code blindSpot} is why none of it can be trusted, or null. */
  public record Result(Map<String, Inspection> byId, @Nullable String blindSpot) {
    public Inspection of(String id) {
      return byId.getOrDefault(id, new Inspection.NotMade());
    }
  }

  private final Layout layout;
  private final InspectionBudget budget = new InspectionBudget();

  public Inspector(Layout layout) {
    this.layout = layout;
  }

  /** Reads every namespace's table once, for the whole batch. */
  public Result inspect(
      Survey survey, List<Order> orders, List<Detached> detached, NamespaceCache cache)
      throws IOException {
    var byId = new HashMap<String, Inspection>();
    var contents = new HashMap<String, Contents>();
    budget.keepOnly(survey.sandboxes());
    for (Order order : orders) {
      String id = order.sandbox.id();
      try {
        contents.put(id, contentsOf(order));
      } catch (IOException failure) {
        byId.put(id, new Inspection.Failed(String.valueOf(failure.getMessage())));
      }
    }
    List<Order> examined =
        orders.stream().filter(it -> contents.containsKey(it.sandbox.id())).toList();
    if (!examined.isEmpty()) {
      // The processes themselves are asked too. A runtime can put one beside the sandbox's own
      // cgroup, and a wrong --cgroup-root hides them all.
      Set<String> ids = Set.copyOf(contents.keySet());
      var strays =
          new TaskSearch(
              cgroup -> layout.ownerOf(List.of(cgroup)).filter(ids::contains), TASKS_NAMED);
      MountFilter filter = filterFor(survey, examined, detached, cache);
      Namespaces namespaces = cache.read(filter, strays, extentFor(examined, contents, filter));
      addTasks(contents, strays::of);
      addTasks(contents, standingTasks(survey, examined, contents, namespaces));
      byId.putAll(inspectAgainst(namespaces, survey, examined, contents, detached));
    }
    boolean onlyRetries = !orders.isEmpty() && orders.stream().allMatch(Order::isPlainRetry);
    return new Result(byId, onlyRetries ? null : layout.blindSpot(survey).orElse(null));
  }

  /** To the sandboxes in which none has been found yet. */
  private static void addTasks(Map<String, Contents> contents, Function<String, List<Holder>> of) {
    contents.replaceAll(
        (id, own) ->
            own.tasks.isEmpty() ? new Contents(own.parts, own.cgroups, of.apply(id)) : own);
  }

  /**
   * Where a task can have no cgroup, a process that stands in the sandbox cannot be told from one.
   */
  private Function<String, List<Holder>> standingTasks(
      Survey survey, List<Order> orders, Map<String, Contents> contents, Namespaces namespaces)
      throws IOException {
    Set<String> ids =
        orders.stream()
            .filter(order -> layout.hasTasksWithoutCgroups())
            .map(order -> order.sandbox.id())
            .filter(id -> requireNonNull(contents.get(id)).tasks.isEmpty())
            .collect(Collectors.toSet());
    HolderSearch.Result<String> found = StandingProcesses.in(ids, survey.ownership(), namespaces);
    return id -> found.of(id).stream().limit(TASKS_NAMED).map(Holder::inFull).toList();
  }

  private Contents contentsOf(Order order) throws IOException {
    Sandbox sandbox = order.sandbox;
    // No file goes before that mount has, and a listing can be slow or too long.
    List<Part> parts = order.hasEndangeredMount ? List.of() : layout.examine(sandbox);
    var cgroups = new ArrayList<Cgroup>();
    for (HostPath path : sandbox.cgroups()) {
      Cgroup.read(path).ifPresent(cgroups::add);
    }
    budget.take(sandbox.id(), parts, cgroups);
    return new Contents(parts, List.copyOf(cgroups), Tasks.in(cgroups, TASKS_NAMED));
  }

  private static MountFilter filterFor(
      Survey survey, List<Order> orders, List<Detached> detached, NamespaceCache cache) {
    MountFilter filter = cache.filterFor(survey, orders.stream().map(Order::sandbox).toList());
    orders.stream()
        .filter(Order::forEscalation)
        .forEach(order -> SharingSearch.addToFilter(filter, survey, order.sandbox));
    detached.forEach(mount -> SharingSearch.addToFilter(filter, mount));
    return filter;
  }

  /**
   * Nothing runs in a namespace that has no process, so an unmount need not wait for one. Finding
   * those takes every descriptor on the node, which is worth it before files move or go, before an
   * escalation, and where an unmount could spread through one to a namespace that has a process.
   */
  private static Extent extentFor(
      List<Order> orders, Map<String, Contents> contents, MountFilter filter) {
    boolean needsAll =
        filter.followsCopies()
            || orders.stream().anyMatch(order -> order.forRemoval || order.forEscalation)
            || contents.values().stream()
                .flatMap(own -> own.parts.stream())
                .anyMatch(part -> part.fate() == Part.Fate.RESCUE);
    if (needsAll) {
      return Extent.ALL;
    }
    // A task in its cgroups blocks a sandbox, whatever else uses it.
    return contents.values().stream().noneMatch(own -> own.tasks.isEmpty())
        ? Extent.HOST
        : Extent.INHABITED;
  }

  private Map<String, Inspection> inspectAgainst(
      Namespaces namespaces,
      Survey survey,
      List<Order> orders,
      Map<String, Contents> contents,
      List<Detached> detached)
      throws IOException {
    var index = new MountIndex(survey, namespaces);
    var use = new UserSearch(index);
    List<Sandbox> toRemove = orders.stream().filter(Order::forRemoval).map(Order::sandbox).toList();
    HolderSearch.Result<String> occupants =
        use.occupants(toRemove.stream().map(Sandbox::id).collect(Collectors.toSet()));
    var indirect = new IndirectUsers(toRemove, index);
    var sharing = new SharingSearch(layout, index, detached);
    var services = new StorageServices(survey.table());
    var byId = new HashMap<String, Inspection>();
    var unused = new HashMap<Sandbox, Inspection.Made>();
    for (Order order : orders) {
      Sandbox sandbox = order.sandbox;
      String id = sandbox.id();
      Contents own = requireNonNull(contents.get(id));
      try {
        var seen =
            new Inspection.Made(
                own.parts,
                index.unmounts(sandbox, layout, Set.of()).after(sharing.loopsOf(sandbox)),
                own.cgroups,
                own.tasks,
                services.identify(use.users(id)),
                order.forRemoval ? occupantsOf(id, use, occupants, indirect, services) : null,
                sharing.of(sandbox, order.forEscalation));
        byId.put(id, seen);
        if (order.unmountDue
            && !seen.unmounts().isEmpty()
            && !seen.hasTasks()
            && seen.users().isEmpty()) {
          unused.put(sandbox, seen);
        }
      } catch (IOException failure) {
        byId.put(id, new Inspection.Failed(String.valueOf(failure.getMessage())));
      }
    }
    for (var joint : jointUnmounts(unused, index).entrySet()) {
      Sandbox sandbox = joint.getKey();
      UnmountOrder unmounts = joint.getValue().after(sharing.loopsOf(sandbox));
      byId.put(sandbox.id(), requireNonNull(unused.get(sandbox)).with(unmounts));
    }
    return byId;
  }

  private static Inspection.Occupants occupantsOf(
      String id,
      UserSearch use,
      HolderSearch.Result<String> search,
      IndirectUsers indirect,
      StorageServices services) {
    return new Inspection.Occupants(
        services.identify(
            Stream.of(
                    search.of(id).stream().map(Holder::inFull),
                    use.privateCopies(id).stream(),
                    indirect.of(id).stream())
                .flatMap(holders -> holders)
                .toList()),
        use.possibleOccupants(id, search));
  }

  /**
   * New unmounts for those of the {@code unused} sandboxes that are held up only by each other. One
   * that must leave a mount in place is nobody's companion: if another's unmount took a layer from
   * its stack, its own could hit the one that has to stay.
   */
  private Map<Sandbox, UnmountOrder> jointUnmounts(
      Map<Sandbox, Inspection.Made> unused, MountIndex index) {
    var joint = new HashMap<Sandbox, UnmountOrder>();
    unused.forEach(
        (sandbox, seen) -> {
          if (!seen.unmounts().refusals().isEmpty()) {
            joint.put(sandbox, seen.unmounts());
          }
        });
    var companions = unused.keySet().stream().map(Sandbox::id).collect(toCollection(HashSet::new));
    List<Sandbox> refused;
    do {
      joint.replaceAll((sandbox, before) -> index.unmounts(sandbox, layout, companions));
      refused =
          joint.entrySet().stream()
              .filter(each -> !each.getValue().refusals().isEmpty())
              .map(Map.Entry::getKey)
              .toList();
      for (Sandbox sandbox : refused) {
        joint.remove(sandbox);
        companions.remove(sandbox.id());
      }
    } while (!refused.isEmpty());
    return joint;
  }
}
