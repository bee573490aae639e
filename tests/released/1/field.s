.format 1
.machine ecc4
.fingerprint 0xb8994fdd4c470c7b

.kernel field
.param x: u16 at 0x0
.param y: u16 at 0x2
.result u16 at 0x4
.static 0x28
.spills 0

.data 0x8 [
    0x0f, 0x00, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff,
    0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff,
]

.page A.fmul.0, B.fmul.0, C.alu.0, D.alu.0 = prime_field(0xfff1)

field:
    // kernels.cdsl:17: pub fn field(x: u16, y: u16) -> u16 {
    { D: LOAD16 D.drf.0 = [0x0] }
    { D: LOAD16 D.drf.1 = [0x2] }
    // kernels.cdsl:18: ((x as Small) * (y as Small) + 1) as u16
    { D: LOAD256 D.drf.2 = [0x8] }
    { }
    { C: ADD C.drf.0 = D.drf.0, D.drf.2 }
    { C: ADD C.drf.1 = D.drf.1, D.drf.2
      D: SHR D.drf.2 = C.drf.0, 16 }
    { C: SHR C.drf.2 = C.drf.1, 16
      D: AND D.drf.2 = 1, D.drf.2 }
    { C: AND C.drf.2 = 1, C.drf.2
      D: SELECT D.drf.0 = D.drf.2, D.drf.0, C.drf.0 }
    { C: SELECT C.drf.0 = C.drf.2, D.drf.1, C.drf.1
      D: AND D.drf.0 = 0xffff, D.drf.0 }
    { C: AND C.drf.0 = 0xffff, C.drf.0 }
    { A: FMUL A.drf.0 = D.drf.0, C.drf.0 page 0 }
    { }
    { }
    { }
    { }
    { }
    { }
    { }
    { C: FADD C.drf.0 = A.drf.0, 1 page 0 }
    { D: STORE16 [0x4] = C.drf.0
      halt }
