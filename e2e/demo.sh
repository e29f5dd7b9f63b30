#!/bin/sh
# Runs the demo from what `make demo` has built.
set -eu

e2e=$(dirname "$(readlink -f "$0")")
cd /
exec "${JAVA_HOME:+$JAVA_HOME/bin/}java" -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -XX:-UsePerfData \
  -Djava.io.tmpdir="${TMPDIR:-/tmp}" -Dsandsweep.repository="$e2e/.." \
  -cp "$e2e/target/test-classes:$e2e/target/lib/*" io.sandsweep.e2e.Demo
