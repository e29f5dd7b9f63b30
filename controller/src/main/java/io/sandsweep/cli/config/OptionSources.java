package io.sandsweep.cli.config;

import io.sandsweep.util.console.Exit;
import io.sandsweep.util.console.OptionValues;
import java.io.IOException;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.ParameterException;

/** Gives each {@link NodeOptions} that no flag has set its variable's value, or else the file's. */
public final class OptionSources {
  private static final String CONFIG = "--config";

  private final CommandLine command;
  private final CommandSpec options;
  private @Nullable CommandLine scratch;

  private OptionSources(CommandLine command, CommandSpec options) {
    this.command = command;
    this.options = options;
  }

  public static void apply(CommandLine command, Map<String, String> environment)
      throws IOException {
    for (CommandSpec mixin : command.getCommandSpec().mixins().values()) {
      if (mixin.userObject() instanceof NodeOptions node) {
        var sources = new OptionSources(command, mixin);
        sources.setFromVariable(mixin.findOption(CONFIG), environment);
        if (node.config != null) {
          ConfigFile.read(node.config).forEach(sources::setFromFile);
        }
        mixin.options().forEach(option -> sources.setFromVariable(option, environment));
      }
    }
  }

  /** Other SANDSWEEP_* variables are not errors: Kubernetes makes some for every Service. */
  private void setFromVariable(OptionSpec option, Map<String, String> environment) {
    String variable =
        "SANDSWEEP_" + option.longestName().substring(2).replace('-', '_').toUpperCase(Locale.ROOT);
    String value = environment.get(variable);
    if (value == null) {
      return;
    }
    if (value.isEmpty()) {
      throw OptionValues.empty(variable);
    }
    set(option, value, variable);
  }

  private void setFromFile(ConfigFile.Setting setting) {
    String name = "--" + setting.key();
    OptionSpec option = options.optionsMap().get(name);
    if (option == null || name.equals(CONFIG)) {
      String hint =
          options.optionsMap().keySet().stream()
              .map(known -> known.substring(2))
              .filter(
                  known ->
                      letters(known).equals(letters(setting.key())) && !known.equals(setting.key()))
              .map(known -> "; did you mean '" + known + "'?")
              .findFirst()
              .orElse("");
      throw new Exit.Failure(
          Exit.USAGE, setting.where() + ": unknown key '" + setting.key() + "'" + hint);
    }
    if (setting.isList() && !option.isMultiValue()) {
      throw new Exit.Failure(
          Exit.USAGE, setting.where() + ": '" + setting.key() + "' takes one value, not a list");
    }
    if (!setting.value().isEmpty()) {
      set(option, setting.value(), setting.where());
    } else if (!setting.isList()) {
      throw OptionValues.empty(setting.where() + ": '" + setting.key() + "'");
    }
  }

  private static String letters(String key) {
    return key.replaceAll("[-_ ]", "").toLowerCase(Locale.ROOT);
  }

  /**
   * Parses it as the flag would be, also where a flag overrides it: a bad value is always an error.
   */
  private void set(OptionSpec option, String value, String source) {
    if (scratch == null) {
      scratch = Converters.register(new CommandLine(new NodeOptions()));
    }
    String name = option.longestName();
    try {
      Object parsed = scratch.parseArgs(name + "=" + value).matchedOption(name).getValue();
      if (!command.getParseResult().hasMatchedOption(name)) {
        option.setValue(parsed);
      }
    } catch (ParameterException malformed) {
      throw new Exit.Failure(Exit.USAGE, source + ": " + malformed.getMessage());
    }
  }
}
