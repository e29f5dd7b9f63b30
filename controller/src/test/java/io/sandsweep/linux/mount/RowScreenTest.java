package io.sandsweep.linux.mount;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import io.sandsweep.util.HostPath;
import java.io.IOException;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/**
 * A row that the screen skips is one that the filter would have dropped, and learnt nothing from.
 */
class RowScreenTest {
  private static final List<String> NAMES =
      List.of(
          "pods",
          "a",
          "ab",
          "pod-1",
          "pod-2",
          "x:y",
          "k=v,w",
          ":",
          "a b",
          "\u00e9",
          "n".repeat(70),
          "mount");

  private final Random random = new Random(1);

  @Test
  void itSkipsMostRowsAndNoneThatMatters() throws IOException {
    int skipped = 0;
    int kept = 0;
    for (int round = 0; round < 1000; round++) {
      MountFilter filter = randomFilter();
      for (int rows = 0; rows < 100; rows++) {
        byte[] text = randomRow().getBytes(ISO_8859_1);
        Mount row = MountInfo.parse(text).get(0);
        MountFilter.Sorter sorter = filter.new Sorter();
        boolean matters = sorter.keeps(row) || row.bindsMountNamespace();
        RowScreen.Skipped skip = filter.screen().skip(text, 0, text.length);
        kept += matters ? 1 : 0;
        if (skip != null) {
          skipped++;
          assertThat(matters || !sorter.used().isEmpty() || !sorter.copied().isEmpty())
              .as("round %d skipped %s", round, row)
              .isFalse();
          assertThat(skip)
              .isEqualTo(
                  new RowScreen.Skipped(
                      row.id(), row.parentId(), row.point().isRoot(), text.length));
          assertThat(filter.screen().skip(text, 0, text.length - 1)).as("cut off").isNull();
        }
      }
    }
    assertThat(skipped).isGreaterThan(20_000);
    assertThat(kept).isGreaterThan(10_000);
  }

  private MountFilter randomFilter() {
    String point = path(1);
    Mount root = mount(1, 0, "0:1", path(0), "/");
    Mount volume = mount(2, 1, "0:2", path(0), point);
    Mount stacked = mount(3, 2, "0:3", "/", random.nextBoolean() ? point : point + path(1));
    var filter = new MountFilter(new MountTable(List.of(root, volume, stacked)));
    return switch (random.nextInt(4)) {
      case 0 -> filter.inCopiesOf("owner", random.nextBoolean() ? volume : stacked);
      case 1 -> filter.inFilesystem("owner", "0:2");
      default -> filter.inDirectory("owner", HostPath.ofOctets(path(1)));
    };
  }

  private static Mount mount(int id, int parent, String device, String source, String point) {
    return new Mount(
        id,
        parent,
        new Location(device, HostPath.ofOctets(source)),
        HostPath.ofOctets(point),
        0,
        0,
        "ext4",
        "",
        "");
  }

  private String randomRow() {
    String start = "%d %d 0:%d ".formatted(10 + random.nextInt(5000), 9, 1 + random.nextInt(3));
    String source = path(0) + (random.nextInt(10) == 0 ? "//deleted" : "");
    String point = escaped(path(0));
    return switch (random.nextInt(20)) {
      case 0 -> start + "mnt:[4026532000] " + point + " rw - nsfs nsfs rw\n";
      case 1, 2 ->
          start
              + "/ %s rw - overlay overlay rw,lowerdir=/l:%s,upperdir=%s\n"
                  .formatted(point, escaped(path(1)), escaped(path(1)));
      default -> start + escaped(source) + " " + point + " rw shared:1 - ext4 /dev/vda rw\n";
    };
  }

  private String path(int fewest) {
    return Stream.generate(() -> NAMES.get(random.nextInt(NAMES.size())))
        .limit(fewest + random.nextInt(3))
        .collect(Collectors.joining("/", "/", ""));
  }

  private static String escaped(String path) {
    return path.replace(" ", "\\040");
  }
}
