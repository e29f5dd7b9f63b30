package io.sandsweep.cli.config;

import io.sandsweep.linux.sys.Directory;
import io.sandsweep.linux.sys.Fd;
import io.sandsweep.store.ControllerOptions;
import io.sandsweep.util.HostPath;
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

/**
 * Gives each {@link NodeOptions} that no flag has set its variable's value, or else the file's. If
 * none of them names an orchestrator, a command takes the controller's.
 */
public final class OptionSources {
  private static final String CONFIG = "--config";

  private final CommandLine command;
  private final CommandSpec options;
  private final NodeOptions node;
  private @Nullable CommandLine scratch;

  private OptionSources(CommandLine command, CommandSpec options, NodeOptions node) {
    this.node = node;
    this.command = command;
    this.options = options;
  }

  public static void apply(CommandLine command, Map<String, String> environment)
      throws IOException {
    for (CommandSpec mixin : command.getCommandSpec().mixins().values()) {
      if (mixin.userObject() instanceof NodeOptions node) {
        var sources = new OptionSources(command, mixin, node);
        sources.setFromVariable(mixin.findOption(CONFIG), environment);
        if (node.config != null) {
          ConfigFile.read(node.config).forEach(sources::setFromFile);
        }
        mixin.options().forEach(option -> sources.setFromVariable(option, environment));
        for (OptionSpec flag : command.getParseResult().matchedOptions()) {
          flag.originalStringValues().forEach(value -> node.given.put(flag.longestName(), value));
        }
        if (!node.given.containsKey("--orchestrator") && !command.getCommandName().equals("run")) {
          sources.setFromController();
        }
      }
    }
  }

  private void setFromController() throws IOException {
    HostPath file = node.stateDir.resolve(ControllerOptions.FILE);
    // The path of the state directory means something only in the host's namespace.
    if (node.hostNamespace != null || !Fd.exists(file)) {
      return;
    }
    try (Directory state = Directory.at(node.stateDir)) {
      for (ControllerOptions.Option saved : ControllerOptions.read(state)) {
        OptionSpec option = options.optionsMap().get(saved.name());
        if (option != null && !node.given.containsKey(saved.name())) {
          set(option, saved.value(), file.toString());
        }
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
        node.given.put(name, value);
      }
    } catch (ParameterException malformed) {
      throw new Exit.Failure(Exit.USAGE, source + ": " + malformed.getMessage());
    }
  }
}
