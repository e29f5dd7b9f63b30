package io.sandsweep.util.console;

/** The exit codes, which every command shares. */
public final class Exit {
  /** Nothing due is left; for {@code why}, no holder. */
  public static final int DONE = 0;

  public static final int SOMETHING_LEFT = 1;

  /** Wrong usage, configuration or path. */
  public static final int USAGE = 2;

  public static final int CANNOT_KNOW = 3;

  private Exit() {}

  /** Ends a command with one line on standard error. */
  public static final class Failure extends RuntimeException {
    private final int code;

    public Failure(int code, String message) {
      super(message);
      this.code = code;
    }

    public int code() {
      return code;
    }
  }
}
