package io.sandsweep.cli;

/** The exit codes, which every command shares. */
final class Exit {
  /** Nothing due is left; for {@code why}, no holder. */
  static final int DONE = 0;

  static final int SOMETHING_LEFT = 1;

  /** Wrong usage, configuration or path. */
  static final int USAGE = 2;

  static final int CANNOT_KNOW = 3;

  private Exit() {}

  /** Ends a command with one line on standard error. */
  static final class Failure extends RuntimeException {
    private final int code;

    Failure(int code, String message) {
      super(message);
      this.code = code;
    }

    int code() {
      return code;
    }
  }
}
