package io.sandsweep.reference;

import static io.sandsweep.reference.Markdown.anchor;
import static io.sandsweep.reference.Markdown.code;
import static io.sandsweep.reference.Markdown.codeBlock;
import static io.sandsweep.reference.Markdown.codeList;
import static io.sandsweep.reference.Markdown.paragraph;
import static io.sandsweep.reference.Markdown.table;
import static java.util.stream.Collectors.joining;

import io.sandsweep.cli.NodeCommands;
import io.sandsweep.cli.config.NodeOptions;
import io.sandsweep.plugin.Plugin;
import io.sandsweep.plugin.remote.ClusterOptions;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import picocli.CommandLine;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;

/** The commands and their options, from the models that also print {@code --help}. */
final class CommandBlocks {
  /** The options that many commands share are listed once. */
  private static final Map<Class<?>, String> SHARED =
      Map.of(
          NodeOptions.class, "[the options of the node](commands.md#options)",
          ClusterOptions.class, "[the options of the plugin](kubectl.md#options)");

  private CommandBlocks() {}

  static Map<String, String> ofTheNode() {
    Map<String, String> blocks = commands(NodeCommands.all());
    CommandSpec shared = CommandSpec.forAnnotatedObject(new NodeOptions());
    blocks.put("options", arguments(without(shared.mixins().values().stream(), shared)));
    shared
        .mixins()
        .forEach((name, mixin) -> blocks.put("options for " + name, arguments(mixin.args())));
    return blocks;
  }

  static Map<String, String> ofThePlugin() {
    Map<String, String> blocks = commands(Plugin.commandLine(""));
    CommandSpec shared = CommandSpec.forAnnotatedObject(new ClusterOptions());
    blocks.put("options", arguments(shared.args()));
    blocks.put(
        "flags of kubectl",
        paragraph(
            codeList(
                shared.options().stream().filter(ArgSpec::hidden).map(OptionSpec::longestName))));
    return blocks;
  }

  private static Map<String, String> commands(CommandLine top) {
    var blocks = new HashMap<String, String>();
    blocks.put(
        "commands",
        table(
            List.of("Command", "What it does"),
            top.getSubcommands().values().stream().map(CommandBlocks::indexRow)));
    below(top).forEach(it -> blocks.put(it.getCommandSpec().qualifiedName(), command(it)));
    return blocks;
  }

  private static Stream<CommandLine> below(CommandLine parent) {
    return parent.getSubcommands().values().stream()
        .flatMap(child -> Stream.concat(Stream.of(child), below(child)));
  }

  private static List<String> indexRow(CommandLine command) {
    String name = command.getCommandName();
    String description = prose(command.getCommandSpec().usageMessage().description());
    return List.of(
        "[%s](#%s)".formatted(code(name), anchor(name)), description.split("(?<=\\.) ", 2)[0]);
  }

  private static String command(CommandLine command) {
    CommandSpec spec = command.getCommandSpec();
    List<CommandSpec> shared =
        spec.mixins().values().stream()
            .filter(mixin -> SHARED.containsKey(mixin.userObject().getClass()))
            .toList();
    List<ArgSpec> own = without(shared.stream(), spec);
    List<String> footer = List.of(spec.usageMessage().footer());
    return Stream.of(
            codeBlock(Stream.of(command.getHelp().synopsis(0).strip())),
            paragraph(prose(spec.usageMessage().description())),
            own.isEmpty() ? "" : arguments(own),
            shared.stream()
                .map(mixin -> "It takes " + SHARED.get(mixin.userObject().getClass()) + ".")
                .collect(joining(" ")),
            footer.stream().filter(line -> line.startsWith("Exit codes")).collect(joining(" ")),
            codeBlock(footer.stream().filter(line -> line.startsWith(" ")).map(String::strip)))
        .filter(part -> !part.isEmpty())
        .collect(joining("\n\n"));
  }

  /** The arguments of {@code spec}, except those of these mixins, --help and --version. */
  private static List<ArgSpec> without(Stream<CommandSpec> mixins, CommandSpec spec) {
    List<ArgSpec> mixedIn = mixins.flatMap(mixin -> mixin.args().stream()).toList();
    return Stream.<ArgSpec>concat(
            spec.positionalParameters().stream(),
            spec.options().stream().filter(it -> !it.usageHelp() && !it.versionHelp()))
        .filter(argument -> !mixedIn.contains(argument))
        .toList();
  }

  private static String arguments(List<ArgSpec> arguments) {
    return table(
        List.of("Argument", "Meaning"),
        arguments.stream()
            .filter(argument -> !argument.hidden())
            .map(
                argument ->
                    List.of(
                        code(spelling(argument)),
                        prose(argument.description())
                            + (argument.isOption() && argument.required() ? " Required." : ""))));
  }

  private static String spelling(ArgSpec argument) {
    if (!(argument instanceof OptionSpec option)) {
      return argument.paramLabel();
    }
    return String.join(", ", option.names())
        + (option.arity().max() == 0 ? "" : " " + option.paramLabel());
  }

  /** Help is plain text. Its options and variables read better as code. */
  private static String prose(String[] lines) {
    return String.join(" ", lines).replaceAll("--[a-z][a-z=-]+|\\$[A-Z_]+", "`$0`");
  }
}
