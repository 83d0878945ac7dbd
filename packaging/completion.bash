# shellcheck shell=bash
# Bash completion for contrail(1). Commands and options come from --help.

# Prints the values of COMMAND OPTION, if it has a fixed few.
_contrail_values() {
    case "$1 $2" in
    'print --format') echo text csv jsonl short ;;
    'export --format') echo perfetto folded ;;
    'convert --ctf') echo 1.8 1.9 2 ;;
    'link --port') echo posix rtems aarch64 cortex-a cortex-m powerpc riscv sparc ;;
    'link --rtems-calls') echo classic posix classic,posix ;;
    *' --time') echo boot start wall ;;
    esac
}

_contrail_offer() {
    mapfile -t COMPREPLY < <(compgen -W "$*" -- "$cur")
}

# Completes the value of the option before the cursor. Fails if that takes none.
_contrail_complete_value() {
    local command=$1 help=$2 pattern=$'\n''  ((-.), )?(--[a-z0-9-]+)=([^ ]+)'
    while [[ $help =~ $pattern ]]; do
        local short=${BASH_REMATCH[2]} long=${BASH_REMATCH[3]} kind=${BASH_REMATCH[4]}
        help=${help#*"${BASH_REMATCH[0]}"}
        [[ $prev == "$long" || $prev == "$short" ]] || continue
        case $kind in
        DIR | DIRECTORY) _filedir -d ;;
        FILE | PATH | ELF | INI | OLD | CC) _filedir ;;
        *) _contrail_offer "$(_contrail_values "$command" "$long")" ;;
        esac
        return 0
    done
    return 1
}

_contrail() {
    # shellcheck disable=SC2034 # _init_completion sets them all.
    local cur prev words cword split
    _init_completion -s -n : || return
    local program=${words[0]/#\~/$HOME} command=${words[1]} help i

    if ((cword == 1)); then
        _contrail_offer --help --version "$("$program" --help | awk '/^  [a-z]+  / { print $1 }')"
        return
    fi
    for ((i = 2; i < COMP_CWORD; i++)); do
        if [[ $command == link && ${COMP_WORDS[i]} == -- ]]; then
            _command_offset $((i + 1))
            return
        fi
    done

    help=$("$program" "$command" --help 2>/dev/null)
    if _contrail_complete_value "$command" "$help"; then
        return
    elif [[ $cur == -* ]]; then
        _contrail_offer "$(sed -En 's/^  (-., )?(--[a-z0-9-]+=?).*/\2/p' <<<"$help")"
        [[ ${COMPREPLY[0]-} != *= ]] || compopt -o nospace
    elif [[ $command != control ]]; then
        _filedir
    fi
}

complete -F _contrail contrail
