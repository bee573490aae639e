// A rotating checksum, scheduled by hand at two cycles a byte:
//     for each byte: sum = rotl(sum, 1) + byte
//
//     cdsl sim examples/checksum.s data=010203 --trace

.format 1
.machine crypto4

.kernel checksum
.param data: &[u8] at 0x0
.result u32 at 0x8

    // A slice is an address and a length.
    { A: LOAD32 A.drf.0 = [0x0]
      B: LOAD32 B.drf.0 = [0x4]
      C: MOV C.drf.0 = 0 }
    // From here A.drf.0 is the next byte's address, B.drf.0 the end, and C.drf.0 the sum.
    { B: ADD32 B.drf.0 = A.drf.0, B.drf.0
      branch done if B.drf.0 eq 0 }
next_byte:
    // A bundle reads before it writes, so the load sees the old address.
    { A: ADD32 A.drf.0 = A.drf.0, 1
      C: ROTL32 C.drf.0 = C.drf.0, 1
      D: LOAD8 D.drf.0 = [A.drf.0] }
    { C: ADD32 C.drf.0 = C.drf.0, D.drf.0
      branch next_byte if A.drf.0 ltu B.drf.0 }
done:
    { A: STORE32 [0x8] = C.drf.0 | halt }
