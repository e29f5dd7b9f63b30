package io.sandsweep.e2e.node;

import java.io.IOException;
import java.io.UncheckedIOException;

/** Spares the tests checked exceptions: any of them simply fails the test. */
final class Io {
  interface Call<T> {
    T call() throws IOException, InterruptedException;
  }

  interface Action {
    void run() throws IOException, InterruptedException;
  }

  private Io() {}

  static <T> T get(Call<T> call) {
    try {
      return call.call();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IllegalStateException(e);
    }
  }

  static void run(Action action) {
    get(
        () -> {
          action.run();
          return null;
        });
  }
}
