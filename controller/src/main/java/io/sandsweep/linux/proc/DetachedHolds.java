package io.sandsweep.linux.proc;

import io.sandsweep.linux.sys.Fd;
import io.sandsweep.linux.sys.FileId;
import io.sandsweep.linux.sys.SystemCallException;
import io.sandsweep.model.HolderKind;
import io.sandsweep.util.HostPath;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;

/**
 * Finds what processes hold through mounts that are in no table, as after {@code umount --lazy}.
 * The path that procfs shows for such a file starts at the detached mount, and says nothing about
 * where the file is. Only its device and inode do. No mount that a table lists is touched.
 */
public final class DetachedHolds {
  /** A process with more than this can hide only its own further holds. */
  private static final int MAX_PER_PROCESS = 100;

  public record Hold(int mountId, FileId file, Holder holder) {}

  public interface Action {
    void accept(Hold hold) throws IOException;
  }

  private final Namespaces namespaces;
  private final Predicate<String> isWanted;

  private DetachedHolds(Namespaces namespaces, Predicate<String> isWanted) {
    this.namespaces = namespaces;
    this.isWanted = isWanted;
  }

  /**
   * Each working directory, root, program, open file and shared mapping, on the devices that {@code
   * isWanted}. It reads every descriptor on the node.
   *
   * @return some of the processes for which the kernel did not answer
   */
  public static List<Integer> forEach(
      Namespaces namespaces, Predicate<String> isWanted, Action action) throws IOException {
    var search = new DetachedHolds(namespaces, isWanted);
    var blocked = new ArrayList<Integer>();
    ProcessSweep.run(
        "detached holds",
        process -> search.new Look().of(process),
        new ProcessSweep.Visitor<List<Hold>>() {
          @Override
          public boolean seen(Proc process, List<Hold> holds) throws IOException {
            for (Hold hold : holds) {
              action.accept(hold);
            }
            return true;
          }

          @Override
          public boolean unseen(Proc process, boolean isBlocked) {
            if (isBlocked && blocked.size() < MAX_PER_PROCESS) {
              blocked.add(process.pid());
            }
            return true;
          }
        });
    return blocked;
  }

  /** What one process holds. */
  private final class Look {
    private final List<Hold> holds = new ArrayList<>();

    /** One file that still has a name is enough to tell where a mount is from. */
    private final Set<Integer> mountsWithAFile = new HashSet<>();

    List<Hold> of(Proc process) throws SystemCallException {
      follow(process, HolderKind.PROGRAM, "exe");
      for (Proc thread : process.withOwn(Proc.Resource.DIRECTORIES)) {
        follow(thread, HolderKind.CWD, "cwd");
        follow(thread, HolderKind.ROOT, "root");
      }
      for (Proc thread : process.withOwn(Proc.Resource.DESCRIPTORS)) {
        thread.forEachDescriptor(
            (number, target) -> {
              if (target.isAbsolute()) {
                thread
                    .mountIdOf(number)
                    .ifPresent(id -> note(thread, HolderKind.FILE, "fd/" + number, id));
              }
            });
      }
      Mapping.forEach(
          process,
          mapping -> {
            if (mapping.isShared() && isWanted.test(mapping.device())) {
              follow(process, HolderKind.MAP, mapping.link());
            }
          });
      return holds;
    }

    private void follow(Proc thread, HolderKind how, String link) throws SystemCallException {
      try (Fd handle = Fd.reference(thread.directory().resolve(link))) {
        note(thread, how, link, handle.mountId());
      } catch (SystemCallException failure) {
        // A dead filesystem may refuse even a handle. The process's other holds still count.
        Proc.rethrowIfOurs(failure);
      }
    }

    private void note(Proc thread, HolderKind how, String link, int mountId) {
      boolean isFile = how == HolderKind.FILE || how == HolderKind.MAP;
      if (namespaces.listsMount(mountId)
          || holds.size() >= MAX_PER_PROCESS
          || (isFile && mountsWithAFile.contains(mountId))) {
        return;
      }
      FileId file = FileId.of(thread.directory().resolve(link)).orElse(null);
      if (file != null && isWanted.test(file.device())) {
        HostPath target = thread.link(link).filter(HostPath::isAbsolute).orElse(HostPath.ROOT);
        Holder holder = Holder.byLink(thread, how, link, target);
        holds.add(new Hold(mountId, file, holder.at(target.relativeTo(HostPath.ROOT))));
        if (isFile && !target.isMarkedDeleted()) {
          mountsWithAFile.add(mountId);
        }
      }
    }
  }
}
