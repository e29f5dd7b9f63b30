package io.sandsweep.e2e.node;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** A command that was started on the node. Its output goes to files, so it never blocks on it. */
public final class Command {
  private final List<String> words;
  private final Path out;
  private final Path err;
  private final Process nsenter;

  public Command(List<String> words, ProcessBuilder builder, Path output) {
    this.words = words;
    this.out = Path.of(output + ".out");
    this.err = Path.of(output + ".err");
    builder.redirectInput(Path.of("/dev/null").toFile());
    this.nsenter = Io.get(builder.redirectOutput(out.toFile()).redirectError(err.toFile())::start);
  }

  public Result await() {
    return await(Wait.PATIENCE.multipliedBy(2));
  }

  public Result await(Duration limit) {
    if (!Io.get(() -> nsenter.waitFor(limit.toMillis(), TimeUnit.MILLISECONDS))) {
      throw new AssertionError(words + " still runs after " + limit + ":\n" + err());
    }
    return new Result(words, nsenter.exitValue(), read(out), err());
  }

  public boolean isAlive() {
    return nsenter.isAlive();
  }

  /** Standard error so far. */
  public String err() {
    return read(err);
  }

  /** The file that holds standard output, for output that is not text. */
  public Path outFile() {
    return out;
  }

  /** The command's own process, under the pid that this JVM knows it by. */
  public ProcessHandle process() {
    Wait.await().until(() -> !isAlive() || nsenter.children().findAny().isPresent());
    return nsenter.children().findFirst().orElseThrow(() -> new AssertionError(await()));
  }

  /** The command's pid on the node. */
  public int pid() {
    Path status = Path.of("/proc/" + process().pid() + "/status");
    return Io.get(() -> Files.readAllLines(status)).stream()
        .filter(line -> line.startsWith("NSpid:"))
        .map(line -> Integer.parseInt(line.substring(line.lastIndexOf('\t') + 1)))
        .findFirst()
        .orElseThrow();
  }

  private static String read(Path file) {
    return new String(Io.get(() -> Files.readAllBytes(file)), UTF_8);
  }
}
