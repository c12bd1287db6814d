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

install_torch() {  # The build that the plugin would choose. Without this step, it is that of pip's own index.
    local build=${MANSARD_TORCH:-$(python -I "$root/plugin/setup/package_sources.py")}
    [[ $build == index || $build == auto ]] && return
    echo "Installing PyTorch's $build build into $venv" >&2
    python -m pip install --quiet --constraint "$root/resources/engine/pins.txt" --retries 1 --no-deps \
        --index-url "https://download.pytorch.org/whl/$build" torch torchvision ||
        echo "PyTorch's own index is out of reach or has no $build build. Using the default build." >&2
}

[[ -x $venv/bin/pip ]] || python3 -m venv "$venv"
compgen -G "$venv/lib/*/site-packages/$(sed -n 's/^torch==/torch-/p' "$root/resources/engine/pins.txt")[+.]*" >/dev/null ||
    install_torch
install_once engine --editable "$root"
