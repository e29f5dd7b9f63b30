package io.sandsweep.linux.proc;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import io.sandsweep.linux.cgroup.DyingCgroups;
import io.sandsweep.linux.mount.Mount;
import io.sandsweep.linux.mount.MountInfo;
import io.sandsweep.linux.mount.MountTable;
import io.sandsweep.linux.mount.OverlayOptions;
import io.sandsweep.linux.sys.KernelVersion;
import io.sandsweep.util.HostPath;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Recorded text stands in for what an older kernel does, or what only a whole machine can show. */
class RecordedKernelTest {
  private static final String ROOT = "1 1 8:1 / / rw - ext4 /dev/sda1 rw\n";

  /** kubernetes#103754. */
  @Test
  void rowThatOneReadMissesIsStillInTheTable() throws IOException {
    assertThat(idsAfter(row(2) + row(3), row(4), row(3) + row(5))).containsExactly(1, 2, 3, 4, 5);
  }

  @Test
  void twoReadsThatAgreeAreTheTable() throws IOException {
    assertThat(idsAfter(row(2), row(3), row(3))).containsExactly(1, 3);
  }

  @Test
  void emptyOrCutReadIsNeverNoMounts() {
    assertThatIOException().isThrownBy(() -> MountTable.read(List::of, 3));
    assertThatIOException().isThrownBy(() -> idsAfter(row(2), "3 1 0:3 / /m"));
  }

  @ParameterizedTest
  @CsvSource({
    "3.10.0-1160.el7,true",
    "4.18.0,true",
    "5.4.0-1,true",
    "5.8.0,false",
    "5.15.0,false",
    "6.1.0,false",
    "40.1,false"
  })
  void onlyOldKernelsAreReadTwice(String release, boolean twice) {
    assertThat(MountTable.readsMissRows(release)).isEqualTo(twice);
  }

  @Test
  void mountsThatAreEachOthersParentsAreRefusedRatherThanMissed() {
    String rows = "2 3 0:2 / /stack rw - tmpfs t rw\n3 2 0:3 / /stack rw - tmpfs t rw\n";

    assertThatIOException().isThrownBy(() -> idsAfter(rows)).withMessageContaining("changed while");
  }

  @ParameterizedTest
  @CsvSource({"2.6.78,true", "3.10.0-1160.el7,true", "3.18.9,true", "3.19.0,false", "4.4,false"})
  void kernelsBefore3_19AreTooOld(String release, boolean tooOld) {
    assertThat(KernelVersion.OLDEST.isNewerThan(release)).isEqualTo(tooOld);
  }

  @Test
  void overlayLayersAreReadInEitherSyntax() {
    assertThat(
            OverlayOptions.layersIn(
                "rw,lowerdir=/a\\040b:/c\\134:d::/e:7/fs,upperdir=/u,workdir=/w"))
        .map(HostPath::toString)
        .containsExactly("/a b", "/c:d", "/e", "7/fs", "/u", "/w");
    assertThat(OverlayOptions.layersIn("ro,lowerdir+=/a:b,datadir+=/c\\054d,xino=off"))
        .map(HostPath::toString)
        .containsExactly("/a:b", "/c,d");
  }

  @Test
  void onlySocketsThatAreBoundToAFileCount() {
    String row = "0000000000000000: 00000002 00000000 00010000 0001 01 ";
    var table =
        List.of(
            "Num       RefCount Protocol Flags    Type St Inode Path",
            row + "  811 /run/a b.sock",
            row + "20812 @abstract",
            row + "20813");

    assertThat(table.stream().flatMap(line -> UnixSockets.parse(line).stream()))
        .containsExactly(Map.entry(HostPath.of("socket:[811]"), HostPath.of("/run/a b.sock")));
  }

  /** moby#29638. */
  @Test
  void dyingCgroupsOfVersion1AreThoseCountedAndNotSeen(@TempDir Path tree) throws IOException {
    Path memory =
        Files.createDirectories(tree.resolve("memory/kubepods/pod1")).getParent().getParent();
    Files.writeString(memory.resolve("memory.limit_in_bytes"), "9223372036854771712\n");
    Path counts =
        Files.writeString(
            tree.resolve("cgroups"),
            "#subsys_name\thierarchy\tnum_cgroups\tenabled\ncpu\t2\t3\t1\nmemory\t4\t65535\t1\n");
    List<HostPath> hierarchies = List.of(HostPath.of(memory.toString()));
    HostPath controllers = HostPath.of(counts.toString());
    assertThat(DyingCgroups.in(hierarchies, controllers))
        .as("in a subtree")
        .isEqualTo(DyingCgroups.NONE);

    Files.writeString(memory.resolve("cgroup.sane_behavior"), "0\n");
    assertThat(DyingCgroups.in(hierarchies, controllers)).isEqualTo(new DyingCgroups(65532, 3));
  }

  @ParameterizedTest
  @CsvSource({"999,1,false", "1000,200,true", "4000,900,false"})
  void dyingCgroupsAreTooManyOnlyWhenManyAndFarMore(long dying, long visible, boolean tooMany) {
    assertThat(new DyingCgroups(dying, visible).areTooMany()).isEqualTo(tooMany);
  }

  private static String row(int id) {
    return "%d 1 0:%1$d / /m%1$d rw - tmpfs tmpfs rw\n".formatted(id);
  }

  private static List<Integer> idsAfter(String... reads) throws IOException {
    var next = List.of(reads).iterator();
    return MountTable.read(
            () -> MountInfo.parse((ROOT + next.next()).getBytes(US_ASCII)), reads.length)
        .mounts()
        .stream()
        .map(Mount::id)
        .toList();
  }
}
