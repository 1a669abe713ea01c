# What `./run` installs. Each step is quick when there is nothing to do, and starts afresh after an interruption.
# shellcheck shell=bash

home=${EFFECT_GRPO_HOME:-${XDG_CACHE_HOME:-$HOME/.cache}/effect-grpo}
pnpm_version=12.30.1

fail() {
  printf 'error: %s\n' "$1"
  printf '%s\n' "$2"
  exit 1
}

# conda_install FOLDER PACKAGE...: false when there is no conda program.
conda_install() {
  local prefix=$home/$1 program
  shift
  for program in micromamba mamba conda; do
    command -v "$program" >/dev/null || continue
    echo "Installing $* from conda-forge into $prefix"
    rm -rf "$prefix"
    "$program" create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge "$@" </dev/null ||
      fail "$program could not install $*." "Check the network, and run this again."
    touch "$prefix/.ready"
    return 0
  done
  return 1
}

need_node() {
  local version
  version=$(node --version 2>/dev/null) || version=v0
  version=${version#v}
  if ((${version%%.*} < 24)); then
    [[ -e $home/node/.ready ]] || conda_install node nodejs=24 ||
      fail "Node 24 or later is needed." "Install it, or put micromamba, mamba or conda on the PATH and run this again."
    PATH=$home/node/bin:$PATH
  fi
  export PATH=$root/node_modules/.bin:$PATH
  # A checkout runs from its sources, and this spares each start a third of its time.
  export NODE_COMPILE_CACHE=${NODE_COMPILE_CACHE:-$root/node_modules/.cache/node}
}

need_dependencies() {
  local stamp=$root/node_modules/.installed wanted
  wanted=$(cat "$root/pnpm-lock.yaml" "$root/pnpm-workspace.yaml" | cksum)
  [[ $(cat "$stamp" 2>/dev/null) != "$wanted" ]] || return 0
  echo "Installing the dependencies"
  # A checkout runs from its sources, so the root's build is left out. Dawn's script clears macOS's quarantine.
  (
    cd "$root"
    export CI=true
    npx --yes "pnpm@$pnpm_version" install --frozen-lockfile --ignore-scripts --reporter=silent &&
      npx --yes "pnpm@$pnpm_version" rebuild webgpu --reporter=silent
  ) </dev/null || fail "pnpm could not install the dependencies." "Check the network, and run this again."
  echo "$wanted" >"$stamp"
}

# The library looks for a real GPU first, so an installed software driver never hides one.
need_device() {
  [[ -z ${VK_DRIVER_FILES:-}${VK_ICD_FILENAMES:-} && ! -e $home/driver/.ready ]] || return 0
  node "$root/scripts/device.ts" >/dev/null 2>&1 && return 0
  echo "WebGPU found no device, so the kernels will run on the CPU with a software Vulkan driver."
  node "$root/scripts/installDriver.ts"
}

# python_install FOLDER REQUIREMENTS WHAT: a virtual environment with the pinned packages.
python_install() {
  local venv=$home/$1 requirements=$root/test/oracle/$2 python=python3
  # pip compiles nothing here, so a module is compiled when it is first used. That must be kept, or each start repeats it.
  unset PYTHONDONTWRITEBYTECODE
  ! cmp -s "$requirements" "$venv/.ready" || return 0
  if ! python3 -c 'import ensurepip, sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
    [[ -e $home/python/.ready ]] || conda_install python python=3.12 ||
      fail "Python 3.11 or later is needed, with venv." "Install it, or put micromamba, mamba or conda on the PATH."
    python=$home/python/bin/python
  fi
  echo "Installing $3 into $venv"
  "$python" -m venv --clear "$venv"
  "$venv/bin/python" -m pip install --quiet --no-cache-dir --no-compile --requirement "$requirements" ||
    fail "pip could not install $3." "Check the network and the disk, and run this again."
  cp "$requirements" "$venv/.ready"
}

# Python is the reference for the interop tests and the benchmarks. The product never uses it.
need_python() {
  [[ -z ${ORACLE_PYTHON:-} ]] || return 0
  export ORACLE_PYTHON=$home/oracle/bin/python
  python_install oracle requirements.txt "the Python stack (about 6 GB)"
}

# Only its tasks and its checker are used, which need none of its dependencies.
need_bfcl() {
  export BFCL_HOME=$home/bfcl
  [[ ! -e $BFCL_HOME/.ready ]] || return 0
  "${ORACLE_PYTHON:-python3}" -m pip install --quiet --no-cache-dir --no-deps --upgrade --target "$BFCL_HOME" bfcl-eval==2026.3.23 ||
    fail "pip could not install bfcl-eval." "Check the network, and run this again."
  touch "$BFCL_HOME/.ready"
}

# Apart from the rest, since it pins other versions of what they share.
need_mlflow() {
  [[ -z ${MLFLOW_PYTHON:-} ]] || return 0
  export MLFLOW_PYTHON=$home/mlflow/bin/python
  python_install mlflow mlflow.txt "an MLflow server"
}

need_postgres() {
  [[ -z ${POSTGRES_BIN:-} ]] || return 0
  # PostgreSQL will not run as root, and the user that it runs as instead cannot read root's home.
  local home=$home
  ((EUID != 0)) || home=/var/cache/effect-grpo
  export POSTGRES_BIN=$home/postgres/bin
  [[ -e $home/postgres/.ready ]] || conda_install postgres postgresql ||
    fail "The cluster's tests need PostgreSQL." "Set POSTGRES_BIN to the folder of its initdb, or put micromamba, mamba or conda on the PATH."
}

need_llama() {
  [[ -z ${LLAMA_SERVER:-} ]] || return 0
  export LLAMA_SERVER=$home/llama/bin/llama-server
  [[ -e $home/llama/.ready ]] || conda_install llama 'llama.cpp=*=cpu*' ||
    fail "The test of eval --base-url needs llama.cpp." "Set LLAMA_SERVER to its llama-server, or put micromamba, mamba or conda on the PATH."
}

# conda-forge has no Chromium, so this alone needs root.
need_browser() {
  [[ -z ${CHROMIUM:-} ]] || return 0
  local name
  for name in chromium chromium-browser google-chrome; do
    CHROMIUM=$(command -v "$name") && export CHROMIUM && return 0
  done
  ((EUID == 0)) && command -v apt-get >/dev/null ||
    fail "The report's tests need Chromium." "Install it, or set CHROMIUM to the path of Chromium or Chrome."
  echo "Installing Chromium with apt-get"
  { apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq chromium; } >/dev/null </dev/null ||
    fail "apt-get could not install Chromium." "Check the network, and run this again."
  CHROMIUM=$(command -v chromium) && export CHROMIUM
}

need_peers() {
  need_python
  need_mlflow
  need_browser
  need_llama
}
