# Sourced by the other scripts. Puts .venv on PATH, and installs the project and its pinned libraries there if they changed.
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
venv=${MANSARD_VENV:-$root/.venv}
export PATH=$venv/bin:$PATH

install_once() {  # NAME PIP_ARGUMENTS...
    local stamp=$venv/installed-$1 wanted
    wanted=$(cat "$root/pyproject.toml" "$root"/resources/engine/*.txt "$root"/tests/*.txt | cksum)$root
    if [[ ! -f $stamp || $(<"$stamp") != "$wanted" ]]; then
        echo "Installing the $1 into $venv" >&2
        python -m pip install --quiet --constraint "$root/resources/engine/pins.txt" "${@:2}"
        echo "$wanted" >"$stamp"
    fi
}

[[ -x $venv/bin/pip ]] || python3 -m venv "$venv"
install_once engine --editable "$root"
