package io.sandsweep.cli.config;

import static java.util.Objects.requireNonNullElse;

import io.sandsweep.model.Mode;
import io.sandsweep.reconcile.plan.Allowance;
import io.sandsweep.report.Logging;
import io.sandsweep.util.HostPath;
import io.sandsweep.util.console.OptionValues;
import io.sandsweep.util.console.Output;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.OptionalInt;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine;
import picocli.CommandLine.TypeConversionException;

/** How options' values are read, wherever they come from. */
public final class Converters {
  private static final Pattern ADDRESS = Pattern.compile("(?:\\[(.+)]|([^:]*)):(\\d{1,5})");

  private Converters() {}

  public static CommandLine register(CommandLine line) {
    return line.registerConverter(HostPath.class, Converters::path)
        .registerConverter(Duration.class, OptionValues::duration)
        .registerConverter(InetSocketAddress.class, Converters::address)
        .registerConverter(Allowance.Means.class, OptionValues.choice(Allowance.Means.values()))
        .registerConverter(Mode.class, OptionValues.choice(Mode.values()))
        .registerConverter(Logging.Format.class, OptionValues.choice(Logging.Format.values()))
        .registerConverter(
            Output.Format.class,
            OptionValues.choice(new Output.Format[] {Output.Format.TEXT, Output.Format.JSON}));
  }

  private static HostPath path(String text) {
    if (text.isEmpty() || text.contains("\0")) {
      throw new TypeConversionException("a path cannot be empty, or hold a NUL");
    }
    return HostPath.of(text);
  }

  private static InetSocketAddress address(String text) {
    Matcher address = ADDRESS.matcher(text);
    if (!address.matches() || Integer.parseInt(address.group(3)) > 65_535) {
      throw new TypeConversionException(
          "'" + text + "' is not an address, such as :9847 or 127.0.0.1:9847");
    }
    String host = requireNonNullElse(address.group(1), address.group(2));
    int port = Integer.parseInt(address.group(3));
    return host.isEmpty()
        ? new InetSocketAddress(port)
        : InetSocketAddress.createUnresolved(host, port);
  }

  private static int number(String text, int least, int most, String what) {
    if (!text.matches("\\d{1,6}")
        || Integer.parseInt(text) < least
        || Integer.parseInt(text) > most) {
      throw new TypeConversionException(
          "'" + text + "' is not " + what + " from " + least + " to " + most);
    }
    return Integer.parseInt(text);
  }

  /** For a path that must mean the same to every command, wherever it is started. */
  static final class AbsolutePath implements CommandLine.ITypeConverter<HostPath> {
    @Override
    public HostPath convert(String text) {
      HostPath path = path(text);
      if (!path.isAbsolute()) {
        throw new TypeConversionException(
            "'" + text + "' is relative; give a path that starts with /");
      }
      return path;
    }
  }

  static final class Percentage implements CommandLine.ITypeConverter<OptionalInt> {
    @Override
    public OptionalInt convert(String text) {
      return text.equals("off")
          ? OptionalInt.empty()
          : OptionalInt.of(number(text.replaceFirst("%$", ""), 1, 100, "a percentage"));
    }
  }

  static final class Size implements CommandLine.ITypeConverter<Long> {
    private static final Pattern SIZE = Pattern.compile("([1-9]\\d{0,5})([KMGT])iB?");

    @Override
    public Long convert(String text) {
      Matcher size = SIZE.matcher(text);
      if (!size.matches()) {
        throw new TypeConversionException("'" + text + "' is not a size, such as 500Mi or 2Gi");
      }
      return Long.parseLong(size.group(1)) << (10 * (1 + "KMGT".indexOf(size.group(2))));
    }
  }

  static final class ThreadCount implements CommandLine.ITypeConverter<Integer> {
    @Override
    public Integer convert(String text) {
      return number(text, 1, 32, "a number");
    }
  }
}
