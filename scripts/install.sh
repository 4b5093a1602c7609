#!/bin/sh
# Installs tfctl and triggerfishd on Linux or macOS. All is in functions, so a
# download of this script that is cut short runs nothing.
set -eu

default_source=''

usage='Usage: install.sh SOURCE

SOURCE is one of:
  a release URL or folder   https://example.com/releases/latest, ./dist
  an archive                ./triggerfish_linux_amd64.tar.gz, with checksums.txt beside it
  a git URL                 https://example.com/triggerfish.git, git+./ (needs git, make and Go)

The programs go to PREFIX/bin if PREFIX is set, else /usr/local/bin, else ~/.local/bin.'

fail() {
	printf 'install.sh: %s\n' "$*" >&2
	exit 1
}

check_url() {
	authority=${1#*://}
	authority=${authority%%/*}
	case $1 in
	ssh://* | file://*) return ;;
	*://*) ;;
	*) return ;;
	esac
	case $authority in *@*) fail "give a URL with no user or password" ;; esac
	case $1 in *[?#]*) fail "give a URL with no query" ;; esac
	case ${1%%://*}://$authority: in
	https://* | http://localhost:* | http://127.0.0.1:* | 'http://[::1]:'*) ;;
	*) fail "the source needs https, as anyone on the way could change the programs and their checksums; http is only for localhost" ;;
	esac
}

archive_name() {
	case $(uname -s) in
	Linux) os=linux ;;
	Darwin) os=darwin ;;
	*) fail "this script is for Linux and macOS. On Windows, use install.ps1" ;;
	esac
	case $(uname -m) in
	x86_64 | amd64) arch=amd64 ;;
	aarch64 | arm64) arch=arm64 ;;
	*) fail "there is no archive for $(uname -m): install from a git URL" ;;
	esac
	echo "triggerfish_${os}_$arch.tar.gz"
}

# fetch FROM TO
fetch() {
	case $1 in
	http://*) curl -fsSLg --noproxy '*' --proto-redir =https --max-time 1800 --max-filesize 536870912 -o "$2" "$1" ;;
	https://*) curl -fsSLg --proto-redir =https --max-time 1800 --max-filesize 536870912 -o "$2" "$1" ;;
	*) cp -- "$1" "$2" ;;
	esac
}

sha256() {
	if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi | cut -d' ' -f1
}

# download FOLDER NAME
download() {
	fetch "$1/checksums.txt" "$stage/checksums.txt" ||
		fail "cannot get $1/checksums.txt. A release has it beside its archives, and a git URL ends in .git or starts with git+"
	want=$(LC_ALL=C tr -cd '\n -~' <"$stage/checksums.txt" |
		name=$2 awk '$2 == ENVIRON["name"] || $2 == "*" ENVIRON["name"] { print tolower($1); exit }')
	[ -n "$want" ] || fail "$1/checksums.txt does not list $2: take both from one release, and keep their names"
	fetch "$1/$2" "$stage/archive" || fail "cannot get $1/$2. Nothing was changed"
	[ "$(sha256 <"$stage/archive")" = "$want" ] ||
		fail "$2 is damaged: its checksum is not the one in checksums.txt. Nothing was changed; download it again"
	for program in $programs; do
		tar -xzOf "$stage/archive" "$program" >"$stage/$program" || fail "cannot unpack $program from $2. Nothing was changed"
	done
}

# build URL
build() {
	for tool in git make go; do
		command -v "$tool" >/dev/null || fail "a git source needs $tool: install it, or give an archive"
	done
	url=$1
	if [ -d "$url" ]; then url=$(cd "$url" && pwd); fi
	# Always one path, by which Go's cache knows what it has compiled before.
	checkout=${XDG_CACHE_HOME:-$HOME/.cache}/triggerfish-source
	rm -rf "$checkout"
	git clone --quiet -- "$url" "$checkout" || fail "cannot clone $url"
	echo "Building, which takes some minutes the first time ..."
	RELEASE_SOURCE=git+$url make -s -C "$checkout" build || fail "the build failed. Nothing was changed"
	cp "$checkout/bin/tfctl" "$checkout/bin/triggerfishd" "$stage"
}

verify() {
	chmod 755 "$stage/tfctl" "$stage/triggerfishd"
	if ! version=$("$stage/triggerfishd" --version) || [ "$("$stage/tfctl" version)" != "tfctl $version" ]; then
		fail "the programs do not run here, or are not of one version. Nothing was changed; take the archive for $(uname -sm)"
	fi
}

# swap installs both programs, or neither.
swap() {
	trap '' HUP INT TERM
	for program in $programs; do
		[ ! -d "$bin/$program" ] || fail "$bin/$program is a folder: move it away. Nothing was changed"
	done
	if [ -e "$bin/triggerfishd" ]; then mv -f "$bin/triggerfishd" "$stage/previous"; fi
	if ! { mv -f "$stage/triggerfishd" "$bin/" && mv -f "$stage/tfctl" "$bin/"; }; then
		rm -f "$bin/triggerfishd"
		if [ -e "$stage/previous" ]; then mv "$stage/previous" "$bin/triggerfishd"; fi
		fail "cannot replace the programs in $bin. Nothing was changed"
	fi
}

choose_folder() {
	if [ -n "${PREFIX:-}" ]; then
		bin=$PREFIX/bin
	elif [ -w /usr/local/bin ]; then
		bin=/usr/local/bin
	else
		bin=$HOME/.local/bin
		echo "/usr/local/bin needs root, so the programs go to $bin. For all users, run this with sudo."
	fi
	if ! { mkdir -p "$bin" && stage=$(mktemp -d "$bin/.triggerfish-install.XXXXXX"); }; then
		fail "cannot write to $bin: set PREFIX to a folder of yours"
	fi
}

main() {
	from=${1:-$default_source}
	case $from in -h | --help)
		echo "$usage"
		return
		;;
	esac
	case $#:$from in [01]:[!-]*) ;; *) fail "say where to install from.

$usage" ;; esac
	from=${from%/}
	check_url "${from#git+}"

	programs='triggerfishd tfctl' stage='' checkout=''
	trap 'rm -rf ${stage:+"$stage"} ${checkout:+"$checkout"}' EXIT
	trap 'exit 1' HUP INT TERM
	choose_folder
	case $from in
	git+* | git@* | ssh://* | file://* | *.git) build "${from#git+}" ;;
	*.tar.gz | *.zip) download "$(dirname "$from")" "$(basename "$from")" ;;
	*)
		name=$(archive_name)
		download "$from" "$name"
		;;
	esac
	verify
	next='Run "tfctl" to set up a model and start talking.'
	if [ -e "$bin/tfctl" ]; then next='If the daemon is running, "tfctl restart" moves it to this version.'; fi
	swap

	echo "Installed Triggerfish $version in $bin."
	if [ "$(command -v tfctl)" != "$bin/tfctl" ]; then
		echo "Put that folder first on your PATH, in your shell's profile: export PATH=\"$bin:\$PATH\""
	fi
	echo "$next"
}

main "$@"
