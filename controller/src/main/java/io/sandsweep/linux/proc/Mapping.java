package io.sandsweep.linux.proc;

import io.sandsweep.linux.sys.Lines;
import io.sandsweep.linux.sys.SystemCallException;
import io.sandsweep.util.HostPath;

/** A line of {@code /proc/PID/maps} that names a file. Its fields are parsed when asked for. */
record Mapping(String line) {
  interface Action {
    void accept(Mapping mapping) throws SystemCallException;
  }

  static void forEach(Proc process, Action action) throws SystemCallException {
    Lines.forEach(
        process.directory().resolve("maps"),
        line -> {
          if (line.contains(" /")) {
            action.accept(new Mapping(line));
          }
        });
  }

  /** Whether what the process writes there goes into the file. */
  boolean isShared() {
    return line.startsWith("s", line.indexOf(' ') + 4);
  }

  /** As "major:minor" in decimal, like the mount table's. */
  String device() {
    String[] numbers = line.split(" ", 5)[3].split(":", 2);
    return Integer.parseInt(numbers[0], 16) + ":" + Integer.parseInt(numbers[1], 16);
  }

  /**
   * Its link in the process's directory. maps pads addresses with zeros, and map_files does not.
   */
  String link() {
    return "map_files/" + line.substring(0, line.indexOf(' ')).replaceAll("\\b0+\\B", "");
  }

  HostPath path() {
    return HostPath.ofOctets(line.substring(line.indexOf(" /") + 1).replace("\\012", "\n"));
  }
}
