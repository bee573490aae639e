#!/bin/sh
# Runs the C output under several compilers, optimisation levels, sanitizers and processors, with warnings as errors,
# and has valgrind look for branches and addresses that depend on secrets.
#
# Usage: scripts/c.sh [full]        CDSL is the compiler to use, by default the debug build of this checkout.
#
# Debian packages: gcc clang lld libclang-rt-dev valgrind qemu-user gcc-aarch64-linux-gnu libc6-dev-arm64-cross make cmake,
# and for `full` also gcc-s390x-linux-gnu libc6-dev-s390x-cross.
set -eu
cd "$(dirname "$0")/.."

case "$*" in
'' | full) mode=${1:-quick} ;;
*) echo "usage: $0 [full]" >&2 && exit 2 ;;
esac
export CDSL="${CDSL:-target/debug/cdsl}"
programs=benches/programs

# Each job is a line: a toolchain, its options parted by commas, and the words for cdsl.
each() {
    for toolchain in $1; do
        for words in "$@"; do
            [ "$words" = "$1" ] || echo "${toolchain%%,*} ${toolchain#*,} $words"
        done
    done
}

secrets() {
    each "$1" 'run std::aes --entry encrypt128 key=random:16 block=random:16' \
        'run std::chacha20 --entry encrypt key=random:32 nonce=random:12 counter=1 data=random:600' \
        'run std::p256 --entry public_key d=0x1234567890abcdef'
}

operations() {
    file='run tests/secrets.cdsl --entry'
    each "$1" "$file words a=5 b=7 n=3" "$file signed a=5 b=-7 n=3" "$file products a=5 b=7" "$file tables x=5" \
        "$file fields a=5 b=7" "$file floats x=1.5 y=-2.5 n=9" \
        "$file wholes a=Pair{number:1,bytes:[1,2,3]} b=Pair{number:1,bytes:[1,2,4]} c=true xs=random:80 ys=random:80"
}

rounding() {
    unsafe=-funsafe-math-optimizations,-ffp-contract=fast
    each "haswell-gcc,-O3 haswell-clang,-O3,$unsafe aarch64,-O3,-march=armv8.3-a aarch64-clang,-O2,$unsafe" \
        'test tests/rounding.cdsl' "$@"
}

quick() {
    each aarch64,-O1 'test tests/paths.cdsl' 'test std::fft'
    rounding
    each 'gcc,-O3 clang,-O0,-fsanitize=address,undefined' "test $programs/semantics.cdsl"
    each 'clang,-O3 gcc,-O0,-fsanitize=address,undefined' 'test tests/protect.cdsl'
    each 'aarch64,-O3' "test $programs/semantics_float.cdsl" 'test std::chacha20 --protect all' 'test std::x25519'
    secrets valgrind-gcc,-O2
    secrets valgrind-clang,-O3,-DCDSL_PORTABLE
    operations valgrind-clang,-O3
    each valgrind-gcc,-O2,-DCDSL_FORCE_FAST 'run std::x25519 --entry public_key scalar=random:32'
}

full() {
    rounding 'test tests/rounding.cdsl --protect all'
    sanitized=-O1,-fsanitize=address,undefined
    for file in "$programs"/*.cdsl stdlib/*.cdsl tests/edges.cdsl tests/members.cdsl tests/floats.cdsl tests/paths.cdsl tests/protect.cdsl; do
        each "gcc,-O0 gcc,-O3 clang,-O0 clang,-O3 gcc,$sanitized clang,$sanitized aarch64,-O2 s390x,-O1" "test $file"
        each 'gcc,-O2,-DCDSL_PORTABLE aarch64-clang,-O2' "test $file"
        each gcc,-Os "test $file --small"
    done
    for file in "$programs"/*.cdsl; do
        each 'gcc,-O2 clang,-O2 aarch64,-O2' "test $file --protect all"
        each gcc,-O1 "test $file --protect all --lanes 3" "test $file --protect all --protect-scheme eddi"
    done
    for toolchain in valgrind-gcc,-O0 valgrind-gcc,-O2 valgrind-gcc,-O3 valgrind-clang,-O0 valgrind-clang,-O3 \
        valgrind-gcc,-O2,-DCDSL_PORTABLE valgrind-clang,-O3,-DCDSL_PORTABLE \
        valgrind-gcc,-O2,-DCDSL_FORCE_FAST valgrind-clang,-O3,-DCDSL_FORCE_FAST; do
        secrets $toolchain
        operations $toolchain
        each $toolchain 'run std::aes --entry gcm_decrypt128 key=random:16 iv=random:12 aad= data=random:20 tag=random:16' \
            'run std::x25519 --entry public_key scalar=random:32' 'run std::k163 --entry public_key d=77'
    done
}

# shellcheck disable=SC2016 # The shell that xargs starts expands it.
job='
    toolchain=$1 options=$(echo "$2" | sed "s/,-/ -/g") && shift 2
    CC=$toolchain CDSL_RUNNER=
    case $toolchain in
    aarch64 | s390x) CC="$toolchain-linux-gnu-gcc -static" CDSL_RUNNER=qemu-$toolchain ;;
    aarch64-clang) CC="clang --target=aarch64-linux-gnu -fuse-ld=lld -static" CDSL_RUNNER=qemu-aarch64 ;;
    haswell-*) CC="${toolchain#*-} -march=haswell" CDSL_RUNNER="qemu-x86_64 -cpu max" ;;
    valgrind-*) CC="${toolchain#*-} -DCDSL_CHECK_SECRETS" CDSL_RUNNER="valgrind -q --error-exitcode=1" ;;
    esac
    export CC CDSL_RUNNER CFLAGS="-std=gnu11 -pedantic -Wall -Wextra -Werror -fno-sanitize-recover=all $options"
    printed=$("$CDSL" "$@" --target native 2>&1) && echo "ok     $toolchain $options: $*" && exit
    printf "FAILED %s\n%s\n" "$toolchain $options: $*" "$printed" && exit 1'
$mode | xargs -L 1 -P "$(nproc)" sh -c "$job" job

# Unless valgrind objects to a branch on a secret, its silence above means nothing. This compiler puts one into each mask.
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cat >"$scratch/cc" <<'END'
#!/bin/sh
for word; do case $word in *.c) sed -i 's/return Hide[0-9]*(0u - .*/if (bit) { __asm__(""); return -1; } return 0;/' "$word" ;; esac; done
exec gcc -DCDSL_CHECK_SECRETS "$@"
END
chmod +x "$scratch/cc"
CC=$scratch/cc CDSL_RUNNER='valgrind -q --error-exitcode=1' "$CDSL" run tests/secrets.cdsl --entry tables x=5 --target native 2>&1 |
    grep -q 'depends on uninitialised'
echo 'ok     valgrind finds a leak that is put in'

compiler=$(realpath "$CDSL")
mkdir "$scratch/make" && cp examples/from_c/* "$scratch/make"
make -s -C "$scratch/make" CDSL="$compiler" >/dev/null
cmake -S examples/from_c -B "$scratch/cmake" -DCDSL="$compiler" >/dev/null && cmake --build "$scratch/cmake" >/dev/null
for tool in make cmake; do
    "$scratch/$tool/digest" abc | grep -q '^ba7816bf8f01cfea'
    echo "ok     examples/from_c with $tool"
done

if [ "$mode" = full ]; then
    cargo test -q --lib --manifest-path examples/from_rust/Cargo.toml --target-dir target
else
    # Cargo would build the compiler once more, so this takes its steps with the script that `cargo test` has built.
    host=$(rustc --print host-tuple)
    OUT_DIR=$scratch TARGET=$host HOST=$host OPT_LEVEL=2 DEBUG=false "$(dirname "$CDSL")/examples/build_script" >/dev/null
    rustc --edition 2024 --test examples/from_rust/src/lib.rs -L "$scratch" -l static=adler -o "$scratch/from_rust"
    "$scratch/from_rust" | grep -q 'ok. 1 passed'
fi
echo 'ok     examples/from_rust'
