#!/bin/sh
# Fuzzes one reader with cargo-fuzz. What makes it panic or hang is kept in .fuzz/artifacts.
#
# Usage: scripts/fuzz.sh source|assembly|image|machine|value|vectors [SECONDS]
set -eu
cd "$(dirname "$0")/.."
reader=$1
corpus=.fuzz/corpus/$reader
mkdir -p "$corpus" .fuzz/artifacts

case $reader in
source) cp tests/ui/*.cdsl tests/idioms/*.cdsl examples/*.cdsl examples/protection/*.cdsl "$corpus" ;;
assembly) cp examples/*.s tests/released/1/*.s "$corpus" ;;
image)
    for file in examples/*.s; do
        cargo run -q -- build "$file" --emit bin -o "$corpus/${file##*/}.bin"
        truncate -s -8 "$corpus/${file##*/}.bin"
    done
    ;;
machine) cp machines/*.toml examples/*.toml "$corpus" ;;
value)
    printf '\007\001re,im\n1,2\n3e1,-4\n' >"$corpus/csv"
    printf '\007\000(1+2j)\n1-2i\n' >"$corpus/text"
    printf "\\007\\002\\223NUMPY\\001\\000\\067\\000{'descr': '<c8', 'fortran_order': False, 'shape': (1,)}12345678" >"$corpus/npy"
    printf '\007\005RIFF\054\000\000\000WAVEfmt \020\000\000\000\001\000\002\000\100\037\000\000\000\175\000\000\004\000\020\000data\010\000\000\00012345678' >"$corpus/wav"
    meta='{"global": {"core:datatype": "ci16_be", "core:version": "1.0.0"}, "captures": [{"core:sample_start": 0, "core:header_bytes": 4}], "annotations": []}'
    printf '\007\006%s\00012345678' "$meta" >"$corpus/sigmf"
    (cd "$corpus" && echo "$meta" >x.sigmf-meta && printf 12345678 >x.sigmf-data && printf '\007\007' && tar -b 1 -c x.sigmf-*) >"$corpus/archive"
    for kind in 010 011 012 013; do printf "\\007\\${kind}12345678" >"$corpus/iq$kind"; done
    printf '\013\014Pair { a: 1, b: [2, -3] }' >"$corpus/struct"
    printf '\011\014[for i in 0..4 => rotl(i, 3)]' >"$corpus/list"
    printf '\000\01400ff' >"$corpus/hex"
    ;;
vectors)
    printf '[ENCRYPT]\n[Len = 8]\n\nCOUNT = 0\nKEY = 01\nIV = 0102\nPT = 00\nCT = 01\nFAIL\n' >"$corpus/nist"
    printf 'Set 1, vector#  0:\n key = 80000000\n IV = 0000\n stream[0..3] = 0000\n 0000\n xor-digest = 00\n' >"$corpus/estream"
    printf 'KEY: 01\nIV: "ab"\nPT: 00\nCT: 61\nTAG: 00\n' >"$corpus/boringssl"
    printf 'AlgorithmType: Cipher\nName: X\nKey: 0x01\nIV: r2 00\nPT: "a" \\\n 00\nCT: 6100\nTest: Encrypt\n' >"$corpus/cryptopp"
    printf 'PublicKey = k\n-----BEGIN X-----\nAQ==\n-----END X-----\n\nCipher = k\nKey = 01\nCtrl.iv = hexiv:0000\nPT = 00\nCT = 00\nInput = "a"\nNcopy = 2\n' >"$corpus/evp"
    printf '# MCT\n[ENCRYPT]\nKEY = 01\nIV = 0102\nPLAINTEXT = 00\nPT = 00\nCT = 01\n\nSeed = 00\n\nCOUNT = 0\nMD = 00\nCT = 00\n' >"$corpus/monte"
    set='{"vsId": 1, "testGroups": [{"tgId": 1, "key": {"iv": "0102"}, "direction": "encrypt", "tests": [{"tcId": 1, %s}]}]}'
    # shellcheck disable=SC2059 # The set is a format.
    printf "$set\\000[$set]" '"key": "01", "pt": "00", "result": "valid"' '"resultsArray": [{"ct": "01"}]' >"$corpus/acvp"
    ;;
esac

CDSL_READER=$reader cargo fuzz run --fuzz-dir .fuzz --sanitizer none readers "$corpus" -- \
    -max_total_time="${2:-1800}" -max_len=8192 -timeout=30 -rss_limit_mb=4096 -artifact_prefix=".fuzz/artifacts/$reader-"
