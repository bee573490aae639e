.format 1
.machine crypto4
.fingerprint 0xed37ae53d50f91ae

.kernel cipher
.param key: [u32; 2] at 0x0
.param data: &mut [u8] at 0x8
.result struct "helper::Pair" { a: u32, b: u12 } at 0x10
.static 0x18
.spills 0

.page A.sbox.0, B.sbox.0, C.sbox.0, D.sbox.0 = sbox_4x4 [0x03, 0x0a, 0x01, 0x08, 0x0f, 0x06, 0x0d, 0x04, 0x0b, 0x02, 0x09, 0x00, 0x07, 0x0e, 0x05, 0x0c]
.page A.perm.0, B.perm.0, C.perm.0, D.perm.0 = permutation [
    7, 6, 5, 4, 3, 2, 1, 0, _, _, _, _, _, _, _, _,
    _, _, _, _, _, _, _, _, _, _, _, _, _, _, _, _,
]

cipher:
    // helper.cdsl:9: for word in words {
    // kernels.cdsl:8: pub fn cipher(secret key: [u32; 2], data: &mut [u8]) -> Pair {
    { C: LOAD32 C.drf.0 = [0x0]
      B: LOAD32 B.drf.0 = [0x4]
      A: LOAD32 A.drf.30 = [0xc] }
    // helper.cdsl:10: sum = rotl(sum, 5) + word;
    { C: ROTR32 C.drf.0 = C.drf.0, 27
      A: LOAD32 A.drf.31 = [0x8] }
    { D: ADD32 D.drf.0 = B.drf.0, C.drf.0 }
    // kernels.cdsl:9: let mut state = sbox(BOX, fold(key));
    // kernels.cdsl:10: for i in 0..data.len() {
    { C: SBOX4X4 C.drf.31 = D.drf.0 page 0
      branch L9 if 0 geu A.drf.30 }
    { B: MOV B.drf.31 = 0 }
L5:
    // kernels.cdsl:11: state = rotr(state, 3) ^ reverse_bits(data[i]) as u32;
    // kernels.cdsl:10: for i in 0..data.len() {
    { A: LOAD8 A.drf.0 = [A.drf.31 + B.drf.31 * 1]
      B: ROTR32 B.drf.0 = C.drf.31, 3
      D: ADD32 D.drf.0 = B.drf.31, 1 }
    { C: PERM C.drf.0 = A.drf.0, A.drf.0 page 0 }
    // kernels.cdsl:12: data[i] ^= state as u8;
    { B: LOGIC3 B.drf.1 = B.drf.0, A.drf.0, C.drf.0 table 0x96
      C: XOR32 C.drf.31 = C.drf.0, B.drf.0 }
    { A: STORE8 [A.drf.31 + B.drf.31 * 1] = B.drf.1
      B: MOV B.drf.31 = D.drf.0
      branch L5 if D.drf.0 ltu A.drf.30 }
L9:
    // kernels.cdsl:14: Pair { a: state, b: data.len() as u12 }
    { B: AND32 B.drf.0 = 0xfff, A.drf.30
      A: STORE32 [0x10] = C.drf.31 }
    { A: STORE16 [0x14] = B.drf.0
      halt }
