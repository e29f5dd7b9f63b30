package io.sandsweep.store;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sandsweep.linux.OnKernel;
import io.sandsweep.linux.Scratch;
import io.sandsweep.linux.sys.LastCheck;
import io.sandsweep.linux.tree.TreeCopy;
import io.sandsweep.linux.tree.TreeRemover;
import io.sandsweep.model.Subject;
import io.sandsweep.model.Volume;
import io.sandsweep.model.quarantine.QuarantineEntry;
import io.sandsweep.sandbox.Part;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Instant;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.Test;

@OnKernel
class QuarantineTest {
  private static final String CHECKSUMS =
      "find . -mindepth 1 -printf '%P %y %m\\n' -type f -exec cksum {} + | sort";
  private static final String LISTING =
      "find . -mindepth 1 -printf '%P %y %m %U %Ts %l\\n' -type f -exec cat {} \\; | sort | od -c";

  @Test
  void exportAndRestoreGiveBackEveryNameByteAndMode(Scratch scratch) throws Exception {
    scratch.sh(
        """
        mkdir -p pod/mount; cd pod/mount; long=$(printf '%0120d' 0)
        mkdir -p "$long/empty"; echo deep >"$long/$long"; ln -s "/$long" link
        echo odd >"$(printf 'a\\377\\n b')"; echo run >tool; echo long >"$long$(printf '\\377')"; chmod 4750 tool; chmod 0500 "$long"
        find . -exec touch -h -d @1000000 {} +
        """);
    String before = scratch.sh("cd pod/mount; " + LISTING);
    var quarantine = new Quarantine(scratch.hostPath(""));
    QuarantineEntry entry = admit(quarantine, scratch);

    try (var tar = Files.newOutputStream(scratch.path("export.tar"))) {
      assertThat(quarantine.export(entry, tar)).isEmpty();
    }
    assertThat(quarantine.restore(entry, scratch.hostPath("restored")))
        .isEqualTo(new TreeCopy.Result(5, List.of()));

    assertThat(
            scratch.sh("mkdir untarred; tar -xpf export.tar -C untarred; cd untarred; " + LISTING))
        .isEqualTo(before);
    assertThat(scratch.sh("cd restored; " + LISTING)).isEqualTo(before);
    assertThat(quarantine.read(entry.entry())).isEqualTo(entry);
  }

  @Test
  void restoreWritesThroughNoSymlinkAndOverNoFile(Scratch scratch) throws Exception {
    scratch.sh(
        "mkdir -p pod/mount/dir to victim; echo old | tee pod/mount/file pod/mount/new >pod/mount/dir/file");
    scratch.sh("echo current >to/file; ln -s ../victim to/dir");
    var quarantine = new Quarantine(scratch.hostPath(""));

    TreeCopy.Result result = quarantine.restore(admit(quarantine, scratch), scratch.hostPath("to"));

    assertThat(result.left())
        .extracting(TreeRemover.Leftover::path)
        .containsExactlyInAnyOrder(scratch.hostPath("to/file"), scratch.hostPath("to/dir"));
    assertThat(scratch.sh("cat to/file to/new; ls victim").lines())
        .containsExactly("current", "old");
  }

  @Test
  void aRestoreThatWasCutOffCanBeRunAgain(Scratch scratch) throws Exception {
    scratch.sh(
        "mkdir -p pod/mount/dir to; cd pod/mount; chmod 751 dir; ln -s dir link; echo small >a; yes | head -c 2M >dir/big");
    scratch.sh("mount -t tmpfs -o size=1m small to");
    String before = scratch.sh("cd pod/mount; " + CHECKSUMS);
    var quarantine = new Quarantine(scratch.hostPath(""));
    QuarantineEntry entry = admit(quarantine, scratch);

    assertThatThrownBy(() -> quarantine.restore(entry, scratch.hostPath("to")))
        .hasMessageContaining("ENOSPC")
        .hasMessageContaining(".sandsweep-partial-");
    assertThat(scratch.path("to/dir/big")).doesNotExist();
    // What a kill would have left as well.
    scratch.write(
        "to/dir/.sandsweep-partial-" + UUID.nameUUIDFromBytes("big".getBytes(UTF_8)), "y");
    scratch.sh("mount -o remount,size=4m to");

    for (int run = 0; run < 2; run++) {
      assertThat(quarantine.restore(entry, scratch.hostPath("to")))
          .isEqualTo(new TreeCopy.Result(3, List.of()));
      assertThat(scratch.sh("cd to; " + CHECKSUMS)).isEqualTo(before);
    }
  }

  @Test
  void aFileOfTheSameLengthWithOtherDataIsNotTakenForRestored(Scratch scratch) throws Exception {
    scratch.sh(
        "mkdir -p pod/mount to; echo old >pod/mount/text; truncate -s 4 pod/mount/hole; echo new | tee to/text >to/hole");
    var quarantine = new Quarantine(scratch.hostPath(""));

    assertThat(quarantine.restore(admit(quarantine, scratch), scratch.hostPath("to")).left())
        .hasSize(2);
  }

  @Test
  void restoreKeepsHoles(Scratch scratch) throws Exception {
    scratch.sh(
        "mkdir -p pod/mount to; mount -t tmpfs -o size=1m small to; cd pod/mount; truncate -s 5M image; echo data >>image; truncate -s 20M image");
    String before = scratch.sh("cd pod/mount; " + CHECKSUMS);
    var quarantine = new Quarantine(scratch.hostPath(""));

    quarantine.restore(admit(quarantine, scratch), scratch.hostPath("to"));

    assertThat(scratch.sh("cd to; " + CHECKSUMS)).isEqualTo(before);
  }

  @Test
  void aMoveThatIsCalledOffLeavesNoEntry(Scratch scratch) throws Exception {
    scratch.write("pod/mount/file", "data");
    var quarantine = new Quarantine(scratch.hostPath(""));

    assertThatThrownBy(
            () ->
                admit(
                    quarantine,
                    scratch,
                    () -> {
                      throw new IOException("too late");
                    }))
        .hasMessage("too late");

    assertThat(scratch.path("pod/mount/file")).hasContent("data");
    assertThat(quarantine.names()).isEmpty();
  }

  @Test
  void saysWhyARenameCannotCross(Scratch scratch) throws Exception {
    scratch.sh(
        "mkdir -p lower/pod/mount upper work merged pod; mount -t tmpfs other pod; mkdir pod/mount");
    scratch.sh("mount -t overlay -o lowerdir=lower,upperdir=upper,workdir=work,userxattr o merged");
    var merged = new Scratch(scratch.path("merged"));

    assertThatThrownBy(() -> admit(new Quarantine(scratch.hostPath("")), scratch))
        .hasMessageEndingWith("(EXDEV): the quarantine is on another mount");
    assertThatThrownBy(() -> admit(new Quarantine(merged.hostPath("")), merged))
        .hasMessageContaining("(EXDEV): the quarantine is on the same mount");
  }

  @Test
  void anEntryWithAnOddNameAndNoRecordIsStillReadAndMeasured(Scratch scratch) throws Exception {
    scratch.write("sandsweep-quarantine/a\\b/data/file", "four");
    var quarantine = new Quarantine(scratch.hostPath(""));

    assertThat(quarantine.read(quarantine.names().get(0)).bytes()).isEqualTo(4);
  }

  private static QuarantineEntry admit(Quarantine quarantine, Scratch scratch) throws IOException {
    return admit(quarantine, scratch, () -> {});
  }

  private static QuarantineEntry admit(Quarantine quarantine, Scratch scratch, LastCheck check)
      throws IOException {
    var part =
        new Part(
            scratch.hostPath("pod/mount"),
            Part.Fate.RESCUE,
            "stranded",
            new Volume("data", "driver", "handle"),
            null);
    return quarantine.measure(
        quarantine.admit(
            scratch.open("pod"),
            part,
            new Subject("id", "shop/db-0", false),
            Instant.EPOCH,
            check));
  }
}
