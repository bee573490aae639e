//! Filters that keep their state, fed in uneven blocks, against rustfft's convolution and the biquad crate.

use biquad::{Biquad, Coefficients, DirectForm1, ToHertz, Type};
use rustfft::num_complex::Complex;

use crate::signals::{error, real_parts, result, samples, spectrum};

type Signal = Vec<Complex<f64>>;

const TAPS: [f64; 7] = [0.125, -0.25, 0.0625, 0.375, -0.03125, 0.015625, 0.09375];

/// As many outputs as `x` has samples, by the convolution theorem.
fn convolved(x: &[Complex<f64>], taps: &[Complex<f64>]) -> Signal {
    let size = x.len() + taps.len();
    let [a, b] = [x, taps].map(|signal| spectrum(&[signal, &vec![0.0.into(); size - signal.len()]].concat()));
    let products = Vec::from_iter(a.iter().zip(b).map(|(a, b)| (a * b).conj()));
    spectrum(&products)[..x.len()].iter().map(|z| z.conj() / size as f64).collect()
}

/// Source that feeds 60 samples to `filter` in blocks, where `up` outputs come of each `down` inputs.
fn in_blocks(down: usize, up: usize) -> String {
    let call = |ends: &[usize]| {
        format!(
            "filter.process(&x[{}..{}], &mut out[{}..{}]);",
            ends[0],
            ends[1],
            ends[0] * up / down,
            ends[1] * up / down
        )
    };
    [0, 3, 3, 6, 33, 39, 60].windows(2).map(call).collect()
}

#[test]
fn finite_responses() {
    let (x, taps) = (samples(60), TAPS.map(Complex::from));
    let spaced = Vec::from_iter(x.iter().flat_map(|&z| [z, 0.0.into(), 0.0.into()]));
    for (filter, down, up, expected) in [
        ("Fir::<complex, complex, 7>", 1, 1, convolved(&x, &taps)),
        ("Decimator::<complex, f32, 7, 3>", 3, 1, convolved(&x, &taps).into_iter().step_by(3).collect()),
        ("Interpolator::<complex, f32, 7, 3>", 1, 3, convolved(&spaced, &taps)),
    ] {
        let (length, calls) = (expected.len(), in_blocks(down, up));
        let body = format!(
            "let (mut filter, mut out) = (dsp::{filter}::new({TAPS:?}), [0j; {length}]); {calls} out"
        );
        for target in ["interp", "dsp4"] {
            let found = result(&body, &format!("[complex; {length}]"), &x, target);
            assert!(error(&found, &expected) < 2e-7, "{filter} on {target}");
        }
    }
}

#[test]
fn fixed_point_is_within_half_a_step() {
    let x = real_parts(&samples(60));
    let body = format!(
        "let x = [for i in 0..N => q15::from_f32(x[i].re)];
         let (mut filter, mut out) = (q15::Decimator::<7, 3>::new(q15::quantise({TAPS:?})), [0i16; 20]); {} out",
        in_blocks(3, 1)
    );
    let found = result(&body, "[i16; 20]", &x, "dsp4");
    for (at, exact) in convolved(&x, &TAPS.map(Complex::from)).into_iter().step_by(3).enumerate() {
        assert!((found[at].as_f64().unwrap() - exact.re * 32768.0).abs() < 0.501);
    }
}

#[test]
fn biquads() {
    let x = real_parts(&samples(60));
    for (name, kind) in [("lowpass", Type::LowPass), ("highpass", Type::HighPass)] {
        let mut oracle =
            DirectForm1::new(Coefficients::<f64>::from_params(kind, 1000.hz(), 120.hz(), 0.9).unwrap());
        let expected = Vec::from_iter(x.iter().map(|z| oracle.run(z.re).into()));
        let body = format!(
            "let (mut filter, mut y) = (dsp::Biquad::<f32>::{name}(0.12, 0.9), [for i in 0..N => x[i].re]);
             filter.process(&mut y[..7]); filter.process(&mut y[7..]); y"
        );
        assert!(error(&result(&body, "[f32; N]", &x, "dsp4"), &expected) < 1e-6, "{name}");
    }
}

#[test]
fn correlation_conjugates_its_pattern() {
    let x = samples(40);
    let reversed = Vec::from_iter(x[..8].iter().rev().map(Complex::conj));
    let body = "let mut out = [0j; 33]; dsp::correlate(&x, x[..8], &mut out); out";
    assert!(error(&result(body, "[complex; 33]", &x, "dsp4"), &convolved(&x, &reversed)[7..]) < 2e-7);
}

#[test]
fn a_mixer_moves_the_spectrum() {
    let x = samples(64);
    let mut expected = spectrum(&x);
    expected.rotate_left(5);
    let body = "let mut mixer = dsp::Mixer::new(-5.0 / 64.0);
                mixer.process(&mut x[..9]); mixer.process(&mut x[9..]); fft::forward(&mut x); x";
    assert!(error(&result(body, "[complex; N]", &x, "dsp4"), &expected) < 3e-7);
}

#[test]
fn windows_are_sums_of_cosines() {
    // Without its last sample, a symmetric window is one period, whose first bins are its coefficients.
    for (name, [a0, a1, a2]) in
        [("hann", [0.5, 0.5, 0.0]), ("hamming", [0.54, 0.46, 0.0]), ("blackman", [0.42, 0.5, 0.08])]
    {
        let body =
            format!("let window = dsp::{name}::<9>(); fft::forward_real(&[for i in 0..8 => window[i]])");
        let expected = [8.0 * a0, -4.0 * a1, 4.0 * a2, 0.0, 0.0].map(Complex::from);
        assert!(error(&result(&body, "[complex; 5]", &samples(1), "interp"), &expected) < 2e-7, "{name}");
    }
}
