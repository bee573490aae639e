#!/bin/sh
# Measures the error of `std::math`, compiled to C, against the C library's functions on `double`.
#
# Usage: scripts/math.sh [STEP]     It tries every STEP-th `f32`, by default every one; a second argument is random.
#                                   CDSL is the compiler to use, by default the release build of this checkout.
set -eu
cd "$(dirname "$0")"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

"${CDSL:-../target/release/cdsl}" build math/all.cdsl --emit c -o "$scratch/all.c"
${CC:-cc} -O2 -I "$scratch" math/errors.c "$scratch/all.c" -lm -o "$scratch/errors"
"$scratch/errors" "${1:-1}"
