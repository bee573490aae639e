#!/bin/sh
# Runs the standard library on published known-answer files, on the interpreter and on each algorithm's
# machine. It fails if a record fails or is skipped, or if a file is missing.
#
# Usage: scripts/vectors.sh DIR [FOLDER...]
#
# docs/library.md lists the folders of DIR; naming some runs only those. CDSL is the compiler to use (by
# default a release build of this checkout), and TARGETS replaces the interpreter and the machine.
set -eu

if [ $# -eq 0 ] || [ ! -d "$1" ]; then
    echo "usage: $0 DIR [FOLDER...], where DIR holds the known-answer files" >&2
    exit 2
fi
directory=$1
shift
if [ $# -eq 0 ]; then
    echo ecc ecdsa aes aes-gcm des sm4 chacha20 grain-v1 trivium zuc md5 sha1 sha256 sha512 sha3-256 sm3 secp128r1 x25519 |
        xargs -n 1 -P "$(getconf _NPROCESSORS_ONLN)" "$0" "$directory"
    exit
fi

scripts=$(dirname "$0")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
records=0
failures=0

cdsl() {
    if [ -n "${CDSL:-}" ]; then
        command "$CDSL" "$@"
    else
        cargo run --quiet --release --locked --manifest-path "$scripts/../Cargo.toml" -- "$@"
    fi
}

# check MODULE KERNEL FILE [ARGUMENT...]
check() {
    module=$1 kernel=$2 file=$3
    shift 3
    for target in ${TARGETS:-interp $machine}; do
        title="$module $kernel on $target, ${file##*/}"
        if cdsl vectors "$module" "$file" --entry "$kernel" --target "$target" "$@" --json >"$scratch/report" &&
            grep -Eq "\"skipped\": ?$too_wide\\b" "$scratch/report"; then
            passed=$(sed -nE 's/.*"passed": ?([0-9]+).*/\1/p' "$scratch/report")
            records=$((records + passed))
            printf 'ok     %s: %s\n' "$title" "$passed"
        else
            failures=$((failures + 1))
            printf 'FAILED %s: %s\n' "$title" "$(cat "$scratch/report")"
        fi
    done
}

# both_ways MODULE KERNEL FILE PARAMETER [ARGUMENT...], where % in KERNEL stands for the direction.
both_ways() {
    source=$1 before=${2%\%*} after=${2#*%} vectors=$3 parameter=$4
    shift 4
    case $parameter in data) separator=: ;; *) separator=" return=" ;; esac
    # shellcheck disable=SC2086 # With a result, the mapping is two arguments.
    check "$source" "${before}encrypt$after" "$vectors" $parameter=PLAINTEXT${separator}CIPHERTEXT "$@"
    # shellcheck disable=SC2086
    check "$source" "${before}decrypt$after" "$vectors" $parameter=CIPHERTEXT${separator}PLAINTEXT "$@"
}

for folder; do
    here=$directory/$folder
    machine=crypto4 too_wide=0
    case $folder in
    aes)
        for bits in 128 192 256; do
            for kind in GFSbox KeySbox VarKey VarTxt; do
                both_ways std::aes "%$bits" "$here/ECB$kind$bits.rsp" block
            done
            both_ways std::aes "ecb_%$bits" "$here/ECBMMT$bits.rsp" data
        done
        both_ways std::aes cbc_%128 "$here/CBCMMT128.rsp" data
        ;;
    aes-gcm)
        for path in "$here"/gcmEncryptExtIV128*.rsp; do
            check std::aes gcm_encrypt_short_tag128 "$path" data=PT:CT tag=Tag
            for bits in 96 128; do check std::aes gcm_encrypt128 "$path" data=PT:CT tag=Tag --section "Taglen = $bits"; done
        done
        for path in "$here"/gcmDecrypt128*.rsp; do
            check std::aes gcm_decrypt_short_tag128 "$path" data=CT:PT
            for bits in 96 128; do check std::aes gcm_decrypt128 "$path" data=CT:PT --section "Taglen = $bits"; done
        done
        ;;
    des)
        for kind in invperm permop subtab varkey vartext; do
            both_ways std::des % "$here/TECB$kind.rsp" block key=KEYs
        done
        for keys in 1 2 3; do
            both_ways std::des triple_ecb_% "$here/TECBMMT$keys.rsp" data key=KEY1,KEY2,KEY3
        done
        ;;
    sm4)
        check std::sm4 ecb_encrypt "$here/sm4.vec" data=In:Out
        check std::sm4 ecb_decrypt "$here/sm4.vec" data=Out:In
        ;;
    chacha20)
        check std::chacha20 encrypt "$here/rfc8439.rsp" data=PLAINTEXT:CIPHERTEXT
        ;;
    grain-v1)
        check std::grain keystream "$here/grain-v1-verified.test-vectors" out=stream
        check std::grain keystream "$here/grain-v1-short.rsp" out=KEYSTREAM --section LSB_FIRST
        ;;
    trivium)
        check std::trivium keystream "$here/trivium-80.80.test-vectors" out=stream
        ;;
    zuc)
        check std::zuc keystream "$here/zuc128.rsp" out=Z1,Z2
        ;;
    md5 | sha1 | sha256 | sha512 | sha3-256)
        for path in "$here"/*; do check "std::${folder%-256}" hash "$path" return=MD; done
        ;;
    sm3)
        check std::sm3 hash "$here/sm3.vec" msg=In return=Out
        ;;
    ecc)
        machine=ecc4
        exchanges=$here/KAS_ECC_CDH_PrimitiveTest.txt
        for pair in p256:P-256 k163:K-163 b163:B-163; do
            curve=std::${pair%:*} section=${pair#*:}
            check "$curve" public_key "$here/KeyPair.rsp" --section "$section" return=Qx,Qy
            check "$curve" public_key "$exchanges" --section "$section" d=dIUT return=QIUTx,QIUTy
            check "$curve" diffie_hellman "$exchanges" --section "$section" d=dIUT x=QCAVSx y=QCAVSy return=ZIUT
        done
        ;;
    ecdsa)
        # Four invalid points of each curve have a coordinate that no argument can hold.
        machine=ecc4 too_wide=4
        for pair in p256:P-256 k163:K-163 b163:B-163; do
            check "std::${pair%:*}" is_valid "$here/PKV.rsp" --section "${pair#*:}" x=Qx y=Qy
        done
        ;;
    secp128r1)
        machine=ecc4
        check std::secp128r1 public_key "$here/KeyPair.rsp" return=Qx,Qy
        ;;
    x25519)
        machine=ecc4
        check std::x25519 multiply "$here/rfc7748.txt" scalar=INPUT_SCALAR u=INPUT_U return=OUTPUT_U
        ;;
    *)
        echo "$0: no algorithm has the folder '$folder'" >&2
        exit 2
        ;;
    esac
done

echo "$*: $records records passed, and $failures runs failed"
[ "$failures" -eq 0 ]
