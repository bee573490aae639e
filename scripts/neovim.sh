#!/bin/sh
# Drives `cdsl lsp` from a headless Neovim (0.11 or later), set up with the lines in docs/editors.md.
set -eu
root=$(cd "$(dirname "$0")/.." && pwd)
cargo build --quiet --locked --manifest-path "$root/Cargo.toml"

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
sed -n '/^```lua$/,/^```$/{/^```/!p;}' "$root/docs/editors.md" > "$scratch/init.lua"
mkdir "$scratch/我的 工程"
cd "$scratch/我的 工程"
PATH="${CARGO_TARGET_DIR:-$root/target}/debug:$PATH" XDG_STATE_HOME="$scratch" \
    nvim --headless -n -i NONE -u "$scratch/init.lua" -l "$root/scripts/neovim.lua"
