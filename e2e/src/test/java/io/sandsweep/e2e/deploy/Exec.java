package io.sandsweep.e2e.deploy;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** A program that has run to its end. */
public record Exec(List<String> command, int exitCode, String out, String err) {
  private static final Duration LIMIT = Duration.ofMinutes(15);

  /** Runs in the checkout's root. */
  public static Exec run(Object... command) {
    return run(command(command));
  }

  static ProcessBuilder command(Object... words) {
    return new ProcessBuilder(Arrays.stream(words).map(String::valueOf).toList())
        .directory(Checkout.ROOT.toFile());
  }

  static Exec run(ProcessBuilder builder) {
    try {
      Path out = Files.createTempFile("exec", ".out");
      Path err = Files.createTempFile("exec", ".err");
      try {
        if (builder.redirectInput().file() == null) {
          builder.redirectInput(new File("/dev/null"));
        }
        Process process = builder.redirectOutput(out.toFile()).redirectError(err.toFile()).start();
        if (!process.waitFor(LIMIT.toSeconds(), TimeUnit.SECONDS)) {
          process.descendants().forEach(ProcessHandle::destroyForcibly);
          process.destroyForcibly();
          throw new AssertionError(builder.command() + " did not end: " + Files.readString(err));
        }
        return new Exec(
            builder.command(), process.exitValue(), Files.readString(out), Files.readString(err));
      } finally {
        Files.delete(out);
        Files.delete(err);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new AssertionError(e);
    }
  }

  Exec exits(int expected) {
    assertThat(exitCode).as("exit code of %s%n%s%s", command, out, err).isEqualTo(expected);
    return this;
  }

  public Exec succeeds() {
    return exits(0);
  }
}
