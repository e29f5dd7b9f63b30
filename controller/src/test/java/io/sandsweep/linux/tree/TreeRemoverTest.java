package io.sandsweep.linux.tree;

import static org.assertj.core.api.Assertions.assertThat;

import io.sandsweep.linux.OnKernel;
import io.sandsweep.linux.Scratch;
import io.sandsweep.linux.mount.Mount;
import io.sandsweep.linux.mount.MountTable;
import io.sandsweep.linux.sys.Boundary;
import io.sandsweep.linux.sys.Directory;
import io.sandsweep.linux.sys.Errno;
import io.sandsweep.linux.tree.TreeRemover.Scope;
import io.sandsweep.util.HostPath;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import jnr.ffi.LibraryLoader;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

@OnKernel
class TreeRemoverTest {
  private static final HostPath TREE = HostPath.of("tree");
  private static final List<String> CANARIES = List.of("volume/canary", "volume/wal/canary");
  private static final int ROUNDS = 150;

  public interface Mounts {
    Mounts CALLS = LibraryLoader.create(Mounts.class).load("libc.so.6");
    int BIND = 0x1000;
    int DETACH = 2;

    int mount(String source, String target, String type, long flags, String data);

    int umount2(String target, int flags);
  }

  @ParameterizedTest
  @EnumSource
  void stopsAtEveryMountAndFollowsNoSymlink(Boundary boundary, Scratch scratch) throws Exception {
    plantCanaries(scratch);
    scratch.sh(
        """
        mkdir -p tree/a/bind tree/b/tmpfs tree/c/d; touch tree/file tree/c/d/junk "tree/$(printf 'n\\377\\n.')"
        mount --bind volume tree/a/bind; mount --bind volume/canary tree/file
        mount -t tmpfs other tree/b/tmpfs; touch tree/b/tmpfs/kept
        ln -s ../../volume tree/c/link; mkfifo tree/c/fifo
        """);

    var result = remove(scratch, boundary, entries -> true);

    assertThat(result.left())
        .allMatch(TreeRemover.Leftover::isMount)
        .extracting(TreeRemover.Leftover::path)
        .containsExactlyInAnyOrder(
            scratch.hostPath("tree/a/bind"),
            scratch.hostPath("tree/b/tmpfs"),
            scratch.hostPath("tree/file"));
    assertThat(scratch.sh("ls tree tree/b/tmpfs").lines())
        .containsExactly("tree:", "a", "b", "file", "", "tree/b/tmpfs:", "kept");
    assertCanariesLive(scratch);
  }

  @ParameterizedTest
  @EnumSource
  void removesATreeFiveThousandLevelsDeepWithFewDescriptors(Boundary boundary, Scratch scratch)
      throws Exception {
    Directory level = scratch.open("tree");
    for (int depth = 0; depth < 5000; depth++) {
      try (Directory parent = level) {
        parent.createFile(HostPath.of("file")).close();
        parent.makeDirectory(HostPath.of("sibling"), 0700);
        parent.makeDirectory(HostPath.of("next"), 0700);
        level = parent.enter(HostPath.of("next"), HostPath.DOT);
      }
    }
    level.close();
    int before = openDescriptors();
    var most = new AtomicInteger();

    var result =
        remove(
            scratch,
            boundary,
            entries ->
                entries % 100 != 0 || most.accumulateAndGet(openDescriptors(), Math::max) > 0);

    assertThat(result.left()).isEmpty();
    assertThat(result.entries()).isEqualTo(15_001);
    assertThat(scratch.path("tree")).doesNotExist();
    assertThat(most.get() - before).isBetween(10, 50);
  }

  @ParameterizedTest
  @EnumSource
  void neverClimbsOutOfADirectoryThatWasMovedAway(Boundary boundary, Scratch scratch)
      throws Exception {
    String fork = "tree/" + "d/".repeat(40);
    // One of the two is still to be visited when the walk comes back, in either order of listing.
    scratch.sh(
        "mkdir -p %1$sa %1$smoved/below %1$sz; touch %1$smoved/below/bottom".formatted(fork));
    scratch.write("outside/a/canary", "alive");
    scratch.write("outside/z/canary", "alive");

    var result =
        remove(
            scratch,
            boundary,
            entries -> {
              if (Files.notExists(scratch.path(fork + "moved/below/bottom"))) {
                scratch
                    .path(fork + "moved")
                    .toFile()
                    .renameTo(scratch.path("outside/moved").toFile());
              }
              return true;
            });

    assertThat(result.left()).extracting(TreeRemover.Leftover::errno).containsExactly(Errno.ESTALE);
    assertThat(scratch.path("outside/a/canary")).exists();
    assertThat(scratch.path("outside/z/canary")).exists();
  }

  @Test
  void stopsEmptyingADirectoryThatIsMovedOutOfTheTree(Scratch scratch) throws Exception {
    assertStopsWhenMoved(scratch, 10);
  }

  /** The work is shared after 2,000 entries. */
  @Test
  void sharedWorkStopsInADirectoryThatIsMovedOutOfTheTree(Scratch scratch) throws Exception {
    assertStopsWhenMoved(scratch, 2100);
  }

  private static void assertStopsWhenMoved(Scratch scratch, int movedAfter) throws Exception {
    scratch.sh("mkdir -p tree/data; cd tree/data; seq 4000 | xargs touch");

    SharedRemoval.remove(
        scratch.open(""),
        TREE,
        Scope.EVERYTHING,
        entries -> {
          if (entries >= movedAfter) {
            scratch.path("tree/data").toFile().renameTo(scratch.path("saved").toFile());
          }
          return true;
        },
        task -> {});

    // One listing gives up to 341 names, and those that were already read still go.
    assertThat(scratch.path("saved").toFile().list()).hasSizeGreaterThan(4000 - movedAfter - 342);
  }

  /** Between the walk's own steps, from a seed, and at the same time from another thread. */
  @ParameterizedTest
  @EnumSource
  void losesNoCanaryToMountsRenamesAndSymlinksDuringTheWalk(Boundary boundary, Scratch scratch)
      throws Exception {
    plantCanaries(scratch);
    int mountsMet = 0;
    var changes = new AtomicInteger();
    for (int round = 0; round < ROUNDS; round++) {
      List<Path> directories = growTree(scratch);
      var inStep = new Meddler(scratch, directories, new Random(round), changes);
      var alongside = new Meddler(scratch, directories, new Random(-round - 1L), changes);
      var done = new AtomicBoolean();
      var thread =
          CompletableFuture.runAsync(
              () -> {
                for (int i = 0; i < 10_000 && !done.get(); i++) {
                  alongside.meddle();
                }
              });

      var result = remove(scratch, boundary, entries -> inStep.meddle());

      done.set(true);
      thread.join();
      assertCanariesLive(scratch);
      mountsMet += (int) result.left().stream().filter(TreeRemover.Leftover::isMount).count();
      clear(scratch);
    }
    assertThat(mountsMet).as("mounts that the walk ran into").isGreaterThan(ROUNDS);
    assertThat(changes.get()).as("changes made during walks").isGreaterThan(ROUNDS * 5);
  }

  @Test
  void threadsThatShareALargeTreeStopAtItsMountsAndCountEachEntryOnce(Scratch scratch)
      throws Exception {
    plantCanaries(scratch);
    for (int i = 0; i < 6000; i++) {
      scratch.write("tree/chain/%d/%d".formatted(i / 100, i), "junk");
    }
    scratch.sh(
        "cd tree/chain; mkdir 0/bind 59/bind bind; for d in 0/ 59/ ./; do mount --bind ../../volume ${d}bind; done");
    var helper = new AtomicReference<Thread>();

    var result =
        SharedRemoval.remove(
            scratch.open(""),
            TREE,
            Scope.EVERYTHING,
            entries -> true,
            task -> {
              helper.set(new Thread(task));
              helper.get().start();
            });

    assertThat(helper.get()).isNotNull();
    assertThat(result.left()).hasSize(3).allMatch(TreeRemover.Leftover::isMount);
    assertThat(result.entries()).isEqualTo(6000 + 58);
    assertCanariesLive(scratch);
  }

  @Test
  void pruningRemovesOnlyWhatCannotHoldData(Scratch scratch) throws Exception {
    scratch.sh(
        "mkdir -p tree/empty/below tree/full; touch tree/full/marker mount-point; echo data >file");
    try (Directory root = scratch.open("")) {
      for (String name : List.of("tree", "mount-point", "file")) {
        var left =
            TreeRemover.remove(root, HostPath.of(name), Scope.EMPTY_ONLY, entries -> true).left();
        assertThat(left).hasSize(name.equals("mount-point") ? 0 : 1);
      }
    }
    assertThat(scratch.sh("find tree file | sort; ls | grep -c mount-point || true").lines())
        .containsExactly("file", "tree", "tree/full", "tree/full/marker", "0");
  }

  private record Meddler(
      Scratch scratch, List<Path> directories, Random random, AtomicInteger changes) {
    boolean meddle() {
      Path victim = directories.get(random.nextInt(directories.size()));
      File aside = scratch.path("aside/" + random.nextLong()).toFile();
      try {
        boolean changed =
            switch (random.nextInt(12)) {
              case 0 -> bind("volume", victim);
              case 1 -> bind("volume/canary", victim.resolve("file"));
              case 2 ->
                  victim.toFile().renameTo(aside)
                      && Files.isSymbolicLink(
                          Files.createSymbolicLink(victim, scratch.path("volume")));
              case 3 -> victim.toFile().renameTo(aside) && aside.renameTo(victim.toFile());
              default -> false;
            };
        changes.addAndGet(changed ? 1 : 0);
      } catch (IOException alreadyRemoved) {
        // The walk was faster.
      }
      return true;
    }

    private boolean bind(String source, Path target) {
      return Files.exists(target, LinkOption.NOFOLLOW_LINKS)
          && Mounts.CALLS.mount(
                  scratch.path(source).toString(), target.toString(), "", Mounts.BIND, "")
              == 0;
    }
  }

  private static List<Path> growTree(Scratch scratch) throws IOException {
    Files.createDirectories(scratch.path("aside"));
    var directories = new ArrayList<Path>();
    for (int i = 0; i < 27; i++) {
      String leaf = "tree/%d/%d/%d".formatted(i / 9, i / 3 % 3, i % 3);
      scratch.write(leaf + "/file", "junk");
      directories.add(scratch.path(leaf));
      if (i % 3 == 0) {
        directories.add(scratch.path(leaf).getParent());
      }
    }
    return directories;
  }

  private static void clear(Scratch scratch) throws IOException {
    MountTable table = MountTable.read();
    List<Mount> mounts = table.unmountOrder(table.at(scratch.hostPath("")).orElseThrow());
    mounts
        .subList(0, mounts.size() - 1)
        .forEach(mount -> Mounts.CALLS.umount2(mount.point().toString(), Mounts.DETACH));
    try (Directory root = scratch.open("")) {
      assertThat(TreeRemover.remove(root, TREE).left()).isEmpty();
      assertThat(TreeRemover.remove(root, HostPath.of("aside")).left()).isEmpty();
    }
  }

  private static TreeRemover.Result remove(
      Scratch scratch, Boundary boundary, TreeRemover.Monitor monitor) throws IOException {
    try (Directory root = Directory.at(scratch.hostPath(""), boundary)) {
      return TreeRemover.remove(root, TREE, Scope.EVERYTHING_MEASURED, monitor);
    }
  }

  private static void plantCanaries(Scratch scratch) throws IOException {
    for (String canary : CANARIES) {
      scratch.write(canary, "alive");
    }
  }

  private static void assertCanariesLive(Scratch scratch) {
    CANARIES.forEach(canary -> assertThat(scratch.path(canary)).hasContent("alive"));
  }

  private static int openDescriptors() {
    return new File("/proc/self/fd").list().length;
  }
}
