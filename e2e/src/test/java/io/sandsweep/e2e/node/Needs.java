package io.sandsweep.e2e.node;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import org.opentest4j.TestAbortedException;

/** Skips a test that this machine cannot run, with the reason. Under CI=true it fails instead. */
public final class Needs {
  private Needs() {}

  public static void that(boolean present, String what) {
    check(present, what, "true".equals(System.getenv("CI")));
  }

  public static void root(String why) {
    that(isRoot(), "root, " + why);
  }

  public static void program(String name) {
    that(
        Arrays.stream(System.getenv("PATH").split(File.pathSeparator, -1))
            .anyMatch(directory -> Files.isExecutable(Path.of(directory, name))),
        name + " on the PATH");
  }

  static void check(boolean present, String what, boolean ci) {
    if (present) {
      return;
    }
    if (ci) {
      throw new AssertionError("CI must not skip a test, and this one needs " + what);
    }
    throw new TestAbortedException("needs " + what);
  }

  static boolean isRoot() {
    return Io.get(() -> Files.getAttribute(Path.of("/proc/self"), "unix:uid")).equals(0);
  }
}
