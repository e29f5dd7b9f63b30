package io.sandsweep;

import io.sandsweep.util.HostPath;
import io.sandsweep.util.Text;
import java.io.IOException;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * For the classes named {@code *Fuzz}, each public method of which is a target of {@code make
 * fuzz}. A target passes if its parser answers or refuses as declared, and the answer is sound.
 */
public final class Fuzzing {
  private static MethodHandle target;

  private Fuzzing() {}

  /** Arguments: a class and a method. Jazzer itself allows only one target to a class. */
  public static void fuzzerInitialize(String[] arguments) throws ReflectiveOperationException {
    target =
        MethodHandles.publicLookup()
            .unreflect(Class.forName(arguments[0]).getMethod(arguments[1], byte[].class));
  }

  public static void fuzzerTestOneInput(byte[] input) throws Throwable {
    target.invokeExact(input);
  }

  /** Not AssertJ, whose branches the fuzzer would explore too. */
  public static void check(boolean holds, String property) {
    if (!holds) {
      throw new AssertionError(property);
    }
  }

  public static void checkInert(String... texts) {
    for (String text : texts) {
      check(Text.inert(text).equals(text), "it is inert");
    }
  }

  /** Writes a file below the working directory, for a parser that reads its own. */
  public static HostPath file(String relative, byte[] content) throws IOException {
    Path file = Path.of("files", relative).toAbsolutePath();
    Files.createDirectories(file.getParent());
    return HostPath.of(Files.write(file, content).toString());
  }
}
