package io.sandsweep.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sandsweep.linux.OnKernel;
import io.sandsweep.linux.Scratch;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;

@OnKernel
class KeepListTest {
  @Test
  void workAndKeepEachSeeTheOther(Scratch scratch) throws Exception {
    KeepList list = list(scratch);
    list.add(new KeepMark("listed", Instant.EPOCH));
    list.files().add("with-a-file");

    try (var listed = new KeepList.Work(list, "listed");
        var withAFile = new KeepList.Work(list, "with-a-file");
        var other = new KeepList.Work(list, "other")) {
      assertThat(listed.mustStop()).isTrue();
      assertThat(withAFile.mustStop()).isTrue();
      assertThat(other.mustStop()).isFalse();
      assertThat(KeepList.isWorkedOn(list.state(), "listed")).isTrue();
      assertThat(KeepList.isWorkedOn(list.state(), "idle")).isFalse();
    }
    assertThat(KeepList.isWorkedOn(list.state(), "listed")).isFalse();
  }

  @Test
  void aListThatIsCutOffAtAnyByteIsNeverTakenForAShorterOne(Scratch scratch) throws Exception {
    KeepList list = list(scratch);
    list.add(new KeepMark("first", Instant.EPOCH));
    list.add(new KeepMark("second", Instant.EPOCH));
    String whole = Files.readString(scratch.path("state/kept.jsonl")).strip();

    for (int length = 0; length < whole.length(); length++) {
      scratch.write("state/kept.jsonl", whole.substring(0, length));

      assertThatThrownBy(list::read)
          .as("cut at %d", length)
          .isInstanceOf(DamagedFileException.class);
      try (var work = new KeepList.Work(list, "second")) {
        assertThat(work.mustStop()).isTrue();
      }
    }
  }

  @Test
  void marksAreWrittenOnAFullDisk(Scratch scratch) throws Exception {
    scratch.sh("mkdir state; mount -t tmpfs -o size=1m small state");
    KeepList list = list(scratch);
    list.prepare();

    for (String id : List.of("first", "second")) {
      scratch.sh("! cat /dev/zero >>state/filler");
      list.add(new KeepMark(id, Instant.EPOCH));
    }

    assertThat(list.read()).extracting(KeepMark::id).containsExactly("first", "second");
  }

  private static KeepList list(Scratch scratch) throws IOException {
    return new KeepList(scratch.open("state"), new KeepFiles(scratch.hostPath("")));
  }
}
