#!/bin/sh
# Starts this node's worker of the farm, as nobody, on the lab's network.
set -eu
bin=/shared/farm/bin
server=http://127.0.0.1:50052
install -d -o nobody /srv/worker
rm -f /srv/worker/casd.sock
cd /srv/worker

start() {
    setsid -f nsenter --net=/run/island runuser -u nobody -- "$@" </dev/null >>/var/log/worker 2>&1
}

start $bin/buildbox-casd --cas-remote=$server --cas-instance=lab --proxy-instance=lab \
    --bind=unix:/srv/worker/casd.sock /srv/worker/cas
timeout 15 sh -c 'until [ -S casd.sock ]; do sleep 0.2; done'
start $bin/buildbox-worker --bots-remote=$server --cas-remote=unix:/srv/worker/casd.sock --instance=lab \
    --buildbox-run=$bin/buildbox-run-hosttools --concurrent-jobs=2 --max-wait-time=10 --log-level=info "$(cat /proc/sys/kernel/hostname)"
sleep 1
! grep ERROR /var/log/worker
