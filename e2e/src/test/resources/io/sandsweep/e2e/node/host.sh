#!/bin/sh
# Keeps one test's namespaces alive until standard input closes, then removes what the test made.
# The pipe closes however the test's JVM ends, so even SIGKILL leaves nothing behind.
#
# usage: host.sh TREE UNSHARE_OPTION...
tree=$1
shift
trap '' HUP INT TERM PIPE

# Pid 1 of the test. Only the tree stays writable, so a fault in the product cannot reach the
# machine. The shell waits for cat instead of becoming it, so that it reaps orphans.
# shellcheck disable=SC2016
unshare "$@" --mount --propagation private --pid --fork --kill-child --mount-proc sh -ec '
  points=$(cut -d" " -f5 /proc/self/mountinfo)
  mount --bind "$1" "$1"
  mount --make-shared "$1"
  mount -o remount,bind,ro /
  for point in $points; do
    case $point in /proc | /proc/*) continue ;; esac
    mount -o remount,bind,ro "$point" 2>/dev/null || true
  done
  cd /
  echo ready
  cat >/dev/null
  true' init "$tree"

# Every process and mount of the test is gone now. Cgroups outlive both, so each was noted here.
if [ -f "$tree/.undo" ]; then
  sh "$tree/.undo"
fi
rm -rf "$tree"
