#!/bin/sh
# Fuzzes one reader with cargo-fuzz. What makes it panic or hang is kept in .fuzz/artifacts.
#
# Usage: scripts/fuzz.sh source|assembly|machine|value|vectors [SECONDS]
set -eu
cd "$(dirname "$0")/.."
reader=$1
corpus=.fuzz/corpus/$reader
mkdir -p "$corpus" .fuzz/artifacts

case $reader in
source) cp tests/ui/*.cdsl tests/idioms/*.cdsl examples/*.cdsl examples/protection/*.cdsl "$corpus" ;;
assembly) cp examples/*.s tests/released/1/*.s "$corpus" ;;
machine) cp machines/*.toml examples/*.toml "$corpus" ;;
value)
    printf '\007\001re,im\n1,2\n3e1,-4\n' >"$corpus/csv"
    printf '\007\000(1+2j)\n1-2i\n' >"$corpus/text"
    printf "\\007\\002\\223NUMPY\\001\\000\\067\\000{'descr': '<c8', 'fortran_order': False, 'shape': (1,)}12345678" >"$corpus/npy"
    printf '\013\004Pair { a: 1, b: [2, -3] }' >"$corpus/struct"
    printf '\011\004[for i in 0..4 => rotl(i, 3)]' >"$corpus/list"
    printf '\000\00400ff' >"$corpus/hex"
    ;;
vectors)
    printf '[ENCRYPT]\n[Len = 8]\n\nCOUNT = 0\nKEY = 01\nIV = 0102\nPT = 00\nCT = 01\nFAIL\n' >"$corpus/nist"
    printf 'Set 1, vector#  0:\n key = 80000000\n IV = 0000\n stream[0..3] = 0000\n 0000\n xor-digest = 00\n' >"$corpus/estream"
    ;;
esac

CDSL_READER=$reader cargo fuzz run --fuzz-dir .fuzz --sanitizer none readers "$corpus" -- \
    -max_total_time="${2:-1800}" -max_len=8192 -timeout=30 -rss_limit_mb=4096 -artifact_prefix=".fuzz/artifacts/$reader-"
