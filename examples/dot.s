// The sum of x[i] * y[i] over 32 complex samples, scheduled by hand. Each cluster takes every
// fourth sample, in a loop of one bundle that loads, multiplies and accumulates at once.
//
//     cdsl sim examples/dot.s x=random:32 y=random:32 --trace

.format 1
.machine dsp4

.kernel dot
.param x: [complex; 32] at 0x0
.param y: [complex; 32] at 0x100
.result complex at 0x200

    // drf.0 is the offset of the next sample in both x and y.
    { X: MOV X.drf.0 = 0 | Y: MOV Y.drf.0 = 8 | Z: MOV Z.drf.0 = 16 | T: MOV T.drf.0 = 24
      X+Y+Z+T: ACCCLEAR (acc.1, acc.0) }
    { X+Y+Z+T: LOADPAIR (drf.5, drf.4) = [drf.0 + 0x100]
      X+Y+Z+T: LOADPAIR (drf.3, drf.2) = [drf.0 += 32] }
    // A load takes two cycles, so the first product to be accumulated is this zero.
    { X+Y+Z+T: LOADPAIR (drf.5, drf.4) = [drf.0 + 0x100]
      X+Y+Z+T: LOADPAIR (drf.3, drf.2) = [drf.0 += 32]
      X+Y+Z+T: ACCREAD (drf.7, drf.6) = (acc.1, acc.0) }
next:
    { X+Y+Z+T: LOADPAIR (drf.5, drf.4) = [drf.0 + 0x100]
      X+Y+Z+T: LOADPAIR (drf.3, drf.2) = [drf.0 += 32]
      X+Y+Z+T: CMUL (drf.7, drf.6) = (drf.3, drf.2), (drf.5, drf.4)
      X+Y+Z+T: ACCADD (acc.1, acc.0) = (acc.1, acc.0), (drf.7, drf.6)
      branch next if X.drf.0 ltu 0x120 }
    { X+Y+Z+T: ACCADD (acc.1, acc.0) = (acc.1, acc.0), (drf.7, drf.6) }
    { X+Y+Z+T: ACCREAD (drf.7, drf.6) = (acc.1, acc.0) }
    // The four sums meet in X.
    { Y: SENDPAIR (X.drf.9, X.drf.8) = (Y.drf.7, Y.drf.6)
      T: SENDPAIR (Z.drf.9, Z.drf.8) = (T.drf.7, T.drf.6) }
    { X+Z: CADD (drf.7, drf.6) = (drf.7, drf.6), (drf.9, drf.8) }
    { Z: SENDPAIR (X.drf.9, X.drf.8) = (Z.drf.7, Z.drf.6) }
    { X: CADD (X.drf.7, X.drf.6) = (X.drf.7, X.drf.6), (X.drf.9, X.drf.8) }
    { X: STOREPAIR [0x200] = (X.drf.7, X.drf.6) | halt }
