.format 1
.machine piped
.fingerprint 0x69b737f0e2b51c7a

.kernel mix
.param key: u32 at 0x1000
.param data: &mut [i16] at 0x1008
.result u32 at 0x1010
.static 0x1118
.spills 0

.data 0x1018 [
    0x07, 0x08, 0x0f, 0x22, 0x47, 0x84, 0xdf, 0x5e, 0x07, 0xe0, 0xef, 0x3a, 0xc7, 0x9c, 0xbf, 0x36,
    0x07, 0x38, 0xcf, 0xd2, 0x47, 0x34, 0x9f, 0x8e, 0x07, 0x10, 0xaf, 0xea, 0xc7, 0x4c, 0x7f, 0x66,
    0x07, 0x68, 0x8f, 0x82, 0x47, 0xe4, 0x5f, 0xbe, 0x07, 0x40, 0x6f, 0x9a, 0xc7, 0xfc, 0x3f, 0x96,
    0x07, 0x98, 0x4f, 0x32, 0x47, 0x94, 0x1f, 0xee, 0x07, 0x70, 0x2f, 0x4a, 0xc7, 0xac, 0xff, 0xc6,
    0x07, 0xc8, 0x0f, 0xe2, 0x47, 0x44, 0xdf, 0x1e, 0x07, 0xa0, 0xef, 0xfa, 0xc7, 0x5c, 0xbf, 0xf6,
    0x07, 0xf8, 0xcf, 0x92, 0x47, 0xf4, 0x9f, 0x4e, 0x07, 0xd0, 0xaf, 0xaa, 0xc7, 0x0c, 0x7f, 0x26,
    0x07, 0x28, 0x8f, 0x42, 0x47, 0xa4, 0x5f, 0x7e, 0x07, 0x00, 0x6f, 0x5a, 0xc7, 0xbc, 0x3f, 0x56,
    0x07, 0x58, 0x4f, 0xf2, 0x47, 0x54, 0x1f, 0xae, 0x07, 0x30, 0x2f, 0x0a, 0xc7, 0x6c, 0xff, 0x86,
    0x07, 0x88, 0x0f, 0xa2, 0x47, 0x04, 0xdf, 0xde, 0x07, 0x60, 0xef, 0xba, 0xc7, 0x1c, 0xbf, 0xb6,
    0x07, 0xb8, 0xcf, 0x52, 0x47, 0xb4, 0x9f, 0x0e, 0x07, 0x90, 0xaf, 0x6a, 0xc7, 0xcc, 0x7f, 0xe6,
    0x07, 0xe8, 0x8f, 0x02, 0x47, 0x64, 0x5f, 0x3e, 0x07, 0xc0, 0x6f, 0x1a, 0xc7, 0x7c, 0x3f, 0x16,
    0x07, 0x18, 0x4f, 0xb2, 0x47, 0x14, 0x1f, 0x6e, 0x07, 0xf0, 0x2f, 0xca, 0xc7, 0x2c, 0xff, 0x46,
    0x07, 0x48, 0x0f, 0x62, 0x47, 0xc4, 0xdf, 0x9e, 0x07, 0x20, 0xef, 0x7a, 0xc7, 0xdc, 0xbf, 0x76,
    0x07, 0x78, 0xcf, 0x12, 0x47, 0x74, 0x9f, 0xce, 0x07, 0x50, 0xaf, 0x2a, 0xc7, 0x8c, 0x7f, 0xa6,
    0x07, 0xa8, 0x8f, 0xc2, 0x47, 0x24, 0x5f, 0xfe, 0x07, 0x80, 0x6f, 0xda, 0xc7, 0x3c, 0x3f, 0xd6,
    0x07, 0xd8, 0x4f, 0x72, 0x47, 0xd4, 0x1f, 0x2e, 0x07, 0xb0, 0x2f, 0x8a, 0xc7, 0xec, 0xff, 0x06,
]

mix:
    // kernel.cdsl:3: pub fn mix(key: u32, data: &mut [i16]) -> u32 {
    // kernel.cdsl:4: let mut sum = sbox(BOX, key);
    { B: LDW B.r.0 = [0x1000]
      B: MV_S B.r.1 = 0xff
      A: LDW A.r.21 = [0x100c] }
    { A: LDW A.r.23 = [0x1008] }
    { }
    { }
    { }
    { A: SHRU A.r.0 = B.r.0, 8
      B: SHRU B.r.2 = B.r.0, 16
      A: AND_L A.r.1 = B.r.1, B.r.0 }
    { A: AND_D A.r.0 = B.r.1, A.r.0
      A: AND_L A.r.2 = B.r.1, B.r.2
      B: SHRU B.r.0 = B.r.0, 24
      A: ADD_S A.r.1 = A.r.1, 0x1000 }
    { B: ADD_S B.r.1 = A.r.0, 0x1000
      A: ADD_S A.r.0 = A.r.2, 0x1000
      A: LDBU A.r.1 = [A.r.1 + 24] }
    { A: ADD_S A.r.2 = B.r.0, 0x1000
      B: LDBU B.r.0 = [B.r.1 + 24]
      A: LDBU A.r.0 = [A.r.0 + 24] }
    { B: LDBU B.r.1 = [A.r.2 + 24] }
    { }
    { branch L133 if 0 geu A.r.21 }
    { }
    { B: SHL B.r.0 = B.r.0, 8
      A: SHL A.r.0 = A.r.0, 16 }
    { B: SHL B.r.1 = B.r.1, 24
      B: XOR_L B.r.0 = B.r.0, A.r.1 }
    { B: XOR_S B.r.1 = B.r.1, A.r.0 }
    // kernel.cdsl:5: for i in 0..data.len() {
    { B: XOR_S B.r.31 = B.r.1, B.r.0 }
    // kernel.cdsl:5: for i in 0..data.len() {
    { A: MV_L A.r.22 = 0
      branch L115 if 2 gtu A.r.21 }
    { }
    { }
    { }
    { }
    { }
    // kernel.cdsl:6: sum = rotl(sum, 3) + data[i] as i32 as u32 / 7;
    // kernel.cdsl:5: for i in 0..data.len() {
    { B: MVKH B.r.0 = 0x24920000
      B: MV_L B.r.29 = 0
      A: AND_S A.r.22 = 0xfffffffe, A.r.21 }
    { B: ADD_S B.r.30 = B.r.0, 0x4925 }
    // kernel.cdsl:6: sum = rotl(sum, 3) + data[i] as i32 as u32 / 7;
    // kernel.cdsl:5: for i in 0..data.len() {
    { A: SHL A.r.0 = B.r.29, 1
      B: ADD_L B.r.29 = B.r.29, 2 }
    { A: ADD_L A.r.29 = A.r.23, A.r.0
      branch L90 if A.r.22 eq B.r.29 }
    { }
    { }
    { }
    { }
    { }
    // kernel.cdsl:6: sum = rotl(sum, 3) + data[i] as i32 as u32 / 7;
    // kernel.cdsl:5: for i in 0..data.len() {
    { B: SHL B.r.0 = B.r.29, 1
      B: ADD_L B.r.28 = B.r.29, 2
      A: LDH A.r.30 = [A.r.29] }
    { B: LDH B.r.29 = [A.r.29 + 2]
      B: ADD_L B.r.27 = A.r.23, B.r.0
      branch L76 if A.r.22 eq B.r.28 }
    { }
    { }
    { }
    { }
    { }
    // kernel.cdsl:6: sum = rotl(sum, 3) + data[i] as i32 as u32 / 7;
    // kernel.cdsl:5: for i in 0..data.len() {
    { A: MPY32H A.r.0 = A.r.30, B.r.30
      B: MPY32H B.r.0 = B.r.30, B.r.29
      A: SHL A.r.1 = B.r.28, 1
      B: ADD_L B.r.26 = B.r.28, 2
      A: LDHU A.r.27 = [A.r.29]
      B: LDH B.r.1 = [B.r.27] }
    { A: LDH A.r.2 = [B.r.27 + 2]
      A: ADD_L A.r.25 = A.r.23, A.r.1
      branch L68 if A.r.22 eq B.r.26 }
    { }
    { }
    { B: ADD_L B.r.2 = A.r.30, A.r.0
      A: ADD_L A.r.0 = B.r.29, B.r.0 }
    { B: CMPLTU B.r.28 = B.r.2, A.r.30
      A: SHRU A.r.26 = B.r.2, 3
      A: CMPLTU A.r.24 = A.r.0, B.r.29
      B: SHRU B.r.24 = A.r.0, 3
      A: MV_D A.r.30 = B.r.1 }
    { B: MV_L B.r.29 = A.r.2 }
    // kernel.cdsl:6: sum = rotl(sum, 3) + data[i] as i32 as u32 / 7;
    // kernel.cdsl:5: for i in 0..data.len() {
    { B: MPY32H B.r.0 = A.r.30, B.r.30
      A: MPY32H A.r.0 = B.r.30, B.r.29
      B: SHL B.r.1 = B.r.28, 29
      A: SHL A.r.1 = A.r.24, 29
      B: ADD_L B.r.25 = B.r.26, 2
      A: LDH A.r.2 = [A.r.25] }
    { B: LDH B.r.2 = [A.r.25 + 2]
      B: ROTL B.r.3 = B.r.31, 3
      B: XOR_L B.r.1 = B.r.1, A.r.26
      A: SHL A.r.3 = B.r.26, 1
      A: LDHU A.r.4 = [B.r.27]
      B: XOR_S B.r.31 = A.r.1, B.r.24
      branch L65 if A.r.22 eq B.r.25 }
    { B: LDHU B.r.26 = [A.r.29 + 2]
      A: ADD_L A.r.28 = A.r.23, A.r.3 }
    { A: ADD_L A.r.1 = B.r.3, B.r.1 }
    // kernel.cdsl:7: data[i] ^= sum as i16;
    { B: XOR_D B.r.1 = A.r.1, A.r.27
      B: ADD_S B.r.0 = A.r.30, B.r.0
      B: ADD_L B.r.3 = B.r.29, A.r.0
      A: ROTL A.r.31 = A.r.1, 3 }
    { A: STH [A.r.29] = B.r.1
      B: CMPLTU B.r.28 = B.r.0, A.r.30
      A: SHRU A.r.26 = B.r.0, 3
      A: CMPLTU A.r.24 = B.r.3, B.r.29
      B: SHRU B.r.24 = B.r.3, 3 }
    { A: MV_S A.r.30 = A.r.2
      B: MV_L B.r.29 = B.r.2
      A: MV_L A.r.27 = A.r.4 }
    // kernel.cdsl:5: for i in 0..data.len() {
    { A: ADD_L A.r.0 = B.r.25, 2 }
    { B: SUB_S B.r.0 = A.r.22, A.r.0 }
    { A: SHRU A.r.0 = B.r.0, 1 }
    { B: ADD_L B.r.0 = A.r.0, 1 }
    { loop B.r.0 }
L58:
    // kernel.cdsl:6: sum = rotl(sum, 3) + data[i] as i32 as u32 / 7;
    { B: ADD_L B.r.0 = B.r.31, A.r.31
      B: MPY32H B.r.1 = A.r.30, B.r.30
      A: MPY32H A.r.0 = B.r.30, B.r.29
      A: MV_S A.r.1 = B.r.29
      A: MV_L A.r.2 = A.r.30
      B: SHL B.r.2 = B.r.28, 29
      A: LDH A.r.30 = [A.r.28] }
    // kernel.cdsl:7: data[i] ^= sum as i16;
    // kernel.cdsl:5: for i in 0..data.len() {
    { B: LDH B.r.29 = [A.r.28 + 2]
      A: MV_L A.r.3 = A.r.27
      A: XOR_S A.r.4 = B.r.0, B.r.26
      A: ROTL A.r.5 = B.r.0, 3
      B: XOR_S B.r.0 = B.r.2, A.r.26
      B: ADD_L B.r.2 = B.r.25, 2
      A: LDHU A.r.27 = [A.r.25] }
    { B: LDHU B.r.26 = [B.r.27 + 2]
      A: SHL A.r.6 = A.r.24, 29
      A: STH [A.r.29 + 2] = A.r.4
      B: SHL B.r.3 = B.r.25, 1
      A: MV_L A.r.29 = B.r.27
      B: MV_L B.r.25 = B.r.2 }
    { A: ADD_S A.r.4 = A.r.5, B.r.0
      B: XOR_S B.r.31 = A.r.6, B.r.24
      A: ADD_L A.r.5 = A.r.23, B.r.3 }
    { A: XOR_S A.r.3 = A.r.4, A.r.3
      A: ADD_L A.r.6 = A.r.2, B.r.1
      B: ADD_L B.r.0 = A.r.1, A.r.0
      A: ROTL A.r.31 = A.r.4, 3 }
    { A: STH [B.r.27] = A.r.3
      B: MV_D B.r.27 = A.r.25
      B: CMPLTU B.r.28 = A.r.6, A.r.2
      A: SHRU A.r.26 = A.r.6, 3
      A: CMPLTU A.r.24 = B.r.0, A.r.1
      B: SHRU B.r.24 = B.r.0, 3 }
    { A: MV_S A.r.25 = A.r.28
      A: MV_L A.r.28 = A.r.5
      endloop L58 }
L65:
    // kernel.cdsl:6: sum = rotl(sum, 3) + data[i] as i32 as u32 / 7;
    { B: ADD_L B.r.31 = B.r.31, A.r.31 }
    // kernel.cdsl:7: data[i] ^= sum as i16;
    { A: XOR_S A.r.0 = B.r.31, B.r.26 }
    { A: STH [A.r.29 + 2] = A.r.0
      A: MV_S A.r.29 = B.r.27
      B: MV_L B.r.27 = A.r.25
      A: MV_L A.r.25 = A.r.28 }
L68:
    // kernel.cdsl:6: sum = rotl(sum, 3) + data[i] as i32 as u32 / 7;
    { B: ROTL B.r.0 = B.r.31, 3
      B: SHL B.r.1 = B.r.28, 29
      B: LDHU B.r.2 = [A.r.29 + 2]
      A: SHL A.r.0 = A.r.24, 29 }
    { A: XOR_S A.r.1 = B.r.1, A.r.26
      B: XOR_S B.r.1 = A.r.0, B.r.24 }
    { B: ADD_L B.r.0 = B.r.0, A.r.1 }
    // kernel.cdsl:7: data[i] ^= sum as i16;
    { A: ROTL A.r.0 = B.r.0, 3
      A: XOR_S A.r.1 = B.r.0, A.r.27 }
    { A: STH [A.r.29] = A.r.1 }
    { B: ADD_L B.r.31 = B.r.1, A.r.0 }
    { A: XOR_S A.r.0 = B.r.31, B.r.2 }
    { A: STH [A.r.29 + 2] = A.r.0
      A: MV_L A.r.29 = B.r.27
      B: MV_L B.r.27 = A.r.25 }
L76:
    // kernel.cdsl:6: sum = rotl(sum, 3) + data[i] as i32 as u32 / 7;
    { A: MPY32H A.r.0 = A.r.30, B.r.30
      B: MPY32H B.r.0 = B.r.30, B.r.29
      A: LDHU A.r.1 = [A.r.29] }
    { B: LDHU B.r.1 = [A.r.29 + 2]
      A: ROTL A.r.2 = B.r.31, 3 }
    { }
    { }
    { A: ADD_S A.r.0 = A.r.30, A.r.0
      A: ADD_L A.r.3 = B.r.29, B.r.0 }
    { A: CMPLTU A.r.4 = A.r.0, A.r.30
      A: SHRU A.r.0 = A.r.0, 3
      B: CMPLTU B.r.0 = A.r.3, B.r.29
      B: SHRU B.r.2 = A.r.3, 3 }
    { A: SHL A.r.3 = A.r.4, 29
      B: SHL B.r.0 = B.r.0, 29 }
    { B: XOR_S B.r.3 = A.r.3, A.r.0
      A: XOR_S A.r.0 = B.r.0, B.r.2 }
    { A: ADD_L A.r.2 = A.r.2, B.r.3 }
    // kernel.cdsl:7: data[i] ^= sum as i16;
    { A: ROTL A.r.3 = A.r.2, 3
      A: XOR_S A.r.1 = A.r.2, A.r.1 }
    { A: STH [A.r.29] = A.r.1 }
    { B: ADD_L B.r.31 = A.r.0, A.r.3 }
    { A: XOR_S A.r.0 = B.r.31, B.r.1 }
    { A: STH [A.r.29 + 2] = A.r.0
      A: MV_L A.r.29 = B.r.27 }
L90:
    // kernel.cdsl:6: sum = rotl(sum, 3) + data[i] as i32 as u32 / 7;
    { A: LDH A.r.0 = [A.r.29]
      A: ROTL A.r.1 = B.r.31, 3 }
    { B: LDH B.r.0 = [A.r.29 + 2] }
    { A: LDHU A.r.2 = [A.r.29] }
    { B: LDHU B.r.1 = [A.r.29 + 2] }
    { }
    { A: MPY32H A.r.3 = A.r.0, B.r.30 }
    { B: MPY32H B.r.2 = B.r.30, B.r.0 }
    { }
    { }
    { A: ADD_L A.r.3 = A.r.0, A.r.3 }
    { A: ADD_S A.r.4 = B.r.0, B.r.2
      A: CMPLTU A.r.0 = A.r.3, A.r.0
      B: SHRU B.r.2 = A.r.3, 3 }
    { B: CMPLTU B.r.0 = A.r.4, B.r.0
      A: SHRU A.r.3 = A.r.4, 3
      B: SHL B.r.3 = A.r.0, 29 }
    { B: SHL B.r.0 = B.r.0, 29
      B: XOR_L B.r.2 = B.r.3, B.r.2 }
    { B: XOR_S B.r.0 = B.r.0, A.r.3
      B: ADD_L B.r.2 = A.r.1, B.r.2 }
    // kernel.cdsl:7: data[i] ^= sum as i16;
    { A: ROTL A.r.0 = B.r.2, 3
      A: XOR_S A.r.1 = B.r.2, A.r.2 }
    { A: STH [A.r.29] = A.r.1 }
    { B: ADD_L B.r.31 = B.r.0, A.r.0 }
    { A: XOR_S A.r.0 = B.r.31, B.r.1 }
    { A: STH [A.r.29 + 2] = A.r.0 }
    // kernel.cdsl:5: for i in 0..data.len() {
    { branch L133 if A.r.21 eq A.r.22 }
    { }
    { }
    { }
    { }
    { }
L115:
    // kernel.cdsl:6: sum = rotl(sum, 3) + data[i] as i32 as u32 / 7;
    { A: MVKH A.r.0 = 0x24920000 }
    { A: ADD_S A.r.31 = A.r.0, 0x4925 }
L117:
    // kernel.cdsl:6: sum = rotl(sum, 3) + data[i] as i32 as u32 / 7;
    // kernel.cdsl:5: for i in 0..data.len() {
    { B: LDH B.r.0 = [A.r.23 + A.r.22 * 2]
      B: ROTL B.r.1 = B.r.31, 3
      B: ADD_L B.r.2 = A.r.22, 1 }
    { A: LDHU A.r.0 = [A.r.23 + A.r.22 * 2] }
    { }
    { }
    { }
    { A: MPY32H A.r.1 = A.r.31, B.r.0 }
    { }
    { }
    { }
    { B: ADD_L B.r.3 = B.r.0, A.r.1 }
    { A: CMPLTU A.r.1 = B.r.3, B.r.0
      B: SHRU B.r.0 = B.r.3, 3
      branch L117 if B.r.2 ltu A.r.21 }
    { B: SHL B.r.3 = A.r.1, 29 }
    { A: XOR_S A.r.1 = B.r.3, B.r.0 }
    { B: ADD_L B.r.31 = B.r.1, A.r.1 }
    // kernel.cdsl:7: data[i] ^= sum as i16;
    { A: XOR_S A.r.0 = B.r.31, A.r.0 }
    { A: STH [A.r.23 + A.r.22 * 2] = A.r.0
      A: MV_L A.r.22 = B.r.2 }
L133:
    // kernel.cdsl:3: pub fn mix(key: u32, data: &mut [i16]) -> u32 {
    { A: STW [0x1010] = B.r.31
      halt }
