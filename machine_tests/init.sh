#!/bin/busybox sh
# The guest's first process. guest.py puts the modules, /shares and /next-init beside it.
set -e
/bin/busybox --install -s /bin
mkdir -p /dev /proc
mount -t devtmpfs dev /dev
mount -t proc proc /proc
for module in /modules/*; do insmod "$module"; done

# The host's folders are read-only, and what the guest writes stays in its memory.
mkdir /layers
mount -t tmpfs layers /layers
while read -r tag target; do
    layer=/layers/$tag
    mkdir -p "$layer/host" "$layer/written" "$layer/work" "/guest$target"
    mount -t 9p -o ro,trans=virtio,version=9p2000.L,cache=loose,msize=512000 "$tag" "$layer/host"
    mount -t overlay -o "lowerdir=$layer/host,upperdir=$layer/written,workdir=$layer/work" "$tag" "/guest$target"
done < /shares

cd /guest
mkdir -p dev proc sys tmp .agent
chmod 1777 tmp
mount -t devtmpfs dev dev
mount -t proc proc proc
mount -t sysfs sys sys
mkdir -p dev/shm
mount -t tmpfs shm dev/shm
ip link set lo up
cp /bin/busybox /agent.sh .agent/
next_init=$(cat /next-init)
chroot . /.agent/busybox sh /.agent/agent.sh &
# shellcheck disable=SC2086
exec switch_root /guest $next_init
