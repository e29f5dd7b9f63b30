package io.sandsweep.e2e.deploy;

import io.sandsweep.e2e.node.TestNode;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** The source tree that these tests were built from. */
public final class Checkout {
  public static final Path ROOT = TestNode.repository();

  private Checkout() {}

  public static Path file(String relative) {
    return ROOT.resolve(relative);
  }

  public static String read(String relative) {
    try {
      return Files.readString(file(relative));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
