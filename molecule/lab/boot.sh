#!/bin/sh
# Becomes a node. Runs as process 1 of new mount, PID, UTS and IPC namespaces.
# Arguments: NAME, the image, the node's folder, sshd's port, then HOST_DIR:NODE_DIR pairs to share.
set -eu
name=$1 image=$2 home=$3 port=$4
shift 4
root=$home/root

# A node's own disk ends with the node, so nothing waits for it to be written.
mount -t overlay overlay -o "volatile,lowerdir=$image,upperdir=$home/upper,workdir=$home/work" "$root"
mount -t proc proc "$root/proc"
mount --rbind /sys "$root/sys"
mount -t tmpfs -o mode=755 tmpfs "$root/run"
mount -t tmpfs -o mode=755 tmpfs "$root/dev"
for device in null zero full random urandom tty; do
    touch "$root/dev/$device"
    mount --bind "/dev/$device" "$root/dev/$device"
done
mkdir "$root/dev/pts" "$root/dev/shm" "$root/run/sshd"
chmod 1777 "$root/dev/shm"
mount -t devpts -o newinstance,ptmxmode=0666 devpts "$root/dev/pts"
ln -s pts/ptmx "$root/dev/ptmx"
ln -s /proc/self/fd "$root/dev/fd"
ln -s fd/0 "$root/dev/stdin"
ln -s fd/1 "$root/dev/stdout"
ln -s fd/2 "$root/dev/stderr"
for share in "$@"; do
    if [ -d "${share%%:*}" ]; then mkdir -p "$root${share#*:}"; else touch "$root${share#*:}"; fi
    mount --bind "${share%%:*}" "$root${share#*:}"
done

# As ansible_python_interpreter, this cuts a node off from all but the lab's other nodes.
printf '#!/bin/sh\nexec nsenter --net=/run/island /usr/bin/python3 "$@"\n' >"$root/usr/local/bin/island-python"
chmod 755 "$root/usr/local/bin/island-python"

# Bazel lives for seconds here, so Java's optimising compiler would cost more than it saves.
echo 'startup --host_jvm_args=-XX:TieredStopAtLevel=1' >"$root/etc/bazel.bazelrc"

# The node reaches package indexes as this machine does: same resolver, same certificate authorities.
cp -L /etc/resolv.conf "$root/etc/resolv.conf"
mkdir -p "$root/etc/ssl/certs" "$root/usr/local/share/ca-certificates"
cp -L /etc/ssl/certs/ca-certificates.crt "$root/etc/ssl/certs/"
cp -rL /usr/local/share/ca-certificates/. "$root/usr/local/share/ca-certificates/" 2>/dev/null || true
install -m 644 "$home/../key.pub" "$root/etc/ssh/lab_keys"
printf '127.0.0.1 localhost %s\n' "$name" >"$root/etc/hosts"
hostname "$name"

mkdir "$root/.old"
cd "$root"
pivot_root . .old
umount -l /.old
rmdir /.old
exec env -i /usr/sbin/sshd -D -e -o SetEnv=QEMU_CPU=neoverse-n1 \
    -o "ListenAddress=127.0.0.1:$port" -o AuthorizedKeysFile=/etc/ssh/lab_keys
