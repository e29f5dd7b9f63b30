package io.sandsweep.plugin.remote;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Spec;

/** kubectl's global flags, which are passed on to it as they were given. */
final class KubectlFlags {
  private static final List<String> WITH_A_VALUE =
      List.of(
          "--as",
          "--as-group",
          "--as-uid",
          "--as-user-extra",
          "--cache-dir",
          "--certificate-authority",
          "--client-certificate",
          "--client-key",
          "--cluster",
          "--kuberc",
          "--password",
          "--profile",
          "--profile-output",
          "-s --server",
          "--tls-server-name",
          "--token",
          "--user",
          "--username",
          "-v --v",
          "--vmodule");
  private static final List<String> SWITCHES =
      List.of(
          "--disable-compression",
          "--insecure-skip-tls-verify",
          "--match-server-version",
          "--warnings-as-errors");

  /** A command that is suggested may be pasted anywhere. */
  private static final Set<String> SECRET = Set.of("--password", "--token");

  private final List<OptionSpec> options = new ArrayList<>();

  @Spec
  void declareIn(CommandSpec mixin) {
    WITH_A_VALUE.forEach(
        names ->
            options.add(
                OptionSpec.builder(names.split(" ", -1))
                    .type(String[].class)
                    .arity("1")
                    .hidden(true)
                    .build()));
    SWITCHES.forEach(
        name ->
            options.add(
                OptionSpec.builder(name).type(Boolean.class).arity("0").hidden(true).build()));
    options.forEach(mixin::addOption);
  }

  /** Each as --name=value. */
  List<String> given() {
    return words(name -> true);
  }

  List<String> withoutSecrets() {
    return words(name -> !SECRET.contains(name));
  }

  private List<String> words(Predicate<String> wanted) {
    return options.stream()
        .filter(option -> wanted.test(option.longestName()))
        .flatMap(
            option -> valuesOf(option.getValue()).map(value -> option.longestName() + "=" + value))
        .toList();
  }

  private static Stream<?> valuesOf(@Nullable Object value) {
    return value instanceof String[] several ? Stream.of(several) : Stream.ofNullable(value);
  }
}
