.format 1
.machine crypto4
.set "clusters=2"
.fingerprint 0x99275e6d89a0d8e2

.kernel guarded
.param x: u32 at 0x0
.param n: u32 at 0x4
.result u32 at 0x8
.static 0xc
.lanes 2 stride 0x70000
.spills 0

.trap 0 fault "kernels.cdsl":29:5
.trap 1 fault "kernels.cdsl":27:16

guarded:
    // kernels.cdsl:27: pub protect fn guarded(x: u32, n: u32) -> u32 {
    { A: LOAD32 A.drf.31 = [0x0]
      B: LOAD32 B.drf.31 = [0x70000] }
    { A: LOAD32 A.drf.0 = [0x4]
      B: LOAD32 B.drf.0 = [0x70004] }
    // kernels.cdsl:29: for i in 0..n {
    { B: LEU B.drf.30 = B.drf.0, 0
      A: MOV A.drf.28 = B.drf.0 }
    { B: MOV B.drf.29 = A.drf.0
      branch L11 if 0 geu A.drf.0 }
    // kernels.cdsl:29: for i in 0..n {
    { A: MOV A.drf.29 = 0
      B: MOV B.drf.30 = 0
      trap 0 if 0 geu A.drf.28 }
    { A: MOV A.drf.30 = 1 }
L6:
    // kernels.cdsl:30: y = y * 3 + i;
    // kernels.cdsl:29: for i in 0..n {
    { A: MULLO A.drf.0 = A.drf.31, 3
      B: MULLO B.drf.0 = B.drf.31, 3
      trap 0 if A.drf.30 eq 0 }
    { A: ADD32 A.drf.31 = A.drf.29, A.drf.0
      B: ADD32 B.drf.31 = B.drf.30, B.drf.0 }
    { A: ADD32 A.drf.29 = A.drf.29, 1
      B: ADD32 B.drf.30 = B.drf.30, 1 }
    { A: LTU A.drf.30 = B.drf.30, A.drf.28
      branch L6 if A.drf.29 ltu B.drf.29 }
    // kernels.cdsl:29: for i in 0..n {
    { B: MOV B.drf.30 = 1
      trap 0 if B.drf.30 ltu A.drf.28 }
L11:
    // kernels.cdsl:27: pub protect fn guarded(x: u32, n: u32) -> u32 {
    { A: STORE32 [0x8] = A.drf.31
      B: STORE32 [0x70008] = B.drf.31
      trap 1 if B.drf.30 eq 0 }
    { halt }
