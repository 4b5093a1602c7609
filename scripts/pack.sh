#!/bin/sh
# Adds one platform's archive to a release folder, with the installers and checksums.txt.
# Usage: pack.sh PROGRAMS OS/ARCH RELEASE
set -eu

root=$(cd "$(dirname "$0")/.." && pwd)
programs=$(cd "$1" && pwd)
name=triggerfish_${2%/*}_${2#*/}
mkdir -p "$3"
cd "$3"

case ${RELEASE_SOURCE:-}${RELEASE_IMAGE:-} in *[\'\"]*)
	echo "pack.sh: RELEASE_SOURCE and RELEASE_IMAGE cannot hold quotes" >&2
	exit 1
	;;
esac

case $2 in
windows/*)
	rm -f "$name.zip"
	zip -qjX "$name.zip" "$programs/tfctl.exe" "$programs/triggerfishd.exe" "$root/LICENSE"
	;;
*) COPYFILE_DISABLE=1 tar -czf "$name.tar.gz" -C "$programs" tfctl triggerfishd -C "$root" LICENSE ;;
esac

# with_default SCRIPT SOURCE prints the script with its default source filled in.
with_default() {
	value=$2 awk -v q="'" '/^(default_source=|\$DefaultSource = )..$/ { $0 = substr($0, 1, length - 1) ENVIRON["value"] q } 1' "$root/$1"
}
with_default scripts/install.sh "${RELEASE_SOURCE:-}" >install.sh
with_default scripts/install.ps1 "${RELEASE_SOURCE:-}" >install.ps1
with_default deploy/docker/install.sh "${RELEASE_IMAGE:-}" >install-docker.sh
cp "$root/scripts/uninstall.sh" .
chmod 755 ./*.sh

if command -v sha256sum >/dev/null; then set -- sha256sum; else set -- shasum -a 256; fi
"$@" triggerfish_* install* uninstall.sh >checksums.txt
