//! The transforms against rustfft, and the same bits on the interpreter and on `dsp4`.

use rustfft::FftPlanner;
use rustfft::num_complex::Complex;
use serde_json::Value;

use crate::harness::{ONE_SCHEDULER, Random, cdsl, traps};

/// What `cdsl run` prints for the one kernel of `source`, whose `x` is these samples.
pub fn run(source: &str, samples: &[Complex<f64>], options: &[&str]) -> Value {
    let folder = tempfile::tempdir().unwrap();
    let (path, input) = (folder.path().join("kernel.cdsl"), folder.path().join("x.csv"));
    std::fs::write(&path, format!("use std::{{dsp, fft, math, q15}};\n{source}")).unwrap();
    std::fs::write(&input, samples.iter().map(|z| format!("{:?},{:?}\n", z.re, z.im)).collect::<String>())
        .unwrap();
    cdsl(&[&["run", path.to_str().unwrap(), &format!("x=@{}", input.display())], options].concat())
}

fn transform(function: &str, samples: &[Complex<f64>], options: &[&str]) -> Value {
    let length = samples.len();
    run(
        &format!("pub fn transform(x: &mut [complex; {length}]) {{ fft::{function}(&mut x); }}"),
        samples,
        options,
    )
}

/// The result of `body` on the array `x`.
pub fn result(body: &str, ty: &str, x: &[Complex<f64>], target: &str) -> Value {
    let source = format!("const N: u32 = {};\npub fn f(mut x: [complex; N]) -> {ty} {{ {body} }}", x.len());
    run(&source, x, &[&["--target", target], ONE_SCHEDULER].concat())["result"].take()
}

pub fn real_parts(x: &[Complex<f64>]) -> Vec<Complex<f64>> {
    x.iter().map(|z| z.re.into()).collect()
}

pub fn spectrum(x: &[Complex<f64>]) -> Vec<Complex<f64>> {
    let mut bins = x.to_vec();
    FftPlanner::new().plan_fft_forward(x.len()).process(&mut bins);
    bins
}

/// Multiples of 1/128, which `f32` holds exactly.
pub fn samples(count: usize) -> Vec<Complex<f64>> {
    let parts: Vec<f64> =
        Random::new().bytes(2 * count).into_iter().map(|byte| f64::from(byte as i8) / 128.0).collect();
    parts.chunks(2).map(|parts| Complex::new(parts[0], parts[1])).collect()
}

/// The root-mean-square error, relative to the signal.
pub fn error(actual: &Value, expected: &[Complex<f64>]) -> f64 {
    let actual = actual.as_array().unwrap();
    assert_eq!(actual.len(), expected.len());
    let parts = |z: &Value| Complex::new(z[0].as_f64().unwrap(), z[1].as_f64().unwrap());
    let actual = actual.iter().map(|z| z.as_f64().map_or_else(|| parts(z), Complex::from));
    let missed: f64 = actual.zip(expected).map(|(actual, expected)| (actual - expected).norm_sqr()).sum();
    (missed / expected.iter().map(Complex::norm_sqr).sum::<f64>()).sqrt()
}

#[test]
fn each_kind_of_length_agrees_with_rustfft() {
    for count in (0..=11).map(|logarithm| 1 << logarithm).chain([3, 5, 6, 15, 45, 50, 96, 1000, 1200]) {
        let input = samples(count);
        let (mut forward, mut inverse) = (input.clone(), input.clone());
        FftPlanner::new().plan_fft_forward(count).process(&mut forward);
        FftPlanner::new().plan_fft_inverse(count).process(&mut inverse);
        inverse.iter_mut().for_each(|z| *z /= count as f64);
        for (function, expected) in [("forward", forward), ("inverse", inverse)] {
            let error =
                error(&transform(function, &input, &["--target", "interp"])["outputs"]["x"], &expected);
            assert!(error < 2.0 * f64::from(f32::EPSILON), "{function} of {count} points is off by {error}");
        }
    }
}

#[test]
fn the_machine_gives_the_same_bits_with_and_without_complex_instructions() {
    for count in [8, 60, 512] {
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

#[test]
fn real_input_gives_half_the_bins_and_comes_back() {
    for count in [2, 4, 6, 30, 256] {
        let (x, bins) = (real_parts(&samples(count)), "fft::forward_real(&[for i in 0..N => x[i].re])");
        let (ty, body) = (
            "([complex; N / 2 + 1], [f32; N])",
            format!("let bins = {bins}; (bins, fft::inverse_real(&bins))"),
        );
        let both = result(&body, ty, &x, "interp");
        assert!(
            error(&both[0], &spectrum(&x)[..=count / 2]).max(error(&both[1], &x)) < 3e-7,
            "{count} points"
        );
    }
}

#[test]
fn two_dimensions_are_the_rows_and_then_the_columns() {
    let x = samples(6 * 10);
    let rows = Vec::from_iter(x.chunks(10).map(spectrum));
    let columns = Vec::from_iter((0..10).map(|at| spectrum(&Vec::from_iter(rows.iter().map(|row| row[at])))));
    let expected = Vec::from_iter((0..60).map(|at| columns[at % 10][at / 10]));
    let body = "let mut grid = [for r in 0..6 => [for c in 0..10 => x[10 * r + c]]];
                fft::forward_2d(&mut grid);
                let bins = [for i in 0..N => grid[i / 10][i % 10]];
                fft::inverse_2d(&mut grid);
                [bins, [for i in 0..N => grid[i / 10][i % 10]]]";
    let both = result(body, "[[complex; N]; 2]", &x, "interp");
    assert!(error(&both[0], &expected).max(error(&both[1], &x)) < 3e-7);
}

#[test]
fn elementary_functions_are_within_two_units_and_alike_on_every_target() {
    type Oracle = fn(f64, f64) -> f64;
    let functions: [(&str, Oracle); 8] = [
        ("sin(z.re)", |x, _| libm::sin(x)),
        ("cos(z.re)", |x, _| libm::cos(x)),
        ("exp(z.re)", |x, _| libm::exp(x)),
        ("ln(z.re)", |x, _| libm::log(x)),
        ("log2(z.re)", |x, _| libm::log2(x)),
        ("log10(z.re)", |x, _| libm::log10(x)),
        ("arg(z)", |x, y| libm::atan2(y, x)),
        ("abs(z)", libm::hypot),
    ];
    let mut random = Random::new();
    let mut any = || f32::from_bits(u32::from_le_bytes(random.array()) & 0xfeff_ffff);
    let edges = [
        0.0,
        -0.0,
        1.0,
        -1.0,
        1e-45,
        0.999_999_94,
        std::f32::consts::PI,
        88.7,
        -103.0,
        f32::MAX,
        f32::INFINITY,
    ];
    let pairs =
        edges.into_iter().flat_map(|re| edges.map(|im| [re, im])).chain((0..200).map(|_| [any(), any()]));
    let mut x = Vec::from_iter(pairs.map(|[re, im]| Complex::new(f64::from(re), f64::from(im))));
    x.extend(samples(200).into_iter().map(|z| z * 8.0));
    let calls = functions.map(|(call, _)| format!("math::{call}")).join(", ");
    let body = format!("[for i in 0..N => {{ let z = x[i]; [{calls}] }}]");
    let [found, others @ ..] =
        ["interp", "dsp4", "native"].map(|target| result(&body, "[[f32; 8]; N]", &x, target));
    assert!(others.iter().all(|other| *other == found));
    for (z, row) in x.iter().zip(found.as_array().unwrap()) {
        for ((call, oracle), found) in functions.iter().zip(row.as_array().unwrap()) {
            let (found, exact) =
                (found.to_string().trim_matches('"').parse::<f32>().unwrap(), oracle(z.re, z.im));
            let unit = f64::from((exact as f32).abs()) - f64::from((exact as f32).abs().next_down());
            let is_near = found == exact as f32 || (f64::from(found) - exact).abs() <= 2.0 * unit;
            assert!(is_near || found.is_nan() && exact.is_nan(), "{call} of {z} is {found}, not {exact}");
        }
    }
}
