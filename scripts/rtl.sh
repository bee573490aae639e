#!/bin/sh
# Runs the library's tests on the cores of the built-in machines, and then generated programs on generated cores.
#
# Usage: scripts/rtl.sh [FROM..TO]
# Debian packages: verilator g++ make
set -eu
cd "$(dirname "$0")/.."
cargo build --release
cdsl=${CARGO_TARGET_DIR:-target}/release/cdsl

for file in stdlib/*.cdsl; do
    grep -q '^test ' "$file" || continue
    case $file in
    # Its round trip takes hundreds of millions of cycles.
    */rsa.cdsl) continue ;;
    */dsp.cdsl | */fft.cdsl | */filters.cdsl | */math.cdsl | */q15.cdsl | */windows.cdsl) machines='dsp4 c6000' ;;
    *) machines='crypto4 ecc4 rv32' ;;
    esac
    for machine in $machines; do "$cdsl" test "$file" --target "$machine" --rtl --cases 3; done
done
CDSL_SEEDS=${1:-0..40} cargo test --release --lib cores_agree -- --ignored --nocapture
