package io.sandsweep.util.console;

import java.io.PrintWriter;
import java.io.StringWriter;

/** What some code has printed, in the test's own JVM. */
public record Printed(String out, String err) {
  public static Printed by(Runnable code) {
    PrintWriter realOut = Output.out();
    PrintWriter realErr = Output.err();
    var out = new StringWriter();
    var err = new StringWriter();
    Output.redirect(new PrintWriter(out), new PrintWriter(err));
    try {
      code.run();
    } finally {
      Output.redirect(realOut, realErr);
    }
    return new Printed(out.toString(), err.toString());
  }
}
