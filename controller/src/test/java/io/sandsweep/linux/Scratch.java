package io.sandsweep.linux;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.sandsweep.linux.sys.Directory;
import io.sandsweep.util.HostPath;
import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.InvocationInterceptor;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.ParameterResolver;
import org.junit.jupiter.api.extension.ReflectiveInvocationContext;

/**
 * A tmpfs in private mount and pid namespaces, where the root is read-only. A JVM cannot move into
 * those, so {@link OwnNamespaces} runs each test that asks for one again, in a JVM that starts
 * there.
 */
public record Scratch(Path root) {

  public Path path(String relative) {
    return root.resolve(relative);
  }

  public HostPath hostPath(String relative) {
    return HostPath.of(path(relative).toString());
  }

  public Directory open(String relative) throws IOException {
    return Directory.at(HostPath.of(Files.createDirectories(path(relative)).toString()));
  }

  public void write(String relative, String content) throws IOException {
    Files.createDirectories(path(relative).getParent());
    Files.writeString(path(relative), content);
  }

  /** Runs a script in the root, and returns what it printed. */
  public String sh(String script) throws IOException, InterruptedException {
    Process shell =
        new ProcessBuilder("sh", "-ec", script)
            .directory(root.toFile())
            .redirectErrorStream(true)
            .start();
    String output = new String(shell.getInputStream().readAllBytes(), UTF_8);
    assertThat(shell.waitFor()).as("%s%n%s", script, output).isZero();
    return output.strip();
  }

  /** Arguments: the root, the class, the method, and the names of its enum arguments. */
  public static void main(String[] args) throws Throwable {
    var constructor = Class.forName(args[1]).getDeclaredConstructor();
    Method test =
        Arrays.stream(constructor.getDeclaringClass().getDeclaredMethods())
            .filter(method -> method.getName().equals(args[2]))
            .findFirst()
            .orElseThrow();
    Object[] values = new Object[test.getParameterCount()];
    for (int i = 0; i < values.length; i++) {
      Class<?> type = test.getParameterTypes()[i];
      String name = args[3 + i];
      values[i] =
          type == Scratch.class
              ? new Scratch(Path.of(args[0]))
              : Arrays.stream(type.getEnumConstants())
                  .filter(constant -> constant.toString().equals(name))
                  .findFirst()
                  .orElseThrow();
    }
    constructor.setAccessible(true);
    test.setAccessible(true);
    try {
      test.invoke(constructor.newInstance(), values);
    } catch (InvocationTargetException failure) {
      throw failure.getCause();
    }
  }

  public static final class OwnNamespaces implements InvocationInterceptor, ParameterResolver {
    private static final String SET_UP =
        "mount -t tmpfs scratch \"$0\"; mount -o remount,bind,ro /; echo entered; exec \"$@\"";

    @Override
    public boolean supportsParameter(ParameterContext parameter, ExtensionContext context) {
      return parameter.getParameter().getType() == Scratch.class;
    }

    @Override
    public Object resolveParameter(ParameterContext parameter, ExtensionContext context) {
      return null;
    }

    @Override
    public void interceptTestTemplateMethod(
        Invocation<Void> invocation,
        ReflectiveInvocationContext<Method> call,
        ExtensionContext context)
        throws Throwable {
      interceptTestMethod(invocation, call, context);
    }

    @Override
    public void interceptTestMethod(
        Invocation<Void> invocation,
        ReflectiveInvocationContext<Method> call,
        ExtensionContext context)
        throws Throwable {
      invocation.skip();
      Path root = Files.createTempDirectory("sandsweep-").toRealPath();
      Path output = root.resolve("output");
      Process child =
          new ProcessBuilder(command(root, call))
              .redirectErrorStream(true)
              .redirectOutput(output.toFile())
              .start();
      try {
        assertThat(child.waitFor(3, TimeUnit.MINUTES)).as("the test ends").isTrue();
        String printed = new String(Files.readAllBytes(output), UTF_8);
        if (!printed.startsWith("entered") && !"true".equals(System.getenv("CI"))) {
          Assumptions.abort("needs root or user namespaces, to mount in private: " + printed);
        }
        assertThat(child.exitValue()).withFailMessage("%s", printed).isZero();
      } finally {
        child.destroyForcibly().waitFor();
        Files.delete(output);
        Files.delete(root);
      }
    }

    private static List<String> command(Path root, ReflectiveInvocationContext<Method> call) {
      var words =
          new ArrayList<>(
              List.of("unshare", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc"));
      if (!System.getProperty("user.name").equals("root")) {
        words.addAll(List.of("--user", "--map-root-user"));
      }
      words.addAll(
          List.of(
              "sh", "-ec", SET_UP, root.toString(), System.getProperty("java.home") + "/bin/java"));
      words.addAll(
          List.of(
              "-XX:+UseSerialGC",
              "-XX:TieredStopAtLevel=1",
              "-XX:-UsePerfData",
              "-Djava.io.tmpdir=" + root));
      words.addAll(
          List.of(
              "-cp",
              System.getProperty("java.class.path"),
              Scratch.class.getName(),
              root.toString()));
      words.addAll(List.of(call.getTargetClass().getName(), call.getExecutable().getName()));
      call.getArguments().forEach(argument -> words.add(String.valueOf(argument)));
      return words;
    }
  }
}
