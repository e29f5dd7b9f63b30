package io.sandsweep.cli.bundle;

import io.sandsweep.linux.mount.Location;
import io.sandsweep.linux.mount.Mount;
import io.sandsweep.linux.mount.MountTable;
import io.sandsweep.linux.proc.Proc;
import io.sandsweep.linux.sys.IoTask;
import io.sandsweep.linux.thread.Host;
import io.sandsweep.model.JournalEntry;
import io.sandsweep.model.Report;
import io.sandsweep.model.Report.HolderView;
import io.sandsweep.model.Volume;
import io.sandsweep.model.bundle.Bundle;
import io.sandsweep.model.bundle.Bundle.FindingFacts;
import io.sandsweep.model.bundle.Bundle.HolderFacts;
import io.sandsweep.model.bundle.Bundle.Image;
import io.sandsweep.model.bundle.Bundle.JournalStep;
import io.sandsweep.model.bundle.Bundle.SandboxFacts;
import io.sandsweep.model.bundle.MountRow;
import io.sandsweep.model.bundle.Software;
import io.sandsweep.model.bundle.VendorChanges;
import io.sandsweep.orchestrator.kubernetes.probe.NodeProbe;
import io.sandsweep.orchestrator.kubernetes.probe.NodeProbe.Container;
import io.sandsweep.sandbox.Survey;
import io.sandsweep.util.HostPath;
import io.sandsweep.util.console.Output;
import io.sandsweep.util.console.Version;
import java.io.IOException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Gathers a bundle on a node. Of a process it reads the link to its program, its cgroups and its
 * mount table. It never reads a command line or an environment, and leaves out the process's name
 * too, since many programs overwrite that with the start of their command line.
 */
public final class BundleCollector {
  private static final int MAX_HOLDERS = 20;
  private static final int MAX_ROWS = 200;
  private static final int PATIENCE_SECONDS = 2;

  private record Hold(HolderView holder, String holds) {}

  private final Host host;
  private final Survey survey;
  private final Report report;
  private final @Nullable NodeProbe api;
  private final Set<String> missing = new LinkedHashSet<>();
  private final Map<String, List<Container>> containers = new HashMap<>();

  /** {@code api} is null unless the orchestrator is Kubernetes. */
  public BundleCollector(Host host, Survey survey, Report report, @Nullable NodeProbe api) {
    this.host = host;
    this.survey = survey;
    this.report = report;
    this.api = api;
  }

  public void noteMissing(String what) {
    missing.add(what);
  }

  public Bundle collect(String subject, String orchestrator, Collection<JournalEntry> journal) {
    if (!report.known()) {
      missing.add(
          "holders and findings, because the node cannot know which pods should run. For the reason, run doctor");
    }
    List<SandboxFacts> sandboxes =
        report.sandboxes().stream()
            .filter(it -> it.id().equals(subject) || it.name().equals(subject))
            .map(this::describe)
            .toList();
    var versions =
        new Bundle.Versions(
            Version.NUMBER,
            System.getProperty("java.version"),
            System.getProperty("os.version"),
            System.getProperty("os.arch"),
            orchestrator,
            software());
    return new Bundle(
        Output.VERSION,
        Instant.now().truncatedTo(ChronoUnit.SECONDS),
        report.node(),
        subject,
        VendorChanges.of(sandboxes),
        versions,
        sandboxes,
        journal.stream().map(BundleCollector::withoutContent).toList(),
        List.copyOf(missing));
  }

  /** A reason is the verdict, a semicolon and the step's details, which quote a mount's source. */
  private static JournalStep withoutContent(JournalEntry entry) {
    return new JournalStep(
        entry.time(),
        entry.id(),
        entry.step(),
        entry.path(),
        entry.reason().split(";", 2)[0],
        List.copyOf(entry.files().keySet()));
  }

  private @Nullable Software software() {
    try {
      return api == null ? null : api.software();
    } catch (IOException unreadable) {
      missing.add("the kubelet's and the runtime's versions, since the API did not give them");
      return null;
    }
  }

  private SandboxFacts describe(Report.SandboxView sandbox) {
    List<Report.FindingView> findings =
        report.findings().stream().filter(it -> it.isAbout(sandbox)).toList();
    var holds = new LinkedHashSet<Hold>();
    sandbox.mounts().forEach(it -> it.holders().forEach(by -> holds.add(new Hold(by, it.path()))));
    sandbox.cgroups().forEach(it -> it.tasks().forEach(by -> holds.add(new Hold(by, it.path()))));
    sandbox.holders().forEach(by -> holds.add(new Hold(by, sandbox.name())));
    findings.forEach(it -> it.holders().forEach(by -> holds.add(new Hold(by, it.path()))));
    return new SandboxFacts(
        sandbox.id(),
        sandbox.name(),
        sandbox.standing(),
        sandbox.reason(),
        survey.sandboxes().stream()
            .filter(it -> it.id().equals(sandbox.id()))
            .flatMap(it -> it.volumes().stream())
            .map(Volume::driver)
            .distinct()
            .toList(),
        hostRows(sandbox.id()),
        sandbox.cgroups().stream().map(Report.CgroupView::path).toList(),
        findings.stream().map(BundleCollector::withoutMessages).toList(),
        atMost(MAX_HOLDERS, "holders", holds).stream()
            .map(it -> describe(it, sandbox.id()))
            .toList());
  }

  private static FindingFacts withoutMessages(Report.FindingView finding) {
    return new FindingFacts(
        finding.kind(),
        finding.cause(),
        finding.alsoBlocking(),
        finding.path(),
        finding.volumes().stream()
            .map(Volume::driver)
            .filter(it -> !it.isEmpty())
            .distinct()
            .toList());
  }

  private List<MountRow> hostRows(String id) {
    List<Mount> own = atMost(MAX_ROWS, "mounts", survey.mounts().getOrDefault(id, List.of()));
    Set<Location> sources = own.stream().map(Mount::source).collect(Collectors.toSet());
    Stream<Mount> bindSources =
        survey.table().parentsFirst().stream()
            .filter(row -> !survey.claims().containsKey(row))
            .filter(row -> sources.stream().anyMatch(source -> source.isWithin(row.source())));
    return rows(Stream.concat(withParents(own, survey.table()), bindSources));
  }

  private HolderFacts describe(Hold hold, String id) {
    HolderView holder = hold.holder;
    Proc process = Proc.of(holder.pid());
    int pid = holder.pid();
    List<HostPath> cgroups = ofProcess(pid, "cgroups", process::cgroups).orElse(List.of());
    String sandbox = holder.sandbox();
    return new HolderFacts(
        pid,
        holder.how(),
        holder.path(),
        hold.holds,
        holder.detail(),
        ofProcess(pid, "program", () -> process.link("exe").orElseThrow(IOException::new))
            .map(HostPath::toString)
            .orElse(null),
        sandbox,
        sandbox == null ? List.of() : images(sandbox, cgroups),
        sandbox == null ? unit(cgroups) : null,
        ofProcess(
                pid,
                "mounts",
                () -> copiesIn(process.mountTable().orElseThrow(IOException::new), id))
            .map(copies -> rows(copies.stream()))
            .orElse(List.of()));
  }

  /** The mount that a copy is on is the hostPath volume, whose propagation is often the fault. */
  private List<Mount> copiesIn(MountTable table, String id) {
    List<Mount> copies =
        survey.claimsIn(table).entrySet().stream()
            .filter(claim -> claim.getValue().contains(id))
            .map(Map.Entry::getKey)
            .filter(row -> survey.table().byId(row.id()).isEmpty())
            .toList();
    return withParents(copies, table).toList();
  }

  private static Stream<Mount> withParents(List<Mount> mounts, MountTable table) {
    return mounts.stream().flatMap(it -> Stream.concat(Stream.of(it), table.parentOf(it).stream()));
  }

  private List<MountRow> rows(Stream<Mount> mounts) {
    return atMost(MAX_ROWS, "mounts", mounts.distinct().toList()).stream()
        .map(MountRows::of)
        .sorted(Comparator.comparing(MountRow::point))
        .toList();
  }

  private List<Image> images(String pod, List<HostPath> cgroups) {
    List<Container> all = containers.computeIfAbsent(pod, this::containersOf);
    List<Container> own =
        all.stream()
            .filter(it -> !it.id().isEmpty() && cgroups.toString().contains(it.id()))
            .toList();
    return (own.isEmpty() ? all : own)
        .stream().map(it -> new Image(it.name(), it.image(), it.digest())).toList();
  }

  private List<Container> containersOf(String pod) {
    try {
      return api == null ? List.of() : api.containersOf(pod);
    } catch (IOException unreadable) {
      missing.add("the images of " + pod + ", since the API did not give them");
      return List.of();
    }
  }

  private static @Nullable String unit(List<HostPath> cgroups) {
    return cgroups.stream()
        .flatMap(cgroup -> cgroup.names().stream())
        .map(HostPath::toString)
        .filter(name -> name.endsWith(".service") || name.endsWith(".scope"))
        .reduce((outer, inner) -> inner)
        .orElse(null);
  }

  /** A read of procfs can block behind a process that waits for a dead filesystem. */
  private <T> Optional<T> ofProcess(int pid, String what, IoTask<T> read) {
    if (pid == 0) {
      return Optional.empty();
    }
    try {
      return Optional.of(host.start("bundle", read).get(PATIENCE_SECONDS, TimeUnit.SECONDS));
    } catch (ExecutionException | TimeoutException | InterruptedException unreadable) {
      missing.add("the " + what + " of pid " + pid + ", which could not be read");
      return Optional.empty();
    }
  }

  private <T> List<T> atMost(int limit, String what, Collection<T> all) {
    if (all.size() > limit) {
      missing.add(what + " beyond the first " + limit);
    }
    return new ArrayList<>(all).subList(0, Math.min(limit, all.size()));
  }
}
