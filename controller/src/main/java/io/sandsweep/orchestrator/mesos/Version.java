package io.sandsweep.orchestrator.mesos;

import java.util.Comparator;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A release of Mesos or of Marathon. */
record Version(int major, int minor, int patch) {
  private static final Pattern FORM =
      Pattern.compile("(\\d{1,6})\\.(\\d{1,6})\\.(\\d{1,6})(?:[-+.].*)?");
  private static final Comparator<Version> ORDER =
      Comparator.comparingInt(Version::major)
          .thenComparingInt(Version::minor)
          .thenComparingInt(Version::patch);

  static Optional<Version> parse(String text) {
    Matcher parts = FORM.matcher(text);
    return parts.matches()
        ? Optional.of(
            new Version(
                Integer.parseInt(parts.group(1)),
                Integer.parseInt(parts.group(2)),
                Integer.parseInt(parts.group(3))))
        : Optional.empty();
  }

  boolean isBefore(int otherMajor, int otherMinor, int otherPatch) {
    return ORDER.compare(this, new Version(otherMajor, otherMinor, otherPatch)) < 0;
  }

  @Override
  public String toString() {
    return major + "." + minor + "." + patch;
  }
}
