#!/usr/bin/env bash
# Runs the tests on the oldest and newest tmux, git and Python, each from conda-forge.
# Each argument is a row to run instead: 'tmux=3.2a git=2.34'
# WITH_TMUX adds a row for each tmux program that it names, with colons between them.
set -euo pipefail

supplied=()
IFS=: read -ra named <<<"${WITH_TMUX:-}"
for program in ${named[@]+"${named[@]}"}; do
  program=${program/#\~\//$HOME/}
  [[ $program == /* ]] || program=$PWD/$program
  [[ $("$program" -V 2>/dev/null) == tmux\ * ]] ||
    { echo "WITH_TMUX names $program, which is not a tmux program." >&2; exit 1; }
  supplied+=("$program")
done

cd "$(dirname "$0")/.."
command -v micromamba >/dev/null || { echo "The matrix needs micromamba on PATH." >&2; exit 1; }

rows=("$@")
((${#rows[@]})) || rows=('tmux=3.2a git=2.34 python=3.11' 'tmux=3.6a git python' 'tmux=3.3a'
  'python=3.11.0') # whose regular expressions have faults that Debian 12's share
tmux_tests=(tests/{system,cli,tui,core/{conversations,delivery,runs}}
  tests/workflows/{fork,manage,workspaces,browse,install,go_back/test_rewind.py})

failed=()
for program in ${supplied[@]+"${supplied[@]}"}; do
  only=$PWD/.tools/tmux-supplied
  mkdir -p "$only"
  ln -sf "$program" "$only/tmux"
  echo "== $("$program" -V)"
  FORKMUX_TEST_PATH=$only "${VENV:-.venv}/bin/pytest" -q -n auto --dist worksteal \
    "${tmux_tests[@]}" || failed+=("'$program'")
done
for row in "${rows[@]}"; do
  venv=${VENV:-.venv} path='' tests=()
  for package in $row; do
    prefix=$PWD/.tools/${package/=/-} program=${package%%=*} version=--version
    if [[ $(tmux -V) == "${package/=/ }" ]]; then # conda-forge has no 3.3a, but Debian 12 has
      mkdir -p "$prefix/bin"
      ln -sf "$(command -v tmux)" "$prefix/bin/"
    fi
    [[ -x $prefix/bin/$program ]] || micromamba create -qy -p "$prefix" -c conda-forge "$package" ||
      { echo "Could not get $package from conda-forge." >&2; exit 1; }
    # Only this one program, and not what conda-forge installed beside it.
    mkdir -p "$prefix/only"
    ln -sf "../bin/$program" "$prefix/only/"
    path+=$prefix/only:
    case $program in
      tmux) version=-V tests+=("${tmux_tests[@]}") ;;
      git) tests+=(tests/{core/{worktrees,project},workflows/{review,race,manage,project,ship,go_back},faults/test_sigkill.py}) ;;
      python)
        venv=$prefix/venv tests+=(tests/{model,store,workflows/install/test_demo.py})
        make -s wheels VENV="$venv" PYTHON="$prefix/bin/python" ;;
    esac
    echo "== $("$prefix/bin/$program" $version)"
  done
  FORKMUX_TEST_PATH=$path "$venv/bin/pytest" -q -n auto --dist worksteal "${tests[@]}" ||
    failed+=("'$row'")
done
((${#failed[@]} == 0)) || { echo "Failed: ${failed[*]}" >&2; exit 1; }
