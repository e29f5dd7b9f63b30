package io.sandsweep.cli.node;

import io.sandsweep.cli.config.NodeOptions;
import io.sandsweep.linux.sys.Directory;
import io.sandsweep.linux.sys.Errno;
import io.sandsweep.linux.sys.Fd;
import io.sandsweep.linux.sys.SystemCallException;
import io.sandsweep.linux.thread.Host;
import io.sandsweep.linux.thread.Workers;
import io.sandsweep.linux.tree.SharedRemoval;
import io.sandsweep.linux.tree.TreeRemover;
import io.sandsweep.util.HostPath;
import io.sandsweep.util.Threads;
import io.sandsweep.util.console.Exit;
import io.sandsweep.util.console.Output;
import io.sandsweep.util.console.Progress;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicLong;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    description =
        "Remove files like rm -rf, but never through a mount. It removes everything else, and lists each mount that it has left.",
    footer = {
      "",
      "Examples:",
      "  sandsweep rm /var/lib/kubelet/pods/6f1c2a9e-8b1d-4c55-9d0e-3a7b5c1e2f40",
      "  sandsweep rm -o json old-chroot"
    })
public final class RmCommand implements Callable<Integer> {

  record Left(String path, String reason) {
    static Left of(TreeRemover.Leftover leftover) {
      return new Left(
          leftover.path().toString(),
          leftover.isMount() ? "a mount point" : leftover.errno().description());
    }
  }

  private record Result(int version, long removed, List<Left> left) {}

  @Parameters(
      paramLabel = "PATH",
      arity = "1..*",
      description = "The files or directories to remove. A symlink is removed, and never followed.")
  List<HostPath> paths;

  @Option(
      names = "--force",
      description =
          "Also remove a directory that a running or kept pod, or a mount elsewhere, still needs. Even then, nothing is deleted through a mount.")
  boolean force;

  @Mixin Output output;
  @Mixin NodeOptions options;

  private final AtomicLong removed = new AtomicLong();

  @Override
  public Integer call() throws IOException {
    ThisNode node = ThisNode.open(options);
    Host host = node.host();
    // Every path first, so that a wrong one changes nothing.
    var targets = new ArrayList<HostPath>();
    for (HostPath path : paths) {
      targets.add(host.call(() -> accept(path)));
    }
    Optional<String> objection =
        force ? Optional.empty() : new RemovalGuard(node, targets).objection();
    if (objection.isPresent()) {
      throw new Exit.Failure(
          Exit.USAGE, "refusing to remove " + objection.get() + ". If you are sure, add --force");
    }
    Result result;
    try (var shown = new Progress(() -> "removed " + removed.get())) {
      var limits = new Workers.Limits(options.deleteThreads, Duration.ofDays(1), 0);
      var workers = new Workers(host, "delete", limits, Threads.scheduler("supervisor"));
      result = host.call(() -> removeAll(targets, workers));
    }
    output.print(
        result,
        () ->
            result.left.forEach(
                left -> Output.line("Not removed: " + left.path + ": " + left.reason)));
    return result.left.isEmpty() ? Exit.DONE : Exit.SOMETHING_LEFT;
  }

  private Result removeAll(List<HostPath> targets, Workers workers) throws IOException {

    var left = new ArrayList<Left>();
    for (HostPath path : targets) {
      long before = removed.get();
      try (Directory parent = Directory.at(path.parent())) {
        TreeRemover.Result result =
            SharedRemoval.remove(
                parent,
                path.name(),
                TreeRemover.Scope.EVERYTHING,
                entries -> {
                  removed.lazySet(before + entries);
                  return true;
                },
                workers::offerToTheOthers);
        removed.set(before + result.entries());
        result.left().stream().map(Left::of).forEach(left::add);
      } catch (SystemCallException failure) {
        // ENOENT: it lay inside an earlier path.
        if (!failure.is(Errno.ENOENT)) {
          left.add(Left.of(new TreeRemover.Leftover(path, failure.errno())));
        }
      }
    }
    return new Result(Output.VERSION, removed.get(), left);
  }

  private static HostPath accept(HostPath path) throws IOException {
    if (path.isRoot() || Set.of(".", "..").contains(path.name().toString())) {
      throw new IOException(
          "refusing to remove " + path + (path.isRoot() ? "" : ": name the directory itself"));
    }
    try (Directory parent = Directory.at(path.parent())) {
      parent.requirePlain(path.name());
    } catch (SystemCallException failure) {
      if (failure.is(Errno.EXDEV)) {
        throw new IOException("refusing to remove " + path + ": it is a mount point", failure);
      }
      throw failure;
    }
    return Fd.realPath(path.parent()).resolve(path.name());
  }
}
