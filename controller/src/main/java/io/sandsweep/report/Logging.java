package io.sandsweep.report;

import ch.qos.logback.classic.ClassicConstants;
import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.LoggerContext;
import ch.qos.logback.classic.spi.Configurator;
import ch.qos.logback.core.spi.ContextAwareBase;
import ch.qos.logback.core.status.NopStatusListener;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.time.Duration;
import org.slf4j.LoggerFactory;

/** Sends the log to standard error. Standard output is for results alone. */
public final class Logging {
  public enum Format {
    TEXT,
    JSON
  }

  private static final Duration FLUSH_LIMIT = Duration.ofMillis(500);
  private static final LineAppender STDERR =
      new LineAppender(new FileOutputStream(FileDescriptor.err));

  private Logging() {}

  /**
   * From here on no caller waits for standard error. Call it from a thread that has joined no other
   * mount namespace, since the writer inherits it.
   */
  public static void start(Format format, boolean verbose) {
    var context = (LoggerContext) LoggerFactory.getILoggerFactory();
    context.getLogger("io.sandsweep").setLevel(verbose ? Level.INFO : Level.WARN);
    STDERR.use(format);
    STDERR.detach();
  }

  /** Waits for what has been logged to be written, but not for a pipe that nobody reads. */
  public static void flush() {
    STDERR.flush(FLUSH_LIMIT);
  }

  /** Logback finds this as a service. It then reads no XML unless it is given a file by name. */
  public static final class Bootstrap extends ContextAwareBase implements Configurator {
    @Override
    public ExecutionStatus configure(LoggerContext context) {
      if (System.getProperty(ClassicConstants.CONFIG_FILE_PROPERTY) != null) {
        return ExecutionStatus.INVOKE_NEXT_IF_ANY;
      }
      // Without a listener, Logback prints its own troubles on standard output.
      context.getStatusManager().add(new NopStatusListener());
      STDERR.setContext(context);
      STDERR.start();
      Logger root = context.getLogger(Logger.ROOT_LOGGER_NAME);
      root.setLevel(Level.WARN);
      root.addAppender(STDERR);
      // It logs every reconnect. sandsweep says once that the API is lost, and why.
      context.getLogger("io.fabric8").setLevel(Level.OFF);
      return ExecutionStatus.DO_NOT_INVOKE_NEXT_IF_ANY;
    }
  }
}
