# shellcheck shell=bash
# Completion for kmd. Subcommands, options and profiles come from the command itself.

_kmd() {
    local kmd=$1 word=$2 previous=$3 subcommand=${COMP_WORDS[1]} words i
    [[ $subcommand == -* ]] && subcommand=run
    [[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD - 2]}
    COMPREPLY=()

    for ((i = 1; i < COMP_CWORD; i++)); do
        [[ ${COMP_WORDS[i]} == -- && $subcommand == run ]] || continue
        if declare -F _command_offset >/dev/null; then
            _command_offset $((i + 1))
        elif ((i + 1 == COMP_CWORD)); then
            mapfile -t COMPREPLY < <(compgen -c -- "$word")
        fi
        return
    done

    if ((COMP_CWORD == 1)); then
        words="--help --version --config $("$kmd" --help | awk '/^  [a-z]/ { print $1 }')"
    elif [[ $word == -* ]]; then
        words="--help $("$kmd" "$subcommand" --help 2>/dev/null | grep -o '^  --[a-z-]*')"
    elif [[ $previous == --kernels ]]; then
        words="run skip sample"
    elif [[ $previous == --clock ]]; then
        words="host model"
    elif [[ $previous == --arithmetic ]]; then
        words="fast exact"
    elif [[ $previous == --check && ${COMP_WORDS[COMP_CWORD - 1]} == = ]]; then
        words="all memory init race wait barrier"
    elif [[ $previous == --profile || ($subcommand == show && $previous != --gpus) ]]; then
        words=$("$kmd" list | awk 'NR > 1 { print $1 }')
    else
        return
    fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}

# Where nothing above matches, file names are offered.
complete -o default -F _kmd kmd
