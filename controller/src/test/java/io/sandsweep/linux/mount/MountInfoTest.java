package io.sandsweep.linux.mount;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sandsweep.util.HostPath;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class MountInfoTest {
  private static final String SEED = "7366";

  @ParameterizedTest
  @CsvSource({
    "fuse, redis://:s3cr@t@cache:6379/1, (omitted)",
    "tmpfs, https://a.example/c?sig=secret, (omitted)",
    "ext4, backup:secret@nas.example:/data, (omitted)",
    "fuse, /dev/secret, (omitted)",
    "ext4, /dev/mapper/vg-data, /dev/mapper/vg-data",
    "tmpfs, tmpfs, tmpfs"
  })
  void onlyAnOriginThatCannotHoldASecretIsKept(String type, String written, String kept)
      throws IOException {
    String row = "2 1 0:9 / /mnt rw - " + type + " " + written + " rw\n";

    assertThat(MountInfo.parse(row.getBytes(UTF_8)).get(0).origin()).isEqualTo(kept);
  }

  @Property(seed = SEED, tries = 300)
  void readsBackWhatTheKernelWouldWrite(@ForAll("rows") @Size(max = 5) List<Row> rows)
      throws IOException {
    assertThat(MountInfo.parse(table(rows))).isEqualTo(rows.stream().map(Row::mount).toList());
  }

  @Property(seed = SEED, tries = 300)
  void aTableCutOffInARowIsAnErrorAndNeverFewerMounts(
      @ForAll("rows") @Size(min = 1, max = 3) List<Row> rows,
      @ForAll @IntRange(max = 9999) int at) {
    byte[] whole = table(rows);
    int length = 1 + at % (whole.length - 1);
    byte[] cut = Arrays.copyOf(whole, whole[length - 1] == '\n' ? length - 1 : length);

    assertThatThrownBy(() -> MountInfo.parse(cut)).isInstanceOf(IOException.class);
  }

  @Property(seed = SEED)
  void damageGivesAnErrorOrATableThatCanBeWalked(
      @ForAll("rows") @Size(min = 1, max = 3) List<Row> rows,
      @ForAll @IntRange(max = 9999) int at,
      @ForAll byte damage) {
    byte[] table = table(rows);
    table[at % table.length] = damage;
    try {
      var mounts = new MountTable(MountInfo.parse(table));
      assertThat(mounts.parentsFirst()).doesNotHaveDuplicates().isSubsetOf(mounts.mounts());
    } catch (IOException refusal) {
      assertThat(refusal).hasMessageContaining("mount table");
    }
  }

  @Test
  void readsRowsAsTheKernelWritesThem() throws IOException {
    String table =
        """
        36 35 98:0 /pods/a/etc-hosts//deleted /with\\040space\\134040 rw master:1 propagate_from:2 - ext4 /dev/root rw
        37 35 0:4 net:[4026532] /run/netns/cni-1 rw shared:7 - nsfs  rw
        """;

    assertThat(MountInfo.parse(table.getBytes(UTF_8)))
        .containsExactly(
            new Mount(
                36,
                35,
                new Location("98:0", HostPath.of("/pods/a/etc-hosts")),
                HostPath.of("/with space\\040"),
                0,
                1,
                "ext4",
                "/dev/root",
                "rw"),
            new Mount(
                37,
                35,
                new Location("0:4", HostPath.of("net:[4026532]")),
                HostPath.of("/run/netns/cni-1"),
                7,
                0,
                "nsfs",
                "",
                "rw"));
  }

  record Row(Mount mount, boolean deleted, String unknownTags) {
    String text() {
      return "%d %d %s %s%s %s rw%s%s%s - %s %s %s\n"
          .formatted(
              mount.id(),
              mount.parentId(),
              mount.source().device(),
              escape(mount.source().path()),
              deleted ? "//deleted" : "",
              escape(mount.point()),
              mount.peerGroup() == 0 ? "" : " shared:" + mount.peerGroup(),
              mount.master() == 0 ? "" : " master:" + mount.master(),
              unknownTags,
              mount.type(),
              mount.origin(),
              mount.options());
    }

    private static String escape(HostPath path) {
      return new String(path.bytes(), ISO_8859_1)
          .replace("\\", "\\134")
          .replace(" ", "\\040")
          .replace("\t", "\\011")
          .replace("\n", "\\012");
    }
  }

  private static byte[] table(List<Row> rows) {
    return rows.stream().map(Row::text).collect(Collectors.joining()).getBytes(ISO_8859_1);
  }

  @Provide
  Arbitrary<List<Row>> rows() {
    Arbitrary<String> name =
        Arbitraries.oneOf(
            Arbitraries.strings()
                .withCharRange('\1', '\377')
                .excludeChars('/')
                .ofMinLength(1)
                .ofMaxLength(8),
            Arbitraries.of("-", " - ", "\\040", "\\", "\n", "deleted", "shared:1"));
    Arbitrary<HostPath> path =
        name.list()
            .ofMaxSize(4)
            .map(names -> HostPath.of(("/" + String.join("/", names)).getBytes(ISO_8859_1)));
    Arbitrary<Integer> number = Arbitraries.integers().between(0, 5);
    Arbitrary<Mount> mount =
        Combinators.combine(
                number,
                number,
                path,
                path,
                number,
                number,
                Arbitraries.of("ext4", "fuse.sshfs"),
                Arbitraries.of("", "-", "server:/export"))
            .as(
                (id, parent, source, point, shared, master, type, origin) ->
                    new Mount(
                        id,
                        parent,
                        new Location("8:" + id, source),
                        point,
                        shared,
                        master,
                        type,
                        origin,
                        "rw"));
    return Combinators.combine(
            mount,
            Arbitraries.of(true, false),
            Arbitraries.of("", " unbindable", " propagate_from:3 future:9"))
        .as(Row::new)
        .list();
  }
}
