//! The transforms against rustfft, and the same bits on the interpreter and on `dsp4`.

use rustfft::FftPlanner;
use rustfft::num_complex::Complex;
use serde_json::Value;

use crate::harness::{Random, cdsl, traps};

/// What `cdsl run` prints for a kernel `transform(x)` that calls `function` on these samples.
fn transform(function: &str, samples: &[Complex<f64>], options: &[&str]) -> Value {
    let folder = tempfile::tempdir().unwrap();
    let (source, input) = (folder.path().join("kernel.cdsl"), folder.path().join("x.csv"));
    let kernel =
        format!("pub fn transform(x: &mut [complex; {}]) {{ fft::{function}(&mut x); }}", samples.len());
    std::fs::write(&source, format!("use std::fft;\n{kernel}")).unwrap();
    std::fs::write(&input, samples.iter().map(|z| format!("{},{}\n", z.re, z.im)).collect::<String>())
        .unwrap();
    cdsl(&[&["run", source.to_str().unwrap(), &format!("x=@{}", input.display())], options].concat())
}

/// Multiples of 1/128, which `f32` holds exactly.
fn samples(count: usize) -> Vec<Complex<f64>> {
    let parts: Vec<f64> =
        Random::new().bytes(2 * count).into_iter().map(|byte| f64::from(byte as i8) / 128.0).collect();
    parts.chunks(2).map(|parts| Complex::new(parts[0], parts[1])).collect()
}

/// The root-mean-square error, relative to the signal.
fn error(report: &Value, expected: &[Complex<f64>]) -> f64 {
    let actual = report["outputs"]["x"].as_array().unwrap();
    assert_eq!(actual.len(), expected.len());
    let actual = actual.iter().map(|z| Complex::new(z[0].as_f64().unwrap(), z[1].as_f64().unwrap()));
    let missed: f64 = actual.zip(expected).map(|(actual, expected)| (actual - expected).norm_sqr()).sum();
    (missed / expected.iter().map(Complex::norm_sqr).sum::<f64>()).sqrt()
}

#[test]
fn every_power_of_two_agrees_with_rustfft() {
    for count in (0..=11).map(|logarithm| 1 << logarithm) {
        let input = samples(count);
        let (mut forward, mut inverse) = (input.clone(), input.clone());
        FftPlanner::new().plan_fft_forward(count).process(&mut forward);
        FftPlanner::new().plan_fft_inverse(count).process(&mut inverse);
        inverse.iter_mut().for_each(|z| *z /= count as f64);
        for (function, expected) in [("forward", forward), ("inverse", inverse)] {
            let error = error(&transform(function, &input, &["--target", "interp"]), &expected);
            assert!(error < 2.0 * f64::from(f32::EPSILON), "{function} of {count} points is off by {error}");
        }
    }
}

#[test]
fn the_machine_gives_the_same_bits_with_and_without_complex_instructions() {
    for count in [8, 512] {
        let run = |options| transform("inverse", &samples(count), options)["outputs"].clone();
        let expected = run(&["--target", "interp"]);
        assert_eq!(run(&["--target", "dsp4"]), expected);
        assert_eq!(run(&["--target", "dsp4", "--no-complex", "--scheduler", "unified"]), expected);
    }
}

#[test]
fn the_large_transforms_are_near_their_bounds() {
    let run = |count: u32| {
        cdsl(&["run", "std::fft", "--entry", &format!("fft{count}"), &format!("x=random:{count}")])
    };
    assert!(run(1024)["cycles"].as_u64().unwrap() <= 1600);
    assert!(run(4096)["cycles"].as_u64().unwrap() <= 6 * 1024 * 11 / 10);
}

#[test]
fn slices_of_unequal_length_trap() {
    for kernel in ["std::dsp::add", "std::dsp::multiply"] {
        for [a, b, out] in [[2, 2, 2], [3, 2, 2], [2, 3, 2], [2, 2, 3]] {
            let given = format!("a=random:{a} b=random:{b} out=random:{out}");
            assert_eq!(traps(kernel, &given), a + b + out > 6, "{given}");
        }
    }
}
