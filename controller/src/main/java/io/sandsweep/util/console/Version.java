package io.sandsweep.util.console;

import static java.util.Objects.requireNonNullElse;

import picocli.CommandLine;

/** The release, from the jar's manifest. */
public final class Version implements CommandLine.IVersionProvider {
  public static final String NUMBER =
      requireNonNullElse(Version.class.getPackage().getImplementationVersion(), "unpackaged");

  @Override
  public String[] getVersion() {
    return new String[] {"sandsweep " + NUMBER};
  }
}
