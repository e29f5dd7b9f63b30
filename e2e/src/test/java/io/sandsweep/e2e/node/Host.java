package io.sandsweep.e2e.node;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * Private mount and pid namespaces, in which only a temporary tree is writable. Without root they
 * belong to a user namespace. Closing the host ends every process and mount in them.
 */
public final class Host implements AutoCloseable {
  private static final Pattern OCTAL_ESCAPE = Pattern.compile("\\\\([0-7]{3})");

  private final Path tree;
  private final Process keeper;
  private final long init;
  private int commands;

  private Host(Path tree, Process keeper) {
    this.tree = tree;
    this.keeper = keeper;
    ProcessHandle unshare = keeper.children().findFirst().orElseThrow();
    this.init = unshare.children().findFirst().orElseThrow().pid();
  }

  public static Host start() {
    Needs.that(System.getProperty("os.name").equals("Linux"), "Linux");
    Needs.program("unshare");
    Needs.program("nsenter");
    return Io.get(
        () -> {
          Path tree = Files.createTempDirectory("sandsweep-").toRealPath();
          Files.createDirectory(tree.resolve(".output"));
          var command = new ArrayList<>(List.of("sh", "-c", script(), "host.sh", tree.toString()));
          if (!Needs.isRoot()) {
            command.addAll(List.of("--user", "--map-root-user"));
          }
          Process keeper = new ProcessBuilder(command).redirectErrorStream(true).start();
          String answer = keeper.inputReader(UTF_8).readLine();
          if (!"ready".equals(answer)) {
            keeper.getOutputStream().close();
            keeper.waitFor(Wait.PATIENCE.toSeconds(), TimeUnit.SECONDS);
            Needs.that(false, "root or user namespaces, to mount in private (" + answer + ")");
          }
          return new Host(tree, keeper);
        });
  }

  /** The temporary tree: one shared mount, as the root filesystem is under systemd. */
  public NodePath tree() {
    return path(tree.toString());
  }

  public NodePath path(String absolute) {
    return new NodePath(this, Path.of(absolute));
  }

  /** Runs a command that must succeed, and returns what it printed. */
  public String exec(Object... command) {
    Result result = start(Map.of(), command).await();
    if (result.exitCode() != 0) {
      throw new IllegalStateException(result.toString());
    }
    return result.out();
  }

  /** Runs a shell script, whose arguments are $1, $2 and so on. */
  public String sh(String script, Object... arguments) {
    var command = new ArrayList<Object>(List.of("sh", "-ec", script, "sh"));
    command.addAll(Arrays.asList(arguments));
    return exec(command.toArray());
  }

  /** Starts a command with PATH, JAVA_HOME and the given variables, and none of the caller's. */
  public synchronized Command start(Map<String, String> variables, Object... command) {
    List<String> words = Arrays.stream(command).map(String::valueOf).toList();
    ProcessBuilder builder = enter(words);
    builder.environment().putAll(variables);
    return new Command(words, builder, tree.resolve(".output/" + commands++));
  }

  /** The mount points in the tree, in the table's order, once for each layer of a stack. */
  public List<String> mountPoints() {
    return mountTable().stream()
        .map(row -> unescape(row.split(" ", 6)[4]))
        .filter(point -> Path.of(point).startsWith(tree))
        .toList();
  }

  public List<String> mountTable() {
    return Io.get(() -> Files.readAllLines(Path.of("/proc/" + init + "/mountinfo"), ISO_8859_1));
  }

  @Override
  public void close() {
    Io.run(
        () -> {
          keeper.getOutputStream().close();
          // The keeper also removes the tree, which takes minutes for a soak's on a busy disk.
          if (!keeper.waitFor(10, TimeUnit.MINUTES)) {
            throw new IllegalStateException("the namespaces of pid " + init + " did not end");
          }
          String complaints = keeper.inputReader(UTF_8).lines().collect(Collectors.joining("\n"));
          if (!complaints.isEmpty() || Files.exists(tree)) {
            throw new IllegalStateException("cannot clean up after " + tree + ": " + complaints);
          }
        });
  }

  ProcessBuilder enter(List<String> command) {
    var words = new ArrayList<>(List.of("nsenter", "--target", "" + init, "--mount", "--pid"));
    if (!Needs.isRoot()) {
      words.addAll(List.of("--user", "--preserve-credentials"));
    }
    words.add("--");
    words.addAll(command);
    var builder = new ProcessBuilder(words);
    Map<String, String> variables = builder.environment();
    variables.keySet().retainAll(List.of("PATH"));

    variables.put("JAVA_HOME", System.getProperty("java.home"));
    variables.put("HOME", tree.toString());
    variables.put("TMPDIR", tree.toString());
    variables.put("LC_ALL", "C.UTF-8");
    return builder;
  }

  /** Where this JVM, which stays outside, finds a path as the namespace sees it. */
  Path view(Path path) {
    return Path.of("/proc/" + init + "/root" + path);
  }

  /** Notes a shell command to run outside the namespaces, once they have ended. */
  void undoWith(String command) {
    Io.run(() -> Files.writeString(tree.resolve(".undo"), command + "\n", CREATE, APPEND));
  }

  static String quote(Object word) {
    return "'" + word.toString().replace("'", "'\\''") + "'";
  }

  private static String unescape(String field) {
    String bytes =
        OCTAL_ESCAPE
            .matcher(field)
            .replaceAll(
                octal ->
                    Matcher.quoteReplacement(
                        Character.toString(Integer.parseInt(octal.group(1), 8))));
    return new String(bytes.getBytes(ISO_8859_1), UTF_8);
  }

  private static String script() {
    return Io.get(
        () -> {
          try (var in = Host.class.getResourceAsStream("host.sh")) {
            return new String(in.readAllBytes(), UTF_8);
          }
        });
  }
}
