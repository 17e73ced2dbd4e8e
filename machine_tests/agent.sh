# Runs in the guest. Takes a script as one line of base64, and answers with its status and its output.
export PATH=/usr/sbin:/usr/bin:/sbin:/bin HOME=/tmp LANG=C.UTF-8
cd /.agent || exit
until [ -e /dev/vport*p1 ]; do sleep 0.1; done
port=$(echo /dev/vport*p1)
exec 3<> "$port"
while read -r script <&3; do
    echo "$script" | base64 -d > script
    rm -f output  # a program in the background may still hold the last one
    (cd /tmp && exec /.agent/busybox sh -e /.agent/script) > output 2>&1 < /dev/null 3>&-
    echo "$? $(base64 -w 0 output)" >&3
done
