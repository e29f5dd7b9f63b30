package io.sandsweep.linux.thread;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.sandsweep.linux.mount.MountTable;
import io.sandsweep.linux.proc.Holder;
import io.sandsweep.linux.proc.Proc;
import io.sandsweep.linux.sys.Errno;
import io.sandsweep.linux.sys.Fd;
import io.sandsweep.linux.sys.Libc;
import io.sandsweep.linux.sys.Posix;
import io.sandsweep.linux.sys.Sys;
import io.sandsweep.linux.sys.SystemCallException;
import io.sandsweep.util.HostPath;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The one thread that waits on the kernel: for the mount table to change, a holder to exit or let
 * go, or a cgroup to empty. It only says when to look again; missing an event costs time, no more.
 */
public final class Poller {
  private static final Logger LOG = LoggerFactory.getLogger(Poller.class);
  private static final int POLLIN = 1;
  private static final int POLLPRI = 2;
  private static final int MAX_DESCRIPTORS = 2048;
  private static final int MAX_EVENTS_BYTES = 4096;

  /** The kernel announces only some ways of letting go, so holders' links are read this often. */
  private static final int LINK_CHECK_MILLIS = 200;

  /** Or less often, where there are many. */
  private static final int MILLIS_FOR_EACH_WAIT = 20;

  /** Between two of those, at most so many reads are made because a file was closed. */
  private static final int CLOSES_HEARD = 3;

  public interface Listener {
    /** Once, until {@link #watchTable} is called: a storm of mounts is one piece of news. */
    void mountTableChanged();

    /** These of its holders have let go; all, if a cgroup has changed. Its wait is over. */
    void released(String key, Set<Holder> holders);
  }

  private record Request(String key, List<Holder> holders, List<HostPath> cgroups) {}

  /** When it is ready, these {@code holders} have let go. */
  private record Source(Fd fd, int events, List<Holder> holders) {}

  private record Wait(
      List<Source> sources, Map<Holder.ProcLink, List<Holder>> byLink, List<Integer> watches) {
    void add(Holder.ProcLink procLink, Holder holder) {
      byLink.computeIfAbsent(procLink, key -> new ArrayList<>(1)).add(holder);
    }
  }

  private final Listener listener;
  private final Fd doorbell;
  private final Queue<Request> requests = new ConcurrentLinkedQueue<>();

  private final AtomicBoolean watchesTable = new AtomicBoolean(true);

  // The polling thread's own.
  private final Map<String, Wait> waits = new HashMap<>();
  private int descriptors;
  private long linksCheckedAt;
  private int closesHeard;
  private @Nullable FileCloses closes;

  private Poller(Listener listener, Fd doorbell) {
    this.listener = listener;
    this.doorbell = doorbell;
  }

  @SuppressWarnings("FutureReturnValueIgnored") // It runs until the process ends.
  public static Poller start(Host host, Listener listener) throws IOException {
    HostPath label = HostPath.of("eventfd");
    int number = Libc.INSTANCE.eventfd(0, Sys.O_CLOEXEC | Sys.O_NONBLOCK);
    Sys.check(number, "create", label);
    var poller = new Poller(listener, new Fd(number, label));
    Fd table = host.call(() -> Fd.open(MountTable.OWN));
    host.start("poll", () -> poller.run(table))
        .whenComplete(
            (never, failure) ->
                LOG.error("no longer woken by the kernel: {}", String.valueOf(failure)));
    return poller;
  }

  /** Replaces what {@code key} waits for: any of the holders to let go, or any cgroup to empty. */
  public void await(String key, List<Holder> holders, List<HostPath> cgroups) {
    requests.add(new Request(key, holders, cgroups));
    ring();
  }

  /** For when the table is about to be read. */
  public void watchTable() {
    if (!watchesTable.getAndSet(true)) {
      ring();
    }
  }

  private void ring() {
    byte[] one = ByteBuffer.allocate(Long.BYTES).order(ByteOrder.nativeOrder()).putLong(1).array();
    Posix.INSTANCE.write(doorbell.number(), one, one.length);
  }

  private Poller run(Fd table) throws SystemCallException {
    while (true) {
      boolean anyNew = false;
      for (Request request = requests.poll(); request != null; request = requests.poll()) {
        anyNew |= register(request);
      }
      if (anyNew) {
        // One may have closed its file before the watch was there.
        checkLinks();
      }
      var sources = new ArrayList<>(List.of(new Source(doorbell, POLLIN, List.of())));
      if (watchesTable.get()) {
        sources.add(new Source(table, POLLPRI, List.of()));
      }
      if (closes != null && closesHeard < CLOSES_HEARD) {
        sources.add(new Source(closes.events(), POLLIN, List.of()));
      }
      waits.values().forEach(wait -> sources.addAll(wait.sources));
      Set<Fd> ready = poll(sources, idleMillis());
      if (ready.contains(doorbell)) {
        doorbell.read(new byte[Long.BYTES]);
      }
      releaseFinished(ready);
      if (ready.contains(table)) {
        watchesTable.set(false);
        listener.mountTableChanged();
      }
    }
  }

  private int idleMillis() {
    return waits.values().stream().allMatch(wait -> wait.byLink.isEmpty())
        ? -1
        : (int) Math.max(0, millisUntilLinkCheck());
  }

  private long millisUntilLinkCheck() {
    return Math.max(LINK_CHECK_MILLIS, MILLIS_FOR_EACH_WAIT * waits.size())
        - TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - linksCheckedAt);
  }

  private void releaseFinished(Set<Fd> ready) {
    if (!ready.isEmpty()) {
      release(
          wait ->
              wait.sources.stream()
                  .filter(source -> ready.contains(source.fd))
                  .map(Source::holders)
                  .toList());
    }
    if (millisUntilLinkCheck() <= 0) {
      linksCheckedAt = System.nanoTime();
      closesHeard = 0;
      checkLinks();
    } else if (closes != null && ready.contains(closes.events())) {
      closesHeard += checkLinks() ? 0 : 1;
    }
  }

  /** False if nobody has let go. */
  private boolean checkLinks() {
    if (closes != null) {
      closes.discardEvents();
    }
    Set<Holder.ProcLink> loose =
        Holder.ProcLink.releasedAmong(
            waits.values().stream().flatMap(wait -> wait.byLink.keySet().stream()).toList());
    if (!loose.isEmpty()) {
      release(
          wait ->
              wait.byLink.entrySet().stream()
                  .filter(link -> loose.contains(link.getKey()))
                  .map(Map.Entry::getValue)
                  .toList());
    }
    return !loose.isEmpty();
  }

  /** {@code signs} gives the holders behind each sign of a release that a wait has. */
  private void release(Function<Wait, List<List<Holder>>> signs) {
    for (var wait : List.copyOf(waits.entrySet())) {
      List<List<Holder>> found = signs.apply(wait.getValue());
      if (!found.isEmpty()) {
        String key = wait.getKey();
        listener.released(key, found.stream().flatMap(List::stream).collect(Collectors.toSet()));
        drop(key);
      }
    }
  }

  private static Set<Fd> poll(List<Source> sources, int timeoutMillis) throws SystemCallException {
    // struct pollfd, little-endian: the descriptor, then events and revents as two shorts.
    int[] pollfds = new int[2 * sources.size()];
    for (int i = 0; i < sources.size(); i++) {
      pollfds[2 * i] = sources.get(i).fd.number();
      pollfds[2 * i + 1] = sources.get(i).events;
    }
    int result = Libc.INSTANCE.poll(pollfds, sources.size(), timeoutMillis);
    if (result < 0 && !Sys.errno().equals(Errno.EINTR)) {
      Sys.check(result, "poll", MountTable.OWN);
    }
    var ready = new HashSet<Fd>();
    for (int i = 0; i < sources.size(); i++) {
      if (pollfds[2 * i + 1] >>> 16 != 0) {
        ready.add(sources.get(i).fd);
      }
    }
    return ready;
  }

  /** True if it has begun to watch a file. */
  private boolean register(Request request) {
    drop(request.key);
    var wait = new Wait(new ArrayList<>(), new HashMap<>(), new ArrayList<>());
    boolean cgroupWillTell = false;
    for (HostPath cgroup : descriptors < MAX_DESCRIPTORS ? request.cgroups : List.<HostPath>of()) {
      cgroupWillTell |= awaitEmpty(cgroup, request.holders, wait);
    }
    Set<Holder> exited = cgroupWillTell ? Set.of() : awaitExits(request.holders, wait);
    for (Holder holder : request.holders) {
      Optional.ofNullable(holder.procLink()).ifPresent(procLink -> wait.add(procLink, holder));
    }
    watchFiles(wait);
    if (!wait.sources.isEmpty() || !wait.byLink.isEmpty()) {
      waits.put(request.key, wait);
      descriptors += wait.sources.size();
    }
    if (!exited.isEmpty()) {
      drop(request.key);
      listener.released(request.key, exited);
    }
    return !wait.watches.isEmpty();
  }

  /** Returns those that have exited already. */
  private Set<Holder> awaitExits(List<Holder> holders, Wait wait) {
    var exited = new HashSet<Holder>();
    holders.stream()
        .filter(holder -> holder.pid() > 0)
        .collect(Collectors.groupingBy(Holder::pid))
        .forEach(
            (pid, own) -> {
              if (!awaitExit(pid, own, wait)) {
                exited.addAll(own);
              }
            });
    return exited;
  }

  /** False if it has exited already. */
  private boolean awaitExit(int pid, List<Holder> holders, Wait wait) {
    Proc process = Proc.of(pid);
    if (descriptors + wait.sources.size() < MAX_DESCRIPTORS) {
      long pidfd = Libc.INSTANCE.syscall(Sys.PIDFD_OPEN, pid, 0, 0);
      if (pidfd >= 0) {
        wait.sources.add(new Source(new Fd((int) pidfd, process.directory()), POLLIN, holders));
        return true;
      }
      if (Sys.errno().equals(Errno.ESRCH)) {
        return false;
      }
    }
    // No pidfd before Linux 5.3, but an exit takes the root link with it.
    Optional<HostPath> root = process.link("root");
    root.map(target -> new Holder.ProcLink(process, "root", target))
        .ifPresent(procLink -> holders.forEach(holder -> wait.add(procLink, holder)));
    return root.isPresent() || Fd.exists(process.directory());
  }

  /** True if it has tasks, and will say when the last has gone. */
  private static boolean awaitEmpty(HostPath cgroup, List<Holder> tasks, Wait wait) {
    try {
      Fd events = Fd.open(cgroup.resolve("cgroup.events"));
      wait.sources.add(new Source(events, POLLPRI, tasks));
      // POLLPRI means "changed since you last read".
      return new String(events.readAll(MAX_EVENTS_BYTES), US_ASCII).contains("populated 1");
    } catch (SystemCallException v1OrGone) {
      // v1 announces nothing, so there the tasks' exits must do.
      return false;
    }
  }

  private void watchFiles(Wait wait) {
    if (wait.byLink.keySet().stream().anyMatch(procLink -> procLink.localMount() != 0)) {
      closes = closes == null ? FileCloses.open().orElse(null) : closes;
      if (closes != null) {
        wait.watches.addAll(closes.watch(List.copyOf(wait.byLink.keySet())));
      }
    }
  }

  private void drop(String key) {
    Wait wait = waits.remove(key);
    if (wait != null) {
      wait.sources.forEach(source -> source.fd.close());
      descriptors -= wait.sources.size();
      if (closes != null) {
        wait.watches.forEach(closes::unwatch);
      }
    }
  }
}
