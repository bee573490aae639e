#!/bin/sh
# Measures protection on the eight workloads of docs/protection.md, and prints a line of JSON for each.
# usage: scripts/protection.sh run|inject [OPTION…]      CDSL is the binary, and ONLY a pattern for the names.
set -eu
cd "$(dirname "$0")/.."
command=$1
shift
while read -r name kernel; do
    if echo "$name" | grep -Eq "${ONLY:-.}"; then
        printf '%s ' "$name"
        # shellcheck disable=SC2086 # The kernel is several words.
        "${CDSL:-target/release/cdsl}" "$command" $kernel --json "$@"
    fi
done <<END
quicksort benches/programs/qsort.cdsl xs=random:256
crc benches/programs/crc32.cdsl data=random:256
degrees examples/protection/degrees.cdsl radians=random:256
fft examples/protection/fft64.cdsl samples=random:64
convolution examples/protection/convolution.cdsl image=random:16 mask=random:3
matmul benches/programs/matmul.cdsl a=random:16 b=random:16
aes benches/programs/aes128.cdsl --entry encrypt key=random:16 block=random:16
sha1 benches/programs/sha1.cdsl --entry compress state=random:5 block=random:16
END
