#!/bin/sh
# Keeps a cluster's namespaces alive until standard input closes, then removes its tree and its
# cgroup. The pipe closes however the tests' JVM ends, so even SIGKILL leaves nothing behind.
#
# usage: namespaces.sh TREE CGROUP FIRST_ID
tree=$1 cgroup=$2 first_id=$3
trap '' HUP INT TERM PIPE

retry() { # COMMAND...
  for _ in $(seq 300); do
    "$@" 2>/dev/null && return
    sleep 0.1
  done
  "$@"
}

# Pid 1 of the node. It can write to no file of the machine's but the shared temporary directories.
# The shell waits for cat instead of becoming it, so that it reaps orphans.
# shellcheck disable=SC2016
init='
  hostname node-1
  mount -t sysfs sysfs /sys
  mount -t cgroup2 cgroup2 /sys/fs/cgroup
  mount -t tmpfs tmpfs /run
  for directory in /opt /srv /tmp /var/lib /var/log; do
    mkdir -p "$1$directory"
    mount --bind "$1$directory" "$directory"
  done
  mount --make-rshared /
  echo ready
  cat >/dev/null
  true'

# It has no capability until its ids are mapped and it runs another program.
# shellcheck disable=SC2016
await_ids='
  for _ in $(seq 300); do [ "$(id -u)" != 0 ] || break; sleep 0.1; done
  exec unshare --mount --pid --net --uts --ipc --cgroup --fork --kill-child --mount-proc "$@"'

has_own_users() {
  [ "$(readlink "/proc/$node/ns/user")" != "$(readlink /proc/self/ns/user)" ]
}

cd / || exit
if mkdir -p "$cgroup/system" && chown -R "$first_id:$first_id" "$cgroup" "$tree"; then
  exec 3<&0
  (
    echo 0 >"$cgroup/cgroup.procs" &&
      exec setpriv --reuid "$first_id" --regid "$first_id" --clear-groups \
        unshare --user sh -ec "$await_ids" sh sh -ec "$init" init "$tree"
  ) <&3 &
  node=$!
  retry has_own_users
  echo "0 $first_id 65536" >"/proc/$node/gid_map"
  echo "0 $first_id 65536" >"/proc/$node/uid_map"
  wait "$node"
fi

# Every process and mount of the node is gone now. A cgroup can stay busy for a moment longer.
[ ! -d "$cgroup" ] || retry find "$cgroup" -depth -type d -delete
rm -rf "$tree"
