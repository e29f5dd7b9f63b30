package io.sandsweep.records;

import static io.sandsweep.sandbox.Reports.START;
import static io.sandsweep.sandbox.Reports.pod;
import static org.assertj.core.api.Assertions.assertThat;

import io.sandsweep.linux.proc.Holder;
import io.sandsweep.model.HolderKind;
import io.sandsweep.model.Subject;
import io.sandsweep.model.Workload;
import io.sandsweep.model.Workload.HostMount;
import io.sandsweep.model.Workload.Propagation;
import io.sandsweep.model.print.HoldersPrinter;
import io.sandsweep.model.records.Hold;
import io.sandsweep.model.records.HoldersReport;
import io.sandsweep.model.records.Query;
import io.sandsweep.orchestrator.kubernetes.kubelet.PodLayout;
import io.sandsweep.sandbox.HolderTracer;
import io.sandsweep.sandbox.Layout;
import io.sandsweep.sandbox.status.Forecast;
import io.sandsweep.util.HostPath;
import io.sandsweep.util.console.Exit;
import io.sandsweep.util.console.Output;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class HoldRecordTest {
  private static final Layout LAYOUT =
      new PodLayout(HostPath.of("/var/lib/kubelet"), HostPath.of("/logs"), HostPath.of("/cgroup"));
  private static final String UID = "11111111-0000-4000-8000-000000000001";
  private static final String IN_POD = "/kubepods/burstable/pod" + UID + "/abc";
  private static final Workload SHIPPER = new Workload("DaemonSet", "logging", "filebeat");

  private HoldRecord record = HoldRecord.EMPTY;
  private Workload.Manifest manifest;

  @ParameterizedTest
  @CsvSource({
    "/system.slice/backup.service, SystemdUnit, backup.service",
    "/system.slice/backup.service/fake.service, SystemdUnit, backup.service",
    "/user.slice/user-0.slice/session-4.scope, SystemdUnit, session-4.scope",
    "/, Process, tar",
    IN_POD + ", Pod, logging/filebeat-x7k2p"
  })
  void nodeAloneNamesAUnitAProcessOrAPod(String cgroup, String kind, String name) {
    see(held(pod(0), "tar", HolderKind.FILE, cgroup));

    assertThat(cause().workload().kind()).isEqualTo(kind);
    assertThat(cause().workload().fullName()).isEqualTo(name);
  }

  @ParameterizedTest
  @CsvSource({
    "COPY, NONE, Set mountPropagation: HostToContainer",
    "COPY, HOST_TO_CONTAINER, already receives unmounts",
    "FILE, HOST_TO_CONTAINER, so that it leaves out /var/lib/kubelet",
    "FILE, BIDIRECTIONAL, so leave it"
  })
  void changeSuitsTheHoldAndTheMount(HolderKind how, Propagation propagation, String words) {
    manifest =
        new Workload.Manifest(
            SHIPPER,
            List.of(
                mount("logs", "/var/log", "/var/log", Propagation.NONE),
                mount("lib", "/var/lib", "/other/view/of/it", Propagation.NONE),
                mount("root", "/", "/host", propagation)));

    see(held(pod(0), "filebeat", how, IN_POD));

    assertThat(cause().volume().name()).isEqualTo("root");
    assertThat(cause().change()).contains(words);
  }

  @Test
  void volumeThatLeadsElsewhereIsNotBlamed() {
    manifest =
        new Workload.Manifest(
            SHIPPER, List.of(mount("logs", "/var/log", "/var/log", Propagation.NONE)));

    see(held(pod(0), "filebeat", HolderKind.FILE, IN_POD));

    assertThat(cause().volume()).isNull();
  }

  @Test
  void workloadStaysOnRecordWhenItsPodCanNoLongerBeRead() {
    manifest = new Workload.Manifest(SHIPPER, List.of());
    see(held(pod(0), "filebeat", HolderKind.FILE, IN_POD));
    manifest = null;
    see(held(pod(0), "filebeat", HolderKind.FILE, IN_POD));
    assertThat(record.open()).containsEntry(SHIPPER, 1);
    see();

    assertThat(cause().workload()).isEqualTo(SHIPPER);
    assertThat(record.open()).isEmpty();
  }

  @Test
  void sandboxIsNotItsOwnHolder() {
    see(held(new Subject(UID, "shop/db", true), "postgres", HolderKind.FILE, IN_POD));

    assertThat(record.holds()).isEmpty();
  }

  @Test
  void programWithEverNewNamesCannotFillTheRecord() {
    IntStream.range(0, 50).forEach(n -> see(held(pod(0), "name" + n, HolderKind.FILE, "/")));

    assertThat(record.holds()).hasSize(HoldRecord.MAX_OF_A_SANDBOX);
  }

  @Test
  void recordIsBoundedWhileEverythingIsHeld() {
    see(
        IntStream.range(0, HoldRecord.MAX_HOLDS + 9)
            .mapToObj(n -> held(pod(n), "tar", HolderKind.FILE, "/"))
            .toArray(Forecast.Held[]::new));

    assertThat(record.holds()).hasSize(HoldRecord.MAX_HOLDS);
  }

  @Test
  void holdThatFindsNoRoomIsStillCountedForItsNamespace() {
    Forecast.Held[] all =
        IntStream.rangeClosed(0, HoldRecord.MAX_HOLDS)
            .mapToObj(
                n -> n < HoldRecord.MAX_HOLDS ? pod(n) : new Subject("late", "bank/db-0", false))
            .map(pod -> held(pod, "tar", HolderKind.FILE, "/"))
            .toArray(Forecast.Held[]::new);
    see(all);
    List<String> unrecorded =
        record.unrecorded(Forecasts.ofHolds(List.of(all)), new Causes(LAYOUT));

    assertThat(exitCodeOfHolders("bank", unrecorded)).isEqualTo(Exit.SOMETHING_LEFT);
    assertThat(exitCodeOfHolders("mail", unrecorded)).isEqualTo(Exit.DONE);
  }

  @Test
  void aHoldOfAWorkloadBeyondTheLimitStillCounts() {
    see(held(pod(0), "tar", HolderKind.FILE, "/"), held(pod(1), "tar", HolderKind.FILE, "/"));
    see(held(pod(2), "rsync", HolderKind.FILE, "/"));
    var query = new Query(Duration.ofDays(1), null, 1);
    var node =
        RecordReports.holders(record, List.of(), new NodeState("n", null, null), query, START);
    var cluster = HoldersReport.ofCluster(Map.of("node-1", node), List.of(), query);

    assertThat(cluster.holders()).extracting(HoldersReport.Ranked::open).containsExactly(0L);
    assertThat(HoldersPrinter.show(cluster, query, new Output())).isEqualTo(Exit.SOMETHING_LEFT);
  }

  private int exitCodeOfHolders(String namespace, List<String> unrecorded) {
    var query = new Query(Duration.ofDays(1), namespace, 20);
    var report =
        RecordReports.holders(record, unrecorded, new NodeState("n", null, null), query, START);
    return HoldersPrinter.show(report, query, new Output());
  }

  private void see(Forecast.Held... holds) {
    record =
        record.after(
            Forecasts.ofHolds(List.of(holds)),
            new Causes(LAYOUT),
            (id, name) -> Optional.ofNullable(manifest),
            START);
  }

  private Hold.Cause cause() {
    assertThat(record.holds()).hasSize(1);
    return record.holds().get(0).cause();
  }

  private static HostMount mount(String name, String from, String to, Propagation propagation) {
    return new HostMount(name, HostPath.of(from), "app", HostPath.of(to), propagation);
  }

  private static Forecast.Held held(Subject pod, String command, HolderKind how, String cgroup) {
    String point = "/var/lib/kubelet/pods/" + pod.id() + "/volumes/v/data";
    var holder =
        new Holder(7, command, how, HostPath.of("/host" + point), List.of(HostPath.of(cgroup)));
    return new Forecast.Held(
        pod,
        HostPath.of(point),
        new HolderTracer(LAYOUT, id -> "logging/filebeat-x7k2p").trace(holder));
  }
}
