package io.sandsweep.e2e.node;

import io.sandsweep.e2e.api.FakeApi;
import io.sandsweep.e2e.api.Rule;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * An operator's machine: the real kubectl, the built plugin on its PATH, and a kubeconfig that
 * knows only the fake API. Commands run in its own scratch directory.
 *
 * <p>The current context, {@code operator}, may do anything. The context {@code viewer} may read,
 * and may not exec. The context {@code owner} may do anything in the namespace shop, and nothing
 * outside it.
 */
public final class Laptop implements AutoCloseable {
  private static final String KUBECONFIG =
      """
      apiVersion: v1
      kind: Config
      current-context: operator
      clusters:
        - {name: operator, cluster: {server: "%1$s/as/operator"}}
        - {name: viewer, cluster: {server: "%1$s/as/viewer"}}
        - {name: owner, cluster: {server: "%1$s/as/owner"}}
      users:
        - {name: operator, user: {token: operator}}
        - {name: viewer, user: {token: viewer}}
      contexts:
        - {name: operator, context: {cluster: operator, user: operator}}
        - {name: viewer, context: {cluster: viewer, user: viewer, namespace: shop}}
        - {name: owner, context: {cluster: owner, user: viewer, namespace: shop}}
      """;

  private static final Path KUBECTL = TestNode.repository().resolve(".tools/bin/kubectl");

  private final Host host = Host.start();
  private final Map<String, String> variables = new HashMap<>();

  public Laptop(FakeApi api) {
    api.addUser("operator", List.of(Rule.of("*", "*", "*")));
    api.addUser(
        "viewer",
        Stream.of(
                "pods",
                "nodes",
                "events",
                "namespaces",
                "persistentvolumeclaims",
                "persistentvolumes")
            .map(resource -> Rule.of("*", resource, "get", "list"))
            .toList());
    variables.put("KUBECONFIG", path("kubeconfig").write(KUBECONFIG.formatted(api.url())) + "");
    variables.put("PATH", TestNode.builtLauncher().getParent() + ":" + pathWithKubectl());
    api.addUser("owner", "shop", List.of(Rule.of("", "*", "*"), Rule.of("apps", "*", "*")));
  }

  /** The machine's own kubectl may be a wrapper that makes requests of its own. */
  static String pathWithKubectl() {
    return KUBECTL.getParent() + ":" + System.getenv("PATH");
  }

  public static boolean hasKubectl() {
    return Files.isExecutable(KUBECTL);
  }

  public Host host() {
    return host;
  }

  public NodePath path(String relative) {
    return host.tree().resolve(relative);
  }

  public Laptop variable(String name, String value) {
    variables.put(name, value);
    return this;
  }

  /** From now on, the context operator reaches the API only through this proxy. */
  public void useProxy(SocksProxy proxy) {
    NodePath file = path("kubeconfig");
    file.write(
        file.read()
            .replace("/as/operator\"", "/as/operator\", proxy-url: \"" + proxy.url() + "\""));
  }

  public Result kubectl(Object... arguments) {
    return typing("", arguments);
  }

  /** Runs kubectl with this on its standard input. */
  public Result typing(String input, Object... arguments) {

    return start(input, KUBECTL, arguments).await();
  }

  /** Runs the plugin as kubectl would. */
  public Result plugin(Object... arguments) {
    return startPlugin("", arguments).await();
  }

  /** With this on its standard input. */
  public Command startPlugin(String input, Object... arguments) {
    return start(input, "kubectl-sandsweep", arguments);
  }

  private Command start(String input, Object program, Object[] arguments) {
    Needs.that(hasKubectl(), "kubectl, which `make tools` installs");
    String script = "cd \"$HOME\"; input=$1; shift; printf %s \"$input\" | \"$@\"";
    return host.start(
        variables,
        Stream.concat(
                Stream.of("sh", "-ec", script, "sh", input, program), Arrays.stream(arguments))
            .toArray());
  }

  @Override
  public void close() {
    host.close();
  }
}
