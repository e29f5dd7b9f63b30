package io.sandsweep.e2e.node;

import java.io.IOException;
import java.io.UncheckedIOException;

/** Spares the tests checked exceptions: any of them simply fails the test. */
public final class Io {
  public interface Call<T> {
    T call() throws IOException, InterruptedException;
  }

  public interface Action {
    void run() throws IOException, InterruptedException;
  }

  private Io() {}

  public static <T> T get(Call<T> call) {
    try {
      return call.call();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IllegalStateException(e);
    }
  }

  public static void run(Action action) {
    get(
        () -> {
          action.run();
          return null;
        });
  }
}
