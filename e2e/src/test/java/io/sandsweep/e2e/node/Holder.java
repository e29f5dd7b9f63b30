package io.sandsweep.e2e.node;

import static io.sandsweep.e2e.node.Host.quote;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.sandsweep.model.FirstHolder;
import io.sandsweep.model.text.HolderText;
import java.io.BufferedReader;
import java.io.Writer;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** A process on the node that holds whatever it is told to: a shell, fed one line at a time. */
public final class Holder {
  private static final String NEW_SHELL = " -c 'echo ok; exec sh -e'";

  private final Host host;
  private final String command;
  private final Process nsenter;
  private final Writer orders;
  private final BufferedReader answers;
  private final int pid;

  Holder(Host host, String command) {
    this.host = host;
    this.command = command;
    this.nsenter = Io.get(host.enter(List.of("sh", "-e")).redirectErrorStream(true)::start);
    this.orders = nsenter.outputWriter(UTF_8);
    this.answers = nsenter.inputReader(UTF_8);
    this.pid = Integer.parseInt(ask("echo $$"));
    rename();
  }

  /** Its pid on the node. */
  public int pid() {
    return pid;
  }

  /** Its pid as a message gives it. The bare digits could be those of anything. */
  public String pidInWords() {
    return HolderText.pid(pid());
  }

  /** As a status or a line of the log names it, when it is the first holder. */
  public String inWords() {
    return HolderText.describe(new FirstHolder(pid(), command(), false));
  }

  public String command() {
    return command;
  }

  public boolean isAlive() {
    return nsenter.isAlive();
  }

  /** Moves into a container's cgroup of the pod, in every hierarchy. */
  public Holder in(TestPod pod) {
    pod.containerCgroups().forEach(this::inCgroup);
    return this;
  }

  public Holder inCgroup(NodePath cgroup) {
    return run("echo $$ >" + quote(cgroup.resolve("cgroup.procs")));
  }

  public Holder open(NodePath file) {
    return run("exec 3<" + quote(file));
  }

  public Holder closeFile() {
    return run("exec 3<&-");
  }

  public Holder cd(NodePath directory) {
    return run("cd " + quote(directory));
  }

  /** Becomes a copy of the shell that lies in the directory. */
  public Holder runProgramIn(NodePath directory) {
    NodePath program = directory.resolve(command);
    host.exec("cp", "/bin/sh", program);
    expectOk(
        "exec " + quote(program) + " -c 'echo ok; while read -r line; do eval \"$line\"; done'");
    return this;
  }

  /** Maps a library that lies in the directory, and keeps no descriptor for it. */
  public Holder mapFileIn(NodePath directory) {
    NodePath library = directory.resolve("libplugin.so");
    host.exec("cp", Path.of(System.getProperty("java.home"), "lib/libjsig.so"), library);
    expectOk("exec env LD_PRELOAD=" + quote(library) + " sh" + NEW_SHELL);
    return rename();
  }

  /** Changes its root but not its working directory. After this it can only exit. */
  public Holder chroot(NodePath directory) {
    Needs.program("perl");
    String script = "$0 = shift; chroot shift or die $!; $| = 1; print qq(ok\\n); <STDIN>";
    expectOk("exec perl -e %s %s %s".formatted(quote(script), quote(command), quote(directory)));
    return this;
  }

  /** Moves to a mount namespace that still receives the node's mounts and unmounts. */
  public Holder inSlaveNamespace() {
    return unshare("slave");
  }

  /** Moves to a mount namespace whose copies outlive the node's unmounts. */
  public Holder inPrivateNamespace() {
    return unshare("private");
  }

  /** Binds recursively in its own namespace, as a runtime does for a container. */
  public Holder bind(NodePath source, NodePath target) {
    return run("mount --rbind " + quote(source) + " " + quote(target));
  }

  /** Runs a line of shell in the process itself, and waits for it. */
  public Holder run(String line) {
    expectOk(line + "; echo ok");
    return this;
  }

  /** Returns once the process is gone. */
  public void exit() {
    Io.run(
        () -> {
          orders.close();
          if (!nsenter.waitFor(Wait.PATIENCE.toSeconds(), TimeUnit.SECONDS)) {
            throw new IllegalStateException(this + " does not exit");
          }
        });
  }

  @Override
  public String toString() {
    return command + " (pid " + pid + ")";
  }

  private Holder unshare(String propagation) {
    expectOk("exec unshare --mount --propagation " + propagation + " sh" + NEW_SHELL);
    return rename();
  }

  private Holder rename() {
    return run("printf %s " + quote(command) + " >/proc/$$/comm");
  }

  private void expectOk(String line) {
    String answer = ask(line);
    if (!"ok".equals(answer)) {
      throw new IllegalStateException(this + " failed at `" + line + "`: " + answer);
    }
  }

  private String ask(String line) {
    return Io.get(
        () -> {
          orders.write(line + "\n");
          orders.flush();
          Wait.await().until(() -> answers.ready() || !nsenter.isAlive());
          return answers.readLine();
        });
  }
}
