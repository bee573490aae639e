#!/bin/sh
# Runs the standard library on published known-answer files, on the interpreter and on each algorithm's
# machine. It fails if a record fails or is skipped, or if a file is missing. Lines that start with `left` name
# the records that are not run, and say why.
#
# Usage: scripts/vectors.sh DIR [FOLDER...]
#
# docs/library.md lists the folders of DIR; naming some runs only those. CDSL is the compiler to use (by
# default a release build of this checkout), and TARGETS replaces the interpreter and the machine; in it,
# `machine` stands for each algorithm's own. QUICK=1 runs only the last checkpoint of a Monte Carlo test.
set -eu

if [ $# -eq 0 ] || [ ! -d "$1" ]; then
    echo "usage: $0 DIR [FOLDER...], where DIR holds the known-answer files" >&2
    exit 2
fi
directory=$1
shift
if [ $# -eq 0 ]; then
    find "$directory/" -mindepth 1 -maxdepth 1 -type d -exec basename {} \; | sort |
        xargs -n 1 -P "$(getconf _NPROCESSORS_ONLN)" "$0" "$directory"
    exit
fi

scripts=$(dirname "$0")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
records=0
failures=0
signatures=$scripts/vectors/signatures.cdsl
symmetric=$scripts/vectors/symmetric.cdsl
internal=$scripts/vectors/mldsa_internal.cdsl
checkpoints=${QUICK:+--where COUNT=99}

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
    for target in ${TARGETS:-interp machine}; do
        [ "$target" = machine ] && target=$machine
        title="${module##*/} $kernel on $target, ${file##*/}"
        if cdsl vectors "$module" "$file" --entry "$kernel" --target "$target" "$@" --json >"$scratch/report" 2>"$scratch/errors" &&
            grep -Eq "\"skipped\": ?$unfit\\b" "$scratch/report"; then
            passed=$(sed -nE 's/.*"passed": ?([0-9]+).*/\1/p' "$scratch/report")
            records=$((records + passed))
            printf 'ok     %s: %s\n' "$title" "$passed"
        else
            failures=$((failures + 1))
            printf 'FAILED %s: %s\n' "$title" "$(cat "$scratch/report" "$scratch/errors" | cut -c 1-600)"
        fi
    done
}

# leave FILE RECORDS REASON
leave() {
    printf 'left   %s/%s, %s: %s\n' "$folder" "$1" "$2" "$3"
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

folders=$*
for folder in $folders; do
    here=$directory/$folder
    machine=crypto4 unfit=0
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
        check std::chacha20 encrypt "$here/chacha_tls.txt" nonce=IV counter=InitialBlock data=Plaintext:Ciphertext \
            --where 'InitialBlock!=0xfffffffe'
        leave chacha_tls.txt '4 records' 'the counter wraps, which RFC 8439 forbids and the library refuses'
        ;;
    chacha20-poly1305)
        path=$here/chacha20_poly1305_tests.txt
        check std::chacha20poly1305 encrypt "$path" aad=AD data=IN:CT tag=TAG --where Tlen=16
        check std::chacha20poly1305 decrypt "$path" aad=AD data=CT:IN --where Tlen=16
        check "$symmetric" seal "$path" data=IN:CT tag=TAG --where 'Tlen!=16'
        leave "${path##*/}" 'decrypting 15 records' 'the library refuses a truncated tag'
        ;;
    ascon)
        check std::ascon encrypt "$here"/LWC_AEAD_KAT_128_128*.txt aad=AD data=PT:CT tag=CT
        check std::ascon decrypt "$here"/LWC_AEAD_KAT_128_128*.txt aad=AD data=CT:PT tag=CT
        check std::ascon hash "$here"/LWC_HASH_KAT_128_256*.txt return=MD
        check std::ascon xof "$here"/LWC_XOF_KAT_128_512*.txt out=MD
        ;;
    grain-v1)
        check std::grain keystream "$here/grain-v1-verified.test-vectors" out=stream
        check std::grain keystream "$here/grain-v1-short.rsp" out=KEYSTREAM --section LSB_FIRST
        leave grain-v1-short.rsp MSB_FIRST "the library has eSTREAM's order of bits"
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
    sha256-monte)
        # shellcheck disable=SC2086 # It is two arguments, or none.
        check std::sha256 hash "$here/SHA256Monte.rsp" return=MD $checkpoints
        ;;
    shake)
        for bits in 128 256; do
            for path in "$here/SHAKE$bits"*.rsp; do check std::sha3 "shake$bits" "$path" out=Output; done
        done
        ;;
    hmac)
        for pair in sha1:20 sha224:28 sha256:32 sha384:48 sha512:64; do
            check std::hmac "${pair%:*}" "$here"/HMAC*.rsp return=Mac --where "L=${pair#*:}"
        done
        ;;
    hkdf)
        path=$here/evpkdf_hkdf.txt
        for hash in sha1 sha256; do
            set -- --where "digest=$hash" --where 'Result!=KDF_DERIVE_ERROR' --where 'Result!=KDF_CTRL_ERROR'
            check std::hkdf "$hash" "$path" out=Output --where 'mode!=EXTRACT_ONLY' --where 'mode!=EXPAND_ONLY' "$@"
            check "$symmetric" "extract_$hash" "$path" return=Output --where mode=EXTRACT_ONLY "$@"
            check "$symmetric" "expand_$hash" "$path" out=Output --where mode=EXPAND_ONLY "$@"
        done
        leave "${path##*/}" 'the 5 records with a Result' "they test OpenSSL's interface"
        ;;
    sm3)
        check std::sm3 hash "$here/sm3.vec" msg=In return=Out
        ;;
    ecc)
        machine=ecc4
        exchanges=$here/KAS_ECC_CDH_PrimitiveTest.txt
        for pair in p256:P-256 p384:P-384 k163:K-163 b163:B-163; do
            curve=std::${pair%:*} section=${pair#*:}
            check "$curve" public_key "$here/KeyPair.rsp" --section "$section" return=Qx,Qy
            check "$curve" public_key "$exchanges" --section "$section" d=dIUT return=QIUTx,QIUTy
            check "$curve" diffie_hellman "$exchanges" --section "$section" d=dIUT x=QCAVSx y=QCAVSy return=ZIUT
        done
        leave '*' 'the other 11 curves' 'the library has no module for them'
        ;;
    ecdsa)
        machine=ecc4
        for bits in 1 224 256 384 512; do
            set -- --section "P-256,SHA-$bits" "hash==Sha$bits"
            check "$signatures" verify_p256 "$here"/SigVer*.rsp "$@"
            check "$signatures" sign_p256 "$here"/SigGen*.txt return=R,S "$@"
        done
        check std::p256 verify "$here"/SigVer*.rsp --section P-256,SHA-256 x=Qx y=Qy
        check std::p384 verify "$here"/SigVer*.rsp --section P-384,SHA-384 x=Qx y=Qy
        check "$signatures" sign_p384 "$here"/SigGen*.txt --section P-384,SHA-384 return=R,S
        unfit=4
        for pair in p256:P-256 p384:P-384 k163:K-163 b163:B-163; do
            check "std::${pair%:*}" is_valid "$here/PKV.rsp" --section "${pair#*:}" x=Qx y=Qy
        done
        leave PKV.rsp '4 invalid points of each curve' 'no argument can hold their coordinates'
        leave PKV.rsp 'the other 11 curves' 'the library has no module for them'
        leave 'Sig*' 'P-521, K-163 and B-163' 'the library has no ECDSA on them'
        ;;
    ed25519)
        machine=ecc4 path=$(echo "$here"/ed25519_tests*.txt)
        check std::ed25519 public_key "$path" 'seed=PRIV[..32]' return=PUB
        check std::ed25519 sign "$path" 'seed=PRIV[..32]' msg=MESSAGE return=SIG
        check std::ed25519 verify "$path" public=PUB msg=MESSAGE signature=SIG
        ;;
    sm2)
        machine=ecc4 path=$here/evppkey_sm2.txt
        set -- --where Verify=SM2_key1
        check "$signatures" verify_sm2 "$path" 'x=PrivateKey[-64..-32]' 'y=PrivateKey[-32..]' digest=Input signature=Output "$@"
        leave "${path##*/}" 'Decrypt' 'the library has no SM2 encryption'
        leave "${path##*/}" 'Sign and KeyGen' "they test OpenSSL's interface"
        ;;
    rsa)
        for bits in 1 224 256 384 512; do
            set -- "hash==Sha$bits" e=e.be256 msg=Msg.be128 s=S.be256 --where "SHAAlg=SHA$bits"
            check "$signatures" verify_pkcs1 "$here"/SigVer15*.rsp "$@"
            [ "$bits" -lt 256 ] || check "$signatures" verify_pss "$here"/SigVerPSS*.rsp "$@"
        done
        ;;
    ml-kem)
        for n in 512 768 1024; do
            set -- --where "parameterSet=ML-KEM-$n"
            check std::mlkem "keygen$n" "$here"/keyGen.internalProjection*.json return=ek,dk "$@"
            for path in "$here"/encapDecap.internalProjection*.json "$here"/encapDecap.prompt*.json; do
                check std::mlkem "encaps$n" "$path" return=k,c --where function=encapsulation "$@"
                check std::mlkem "decaps$n" "$path" return=k --where function=decapsulation "$@"
            done
        done
        ;;
    ml-dsa)
        path=$(echo "$here"/ML-DSA.prompt*.json) zeros='rnd==[0; 32]'
        for n in 44 65 87; do
            set -- --where "parameterSet=ML-DSA-$n"
            check std::mldsa "keygen$n" "$here"/keyGen.internalProjection*.json return=pk,sk "$@"
            check std::mldsa "keygen$n" "$path" return=pk,sk --where mode=keyGen "$@"
            check "$internal" "verify$n" "$here"/sigVer.internal*.json is_mu==false "$@"
            check "$internal" "sign$n" "$here"/sigGen.internal*.json is_mu==false return=signature --where deterministic=false "$@"
            check "$internal" "sign$n" "$here"/sigGen.internal*.json is_mu==false return=signature --where deterministic=true "$zeros" "$@"
            set -- msg=message --where signatureInterface=external "$@"
            check std::mldsa "sign$n" "$path" return=signature --where deterministic=true "$zeros" "$@"
            check std::mldsa "verify$n" "$path" --where mode=sigVer "$@"
        done
        check std::mldsa sign65 "$path" msg=message return=signature --where deterministic=false
        set -- message=mu is_mu==true --where externalMu=true
        check "$internal" sign65 "$path" return=signature --where mode=sigGen "$zeros" "$@"
        check "$internal" verify65 "$path" --where mode=sigVer "$@"
        ;;
    acvp)
        for bits in 128 192 256; do
            set -- "$here"/AES-GCM.prompt*.json --where "keyLen=$bits"
            check std::aes "gcm_encrypt$bits" "$@" data=pt:ct tag=tag --where direction=encrypt
            check std::aes "gcm_decrypt$bits" "$@" data=ct:pt --where direction=decrypt
        done
        check std::hmac sha256 "$here"/HMAC-SHA2-256.prompt*.json return=mac
        check std::sha512 hash384 "$here/SHA2-384.prompt.json" return=md --where testType=AFT
        # shellcheck disable=SC2086
        check std::sha512 hash384 "$here/SHA2-384.prompt.json" return=md --where testType=MCT $checkpoints
        for bits in 128 256; do check std::sha3 "shake$bits" "$here/SHAKE-$bits".prompt*.json out=md; done
        machine=ecc4
        for bits in 256 384; do
            set -- "$here/ECDSA.prompt.json" --where "curve=P-$bits"
            check "std::p$bits" is_valid "$@" x=qx y=qy --where mode=keyVer
            for hash in 2-224 2-256 2-384 2-512 2-512/224 2-512/256 3-224 3-256 3-384 3-512; do
                variant=$(echo "Sha${hash#2-}" | tr /- __)
                check "$signatures" "verify_p$bits" "$@" msg=message "hash==$variant" --where "hashAlg=SHA$hash"
            done
        done
        leave ECDSA.prompt.json 'P-224 and P-521' 'the library has no module for them'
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
        [ -d "$here" ] || { echo "$0: there is no folder '$here'" >&2 && exit 2; }
        leave '*' 'all records' 'the library has no algorithm of this name'
        ;;
    esac
done

echo "$folders: $records records passed, and $failures runs failed"
[ "$failures" -eq 0 ]
