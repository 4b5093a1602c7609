#!/bin/sh
# Finds the installed tfctl and runs its uninstall, which asks before it deletes data.
# Usage: uninstall.sh [--delete-data | --keep-data]
set -eu

main() {
	if [ -n "${PREFIX:-}" ]; then
		tfctl=$PREFIX/bin/tfctl
	else
		tfctl=$(PATH=$HOME/.local/bin:/usr/local/bin:$PATH && command -v tfctl) || true
	fi
	if [ ! -x "$tfctl" ]; then
		echo "uninstall.sh: found no tfctl, and changed nothing. If it is in FOLDER/bin, set PREFIX=FOLDER" >&2
		exit 1
	fi
	# Piped from curl, standard input is this script, and the person is at the terminal.
	if (: </dev/tty) 2>/dev/null; then
		exec "$tfctl" uninstall "$@" </dev/tty
	fi
	exec "$tfctl" uninstall "$@"
}

main "$@"
