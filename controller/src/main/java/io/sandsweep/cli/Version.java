package io.sandsweep.cli;

import static java.util.Objects.requireNonNullElse;

import picocli.CommandLine;

/** The release, from the jar's manifest. */
final class Version implements CommandLine.IVersionProvider {
  static final String NUMBER =
      requireNonNullElse(Version.class.getPackage().getImplementationVersion(), "unpackaged");

  @Override
  public String[] getVersion() {
    return new String[] {"sandsweep " + NUMBER};
  }
}
