#!/bin/sh
# Gets the image, installs the wrapper and the compose file from it, and runs the set-up wizard.
set -eu

default_source=''

usage='Usage: install.sh SOURCE

SOURCE is an image to pull, or else a checkout or a git URL to build one from.
The wrapper goes to PREFIX/bin if PREFIX is set, else /usr/local/bin, else ~/.local/bin.'

fail() {
	printf 'install.sh: %s\n' "$*" >&2
	exit 1
}

get_image() {
	image=triggerfish:local context=$1 dockerfile=deploy/docker/Dockerfile
	case $1 in
	*\'*) fail "the source cannot hold a quote" ;;
	https://* | ssh://* | git@*) ;;
	*://*) fail "a git URL needs https or ssh. For a repository on this machine, give its folder" ;;
	. | .. | ./* | ../* | /*)
		context=$(cd "$1" && pwd) || fail "$1 is not a checkout"
		dockerfile=$context/$dockerfile
		;;
	*) image=$1 context='' ;;
	esac
	if [ -n "$context" ]; then set -- build -f "$dockerfile" -t "$image" "$context"; else set -- pull "$image"; fi
	"$engine" "$@" || fail "cannot get the image. Nothing was changed"
}

install_files() {
	bin=$HOME/.local/bin settings=${XDG_CONFIG_HOME:-$HOME/.config}/triggerfish-docker
	if [ -n "${PREFIX:-}" ]; then bin=$PREFIX/bin; elif [ -w /usr/local/bin ]; then bin=/usr/local/bin; fi
	stage=$(mktemp -d)
	trap 'rm -rf "$stage"' EXIT
	container=$("$engine" create "$image")
	"$engine" cp "$container:/usr/share/triggerfish/." "$stage" || true
	"$engine" rm -v "$container" >/dev/null
	[ -f "$stage/triggerfish" ] || fail "$image is not an image of this Triggerfish. Nothing was changed"
	mkdir -p "$bin" "$settings"
	install -m 755 "$stage/triggerfish" "$bin/triggerfish"
	install -m 644 "$stage/compose.yaml" "$settings/compose.yaml"
	touch "$settings/.env"
	{
		grep -Ev '^TRIGGERFISH_(ENGINE|IMAGE|CONTEXT)=' "$settings/.env" || true
		printf "TRIGGERFISH_%s='%s'\n" ENGINE "$engine" IMAGE "$image" CONTEXT "$context"
	} >"$stage/env"
	cat "$stage/env" >"$settings/.env"
}

main() {
	from=${1:-$default_source}
	case $from in '' | -*) fail "say where the image comes from.

$usage" ;; esac
	engine=docker
	command -v docker >/dev/null || engine=podman
	"$engine" compose version >/dev/null 2>&1 || fail "this needs Docker or Podman, with compose: install one"
	get_image "$from"
	install_files
	echo "Installed $bin/triggerfish, with its compose file in $settings."
	case :$PATH: in *:"$bin":*) ;; *) echo "Put $bin on your PATH." ;; esac
	# Piped from curl, standard input is this script, and the person is at the terminal.
	if (: </dev/tty) 2>/dev/null; then
		"$bin/triggerfish" dive </dev/tty
	else
		echo 'Run "triggerfish dive" to set up a model.'
	fi
}

main "$@"
