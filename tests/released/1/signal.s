.format 1
.machine dsp4
.fingerprint 0x39015564c414b67e

.kernel signal
.param x: &mut [complex; 8] at 0x0
.param w: complex at 0x40
.result () at 0x48
.static 0x48
.spills 0

signal:
    // kernels.cdsl:23: x[i] = (x[i] + w * conj(x[i])) / 2.0;
    // kernels.cdsl:21: pub fn signal(x: &mut [complex; 8], w: complex) {
    { Z: LOADPAIR (Z.drf.1, Z.drf.0) = [0x10]
      X: LOADPAIR (X.drf.1, X.drf.0) = [0x0]
      Y: LOADPAIR (Y.drf.1, Y.drf.0) = [0x20]
      T: LOADPAIR (T.drf.1, T.drf.0) = [0x38]
      T: LOADPAIR (T.drf.3, T.drf.2) = [0x18]
      X: LOADPAIR (X.drf.3, X.drf.2) = [0x40]
      Y: LOADPAIR (Y.drf.3, Y.drf.2) = [0x8] }
    { T: LOADPAIR (T.drf.5, T.drf.4) = [0x28]
      Y: LOADPAIR (Y.drf.5, Y.drf.4) = [0x30] }
    { X: CONJ (X.drf.5, X.drf.4) = (X.drf.1, X.drf.0)
      Z: CONJ (Z.drf.3, Z.drf.2) = (Z.drf.1, Z.drf.0)
      Y+T: CONJ (drf.7, drf.6) = (drf.1, drf.0)
      T+Y: CONJ (drf.9, drf.8) = (drf.3, drf.2)
      X: SENDPAIR (T.drf.11, T.drf.10) = (X.drf.3, X.drf.2) }
    { T: CONJ (T.drf.13, T.drf.12) = (T.drf.5, T.drf.4)
      Y: CONJ (Y.drf.11, Y.drf.10) = (Y.drf.5, Y.drf.4)
      T: CMUL (T.drf.7, T.drf.6) = (T.drf.11, T.drf.10), (T.drf.7, T.drf.6)
      X: SENDPAIR (Z.drf.5, Z.drf.4) = (X.drf.3, X.drf.2)
      X: CMUL (X.drf.5, X.drf.4) = (X.drf.3, X.drf.2), (X.drf.5, X.drf.4)
      T: SENDPAIR (Y.drf.13, Y.drf.12) = (T.drf.11, T.drf.10)
      Y: SENDPAIR (Z.drf.7, Z.drf.6) = (Y.drf.7, Y.drf.6) }
    { Z: CMUL (Z.drf.7, Z.drf.6) = (Z.drf.5, Z.drf.4), (Z.drf.7, Z.drf.6)
      Y: CMUL (Y.drf.7, Y.drf.6) = (Y.drf.13, Y.drf.12), (Y.drf.11, Y.drf.10)
      T: CADDH (T.drf.1, T.drf.0) = (T.drf.1, T.drf.0), (T.drf.7, T.drf.6)
      T: CMUL (T.drf.7, T.drf.6) = (T.drf.11, T.drf.10), (T.drf.9, T.drf.8)
      T: SENDPAIR (X.drf.7, X.drf.6) = (T.drf.13, T.drf.12)
      X: CADDH (X.drf.1, X.drf.0) = (X.drf.1, X.drf.0), (X.drf.5, X.drf.4)
      Y: SENDPAIR (Z.drf.9, Z.drf.8) = (Y.drf.1, Y.drf.0) }
    { Z: CMUL (Z.drf.3, Z.drf.2) = (Z.drf.5, Z.drf.4), (Z.drf.3, Z.drf.2)
      Z: CADDH (Z.drf.7, Z.drf.6) = (Z.drf.9, Z.drf.8), (Z.drf.7, Z.drf.6)
      Y: CMUL (Y.drf.1, Y.drf.0) = (Y.drf.13, Y.drf.12), (Y.drf.9, Y.drf.8)
      X: CMUL (X.drf.3, X.drf.2) = (X.drf.3, X.drf.2), (X.drf.7, X.drf.6)
      T: CADDH (T.drf.3, T.drf.2) = (T.drf.3, T.drf.2), (T.drf.7, T.drf.6)
      Y: CADDH (Y.drf.5, Y.drf.4) = (Y.drf.5, Y.drf.4), (Y.drf.7, Y.drf.6)
      X: STOREPAIR [0x0] = (X.drf.1, X.drf.0)
      T: STOREPAIR [0x38] = (T.drf.1, T.drf.0)
      T: SENDPAIR (X.drf.1, X.drf.0) = (T.drf.5, T.drf.4) }
    { Z+X: CADDH (drf.1, drf.0) = (drf.1, drf.0), (drf.3, drf.2)
      Y: CADDH (Y.drf.1, Y.drf.0) = (Y.drf.3, Y.drf.2), (Y.drf.1, Y.drf.0)
      Z: STOREPAIR [0x20] = (Z.drf.7, Z.drf.6)
      T: STOREPAIR [0x18] = (T.drf.3, T.drf.2)
      Y: STOREPAIR [0x30] = (Y.drf.5, Y.drf.4) }
    { Z: STOREPAIR [0x10] = (Z.drf.1, Z.drf.0)
      X: STOREPAIR [0x28] = (X.drf.1, X.drf.0)
      Y: STOREPAIR [0x8] = (Y.drf.1, Y.drf.0)
      halt }
