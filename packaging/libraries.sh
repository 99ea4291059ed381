# shellcheck shell=bash
# For the scripts that ship the executable with its libraries. They set $sysroot to a Debian root
# file system that has those: a folder from hack/sysroot, or nothing for this machine's own. No
# function runs the executable, so it may be for another architecture.
# shellcheck disable=SC2154
set -euo pipefail
shopt -s inherit_errexit
umask 022

# Prints the folder for the sysroot's architecture, such as /usr/lib/x86_64-linux-gnu.
library_folder() {
    local modules
    modules=$(echo "$sysroot"/usr/lib/*/gconv)
    dirname "${modules#"$sysroot"}"
}

# Prints the path of each library that FILE loads, directly or through another.
libraries_of() {
    local folder name path queue=("$1") needed
    local -A seen=()
    folder=$(library_folder)
    while [ ${#queue[@]} -gt 0 ]; do
        needed=$(LC_ALL=C readelf --dynamic "${queue[0]}" | sed -n 's/.*(NEEDED).*\[\(.*\)\]/\1/p')
        queue=("${queue[@]:1}")
        for name in $needed; do
            [ -z "${seen[$name]-}" ] || continue
            seen[$name]=yes
            path=$sysroot$folder/$name
            [ -e "$path" ] || path=$sysroot${folder#/usr}/$name
            echo "$path"
            queue+=("$path")
        done
    done
}

query_dpkg() {
    dpkg-query "--admindir=$sysroot/var/lib/dpkg" "$@"
}

# Prints the name of the package that the library at PATH comes from.
package_of() {
    query_dpkg --search "*/$(basename "$(realpath "$1")")" | grep -v '^diversion' | cut -d: -f1 |
        sort -u
}

# copy_licences FOLDER PACKAGE...: to FOLDER/doc, with the texts that they refer to.
copy_licences() {
    local folder=$1 package
    shift
    for package in "$@"; do
        install -D -m 644 "$sysroot/usr/share/doc/$package/copyright" \
            "$folder/doc/$package/copyright"
    done
    cp -r --dereference "$sysroot/usr/share/common-licenses" "$folder"
}
