use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::Location;
use crate::data::{Mode, Parameter, Type, Value, bits};
use crate::diagnostics::{Colour, Sources};
use crate::driver::slot::{Slot, assemble};

fn load(contents: impl Into<Vec<u8>>, path: &str, mode: Mode, ty: Type) -> Result<Value, String> {
    let parameter = Parameter { name: "x".to_owned(), mode, ty };
    let contents = contents.into();
    super::read(&|_| Ok(contents.clone()), Location::parse(path), &Slot::of(&parameter))
        .map(|(value, _)| value)
        .map_err(|error| error.render(&Sources::default(), Colour::Off))
}

fn slice(contents: impl Into<Vec<u8>>, path: &str, element: Type) -> Result<Value, String> {
    load(contents, path, Mode::Slice { mutable: false }, element)
}

fn npy(dtype: &str, fortran_order: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let header = format!("{{'descr': '{dtype}', 'fortran_order': {fortran_order}, 'shape': {shape}, }}\n");
    [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), data].concat()
}

#[test]
fn complex_samples_in_every_spelling() {
    let files = [
        "1.5,-2\n0,0.25\n",
        "\u{feff}re,im\r\n1.5,-2\r\n\r\n0,0.25",
        "Capture 7\n\n\"Imag (V)\",\"Real (V)\",\n-2,1.5,\n0.25,0,\n,,\n",
        "time,I,Q\n0.1,1.5,-2\n0.2,0,.25\n",
        "虚部,实部\n-2,1.5\n0.25,0\n",
        ",0,1\n0,1.5,-2\n1,0,0.25\n",
        "re;im\n1,5;\u{2212}2\n0;0,25\n",
        "# from savetxt\n1.5e+00\t-2.0e+00 \n0 2.5e-01\n",
        " (1.500e+00-2.000e+00j)\n (0.000e+00+2.500e-01j)\n",
        "(1.5+-2j)\n0.25j\n",
        "1.5-2i,0+0.25i\n",
        "z\n\"1.5 - 2i\"\n\"0 + 0.25i\"\n",
        "im\tre\n-2\t1,5\n0,25\t0\n",
        "1.5,\t-2\n0,\t0.25\n",
        "1.5-  2j\n0+ 0.25j\n",
        "1.5 -2j,0 +0.25j\n",
        "z_im,z_re\n-2,1.5\n0.25,0\n",
        "Im(z),Re(z)\nV,V\n-2,1.5\n0.25,0\n",
        "# Columns: imagPart, realPart\n# 48 kHz\n-2,1.5\n0.25,0\n",
        "# im re\n-2,1.5\n0.25,0\n",
        "% Q [mV] I [mV]\n-2 1.5\n0.25 0\n",
        "Zeit;Imaginärteil;Realteil\n0;-2;1,5\n1;0,25;0\n",
        "partie imaginaire\tpartie réelle\n-2\t1.5\n0.25\t0\n",
        "i,Quadrature,In-phase\n0,-2,1.5\n1,0.25,0\n",
        "\"re\" \"im\"\n\"1\" 1.5 -2\n\"2\" 0 0.25\n",
        "# fs=48000, gain=2\n# test signal\n1.5,-2\n0,0.25\n",
        "# test data\n1.5 -2\n0 0.25\n",
        "# real and imaginary parts\n1.5 -2\n0 0.25\n",
    ];
    for file in files {
        assert_eq!(
            slice(file, "x.csv", Type::Complex).unwrap().to_string(),
            "[1.5-2.0j, 0.0+0.25j]",
            "{file}"
        );
    }
    assert_eq!(slice("3\n-0\n", "x.txt", Type::Complex).unwrap().to_string(), "[3.0+0.0j, -0.0+0.0j]");
}

#[test]
fn integers_in_every_spelling() {
    let value = slice("-1\n0x10 # two\n3.000e+00\n", "x.dat", Type::Signed(16));
    assert_eq!(value.unwrap().to_string(), "[-1, 16, 3]");
    let titled = slice("Capture 7\n\"\"\nvalue\n1\n-2\n", "x.csv", Type::Signed(16));
    assert_eq!(titled.unwrap().to_string(), "[1, -2]");
    for (file, path, expected) in [
        ("00000010\n000000ff\n", "hex:x.txt", "[16, 255]"),
        ("word\nff\nab\n1e5\n0x0b1\n", "hex:x.csv", "[255, 171, 485, 177]"),
        ("ab\n010\n1e3\n2.000\n", "dec:x.txt", "[10, 1000, 2]"),
        ("01\n07\n", "x.txt", "[1, 7]"),
        ("0b11\n0b10\n", "x.txt", "[3, 2]"),
        ("adc\n100\n200\n", "x.CSV", "[100, 200]"),
        ("100,200,300\n", "x.csv", "[100, 200, 300]"),
        ("1 2 3\n", "x.txt", "[1, 2, 3]"),
    ] {
        assert_eq!(slice(file, path, Type::Signed(16)).unwrap().to_string(), expected, "{file}");
    }
}

#[test]
fn a_table_for_bytes_must_say_which_is_meant() {
    for path in ["x.csv", "x.TSV", "x.npy"] {
        let error = slice("1\n2\n", path, Type::BYTE).unwrap_err();
        assert!(error.contains(&format!("`x=@numbers:{path}`, or `x=@bytes:{path}`")), "{error}");
    }
    for (path, bytes) in [("bytes:x.csv", &b"1\n2\n"[..]), ("x.txt", b"1\n2\n"), ("numbers:x.txt", &[1, 2])] {
        assert_eq!(slice("1\n2\n", path, Type::BYTE).unwrap().bytes, bytes);
    }
}

#[test]
fn a_shape_may_join_axes_but_not_split_or_swap_them() {
    let nested =
        |axes: &[u32]| axes.iter().rev().fold(Type::Signed(8), |ty, &length| Type::array(ty, length));
    let (array, any_length) = (Mode::Value, Mode::Slice { mutable: false });
    for (shape, mode, axes, suits) in [
        ("(2, 3)", array, &[2, 3][..], true),
        ("(6,)", array, &[2, 3], true),
        ("(1, 6, 1)", array, &[6], true),
        ("(3, 2)", array, &[2, 3], false),
        ("(3, 2)", array, &[6], false),
        ("(6, 1)", any_length, &[], true),
        ("(3, 2)", any_length, &[], false),
        ("(3, 2)", any_length, &[2], true),
        ("(2, 3)", any_length, &[2], false),
        ("(6,)", any_length, &[2], false),
        ("(6, 1)", any_length, &[6], false),
        ("(1, 3, 2)", any_length, &[2, 3], false),
    ] {
        for order in ["False", "True"] {
            let read = load(npy("|i1", order, shape, &[0; 6]), "x.npy", mode, nested(axes));
            assert_eq!(
                read.map(drop).map_err(|error| error.contains("has the shape")),
                suits.then_some(()).ok_or(true),
                "{shape} {axes:?}"
            );
        }
    }
    for (mode, axes) in [(array, &[2, 3][..]), (array, &[6]), (any_length, &[]), (any_length, &[3])] {
        let error = load("1 2\n3 4\n5 6\n", "x.txt", mode, nested(axes)).unwrap_err();
        assert!(error.contains("3 rows of 2 columns"), "{error}");
    }
    assert_eq!(load("1 2 3\n4 5\n", "x.txt", array, nested(&[5])).unwrap().bytes, [1, 2, 3, 4, 5]);
}

#[test]
fn a_header_picks_the_fields_of_a_struct() {
    let point = Type::record(Some("P".into()), ["x", "y"].map(|name| (name.into(), Type::Signed(8))));
    assert_eq!(slice("Y (m),x\n1,2\n", "x.csv", point).unwrap().to_string(), "[P { x: 2, y: 1 }]");
}

#[test]
fn raw_bytes_are_not_saved_under_the_name_of_another_format() {
    let (word, bytes) = (Value::zero(Type::Word(32)), Value::zero(Type::array(Type::BYTE, 4)));
    let save = |value, path| super::write_numbers(value, Location::parse(path)).ok();
    for path in ["x.mat", "x.NPZ", "x.json", "x.flac", "x.h5", "x.xlsx", "numbers:x.mat", "hex:x.txt"] {
        assert_eq!([save(&word, path), save(&bytes, path)], [None, None], "{path}");
    }
    assert_eq!([save(&word, "x.csv.gz"), save(&bytes, "x.pdf")], [None, Some(vec![0; 4])]);
    for path in ["x.dat", "x", "bytes:x.mat", "bytes:x.csv"] {
        assert_eq!(save(&word, path), Some(vec![0; 4]), "{path}");
    }
    assert!(slice([0; 4], "x.dat", word.ty.clone()).unwrap_err().contains("`x=@bytes:x.dat`"));
    assert_eq!(save(&Value { bytes: b"1234".into(), ..word.clone() }, "x.dat"), None);
}

#[test]
fn arrays_of_either_order_and_endianness() {
    let by_columns = npy(">i2", "True", "(2, 3)", &[0, 1, 0, 4, 0, 2, 0, 5, 0, 3, 0xff, 0xfa]);
    assert_eq!(
        slice(by_columns, "x.npy", Type::array(Type::Signed(32), 3)).unwrap().to_string(),
        "[[1, 2, 3], [4, 5, -6]]"
    );
    let parts = [1.5f64, -2.0].map(f64::to_le_bytes).concat();
    for file in [npy("<c16", "False", "(1,)", &parts), npy("<f8", "False", "(1, 2)", &parts)] {
        assert_eq!(slice(file, "x.NPY", Type::Complex).unwrap().to_string(), "[1.5-2.0j]");
    }
}

#[test]
fn a_header_that_would_take_ages_to_parse_is_refused() {
    let nested = ["{", "[", "("].map(|bracket| npy("<f4", "False", &bracket.repeat(40), &[]));
    for file in nested.into_iter().chain([b"\x93NUMPY\x02\x00\xff\xff\xff\xff{".to_vec()]) {
        let error = slice(file, "x.npy", Type::F32).unwrap_err();
        assert!(error.contains("its header is too long, or has too many brackets"), "{error}");
    }
    let brackets_as_data = npy("|u1", "False", "(9,)", b"{{{{{{{{{");
    assert_eq!(slice(brackets_as_data, "x.npy", Type::Signed(16)).unwrap().bytes, [b'{', 0].repeat(9));
}

#[test]
fn what_is_saved_is_read_back() {
    let pair = |ty: Type| Type::array(ty, 2);
    let values = [
        ("7.038531e-26-0.0j -inf+1e30j", pair(Type::Complex)),
        ("1+2j 3+4j\n5+6j 7+nanj", pair(pair(Type::Complex))),
        ("0.1 -1e300", pair(Type::F64)),
        ("-128 127", pair(Type::Signed(8))),
        ("1 2\n3 0x1ffff", pair(pair(Type::Word(17)))),
        ("true", Type::Bool),
    ];
    for (text, ty) in values {
        let value = load(text, "x.txt", Mode::Value, ty.clone()).unwrap();
        for path in ["x.txt", "x.csv", "x.npy", "x.bin"] {
            let saved = super::write_numbers(&value, Location::parse(path)).unwrap();
            assert_eq!(load(saved, path, Mode::Value, ty.clone()).as_ref(), Ok(&value), "{text} in {path}");
        }
    }
}

fn any_type() -> impl Strategy<Value = Type> {
    let words = [3, 8, 8, 16, 64, 163].map(Type::Word).into_iter().chain([5, 16, 128].map(Type::Signed));
    let scalars = words.chain([Type::Bool, Type::F32, Type::F64, Type::Complex, Type::Complex]);
    prop::sample::select(Vec::from_iter(scalars)).prop_recursive(2, 6, 3, |inner| {
        prop_oneof![
            3 => (inner.clone(), 1..4u32).prop_map(|(element, length)| Type::array(element, length)),
            1 => prop::collection::vec(inner, 1..4).prop_map(Type::tuple),
        ]
    })
}

/// Those that resemble a header, thousands or hex come often.
fn any_bits() -> impl Strategy<Value = u64> {
    let floats = [0.0, -0.0, 1.0, 1.125, 1e16, 1e30, 7.038531e-26, f32::NAN, f32::INFINITY];
    let part = || prop::sample::select(floats.to_vec()).prop_map(|part| u64::from(part.to_bits()));
    prop_oneof![0..3u64, 100..1000u64, any::<u64>(), (part(), part()).prop_map(|(re, im)| re | im << 32)]
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_value_reads_back(element in any_type(), length in 0..4u32, seeds in prop::collection::vec(any_bits(), 7)) {
        let mut seeds = seeds.iter().cycle();
        let scalar = |_, ty: &Type| Ok::<_, ()>(bits::unsigned((*seeds.next().unwrap() as i64).into(), ty.bits().unwrap()));
        let value = assemble(Type::array(element.clone(), length), scalar).unwrap().canonical();
        let whole = [(&value, Mode::Slice { mutable: true }, &element), (&value, Mode::Value, &value.ty)];
        let first = value.parts().pop();
        for (value, mode, ty) in whole.into_iter().chain(first.iter().map(|it| (it, Mode::Value, &element))) {
            for path in ["numbers:x.csv", "numbers:x.tsv", "numbers:x.npy", "numbers:x.txt", "x.TXT", "x.bin"] {
                match super::write_numbers(value, Location::parse(path)) {
                    Ok(saved) => prop_assert_eq!(load(saved, path, mode, ty.clone()), Ok(value.clone()), "{}", path),
                    Err(error) => prop_assert!(path.ends_with("npy") && error.message.contains("cannot hold")),
                }
            }
        }
    }
}

#[test]
fn mistakes_are_named_with_their_line() {
    let errors = [
        load("re,im\n1,2\n\n3,4\n", "x.csv", Mode::Value, Type::array(Type::Complex, 3)),
        slice("re,im\n1,2\n\n3,4x\n", "x.csv", Type::Complex),
        slice("oops,2\n3,4\n", "x.csv", Type::Complex),
        slice("1,2\n,4\n", "x.csv", Type::Complex),
        slice("1,2\n3\n", "x.txt", Type::Complex),
        slice("re,im\n1,\n3,\n", "x.csv", Type::Complex),
        slice("", "x.csv", Type::F32),
        slice("NA\n3\n", "x.csv", Type::F32),
        slice("1\n#N/A\n", "x.csv", Type::F32),
        slice("1,5\n2,5\n", "x.csv", Type::F32),
        slice("hello\n", "x.txt", Type::F32),
        slice("1\n1e50\n", "x.txt", Type::F32),
        slice("1\n2+3j\n", "x.txt", Type::F32),
        slice("1\n65536\n", "x.txt", Type::Word(16)),
        slice("1.5\n", "x.txt", Type::Word(16)),
        slice([1, 2], "x.bin", Type::Bool),
        slice("1 2 3 4 5 6 7 8 9", "x.npy", Type::F32),
        slice(npy("<f4", "False", "(2,)", &[0; 7]), "x.npy", Type::F32),
        slice(npy("<f4", "False", "(9223372036854775808, 4)", &[]), "x.npy", Type::F32),
        slice(npy("<U1", "False", "(1,)", &[0; 4]), "x.npy", Type::F32),
    ];
    insta::assert_snapshot!(errors.map(Result::unwrap_err).concat());
}

#[test]
fn what_could_be_misread_is_refused() {
    let cases = [
        ("x\n1.5\n\"\"\n3.5\n", Type::F32, "an empty cell on line 3"),
        ("deadbeef\ncafebabe\n12345678\n", Type::Word(32), "`deadbeef` on line 1"),
        ("time,value\n0.0,1.5\n0.1,2.5\n", Type::Complex, "a column `time`"),
        ("时间,幅度\n0,1\n", Type::Complex, "a column `时间`"),
        ("im\n1\n2\n", Type::Complex, "`im` on line 1, but none named `re`"),
        ("x,real\n1,2\n", Type::Complex, "`real` on line 1, but none named `im`"),
        ("1.5，2\n", Type::Complex, "`，` should be the ASCII `,`"),
        ("mag,phase\n1,0\n", Type::Complex, "a column `mag`"),
        ("re;im\n1,5;2\n3;4.000\n", Type::Complex, "`.` on line 3 may mark thousands"),
        ("1,5\r\n2,25\r\n", Type::Complex, "`1,5` on line 1, which may be one number or two"),
        ("Wert\n-1,5e-3\n1.234,5\n", Type::Complex, "`-1,5e-3` on line 2, which may be one number or two"),
        ("1,5\n", Type::F32, "may be one number or two"),
        ("1,234.5\n2,500.25\n", Type::Complex, "no mark for thousands"),
        ("1,234\t5\n2,500\t6\n", Type::Complex, "no mark for thousands"),
        ("1.5\nabout 2\n", Type::F32, "`about` on line 2"),
        ("imag part\n1.5\n", Type::Complex, "none named `re`"),
        ("1,000\n", Type::Word(32), "no mark for thousands"),
        ("1 234 567\n", Type::Word(32), "no mark for thousands"),
        ("1\u{a0}234\n", Type::Word(32), "no mark for thousands"),
        ("1.000\n2.000\n", Type::Word(32), "may be for thousands"),
        ("# time,value\n0.0,1.5\n", Type::Complex, "a column `time` on line 1"),
        ("# Dauer Pegel\n\n0.0 1.5\n", Type::Complex, "a column `Dauer` on line 1"),
        ("# time value\n0.0,1.5\n", Type::Complex, "a column `time` on line 1"),
        ("Aika (s) Arvo (V)\n0.0 1.5\n", Type::Complex, "a column `Aika (s)` on line 1"),
        ("# channel 1, channel 2\n0.5,1.5\n", Type::Complex, "a column `channel 1`"),
        ("# idx,data\n0.0,1.5\n", Type::Complex, "a column `idx`"),
        ("# Aika (s), Kanava 1\n0.0,1.5\n", Type::Complex, "a column `Aika (s)`"),
        ("x signal\n0.0 1.5\n", Type::Complex, "a column `x`"),
        ("time in s value in V\n0.0 1.5\n", Type::Complex, "6 names on line 1"),
        ("re1,im1,re2,im2\n1,2,3,4\n", Type::Complex, "several real or imaginary parts"),
        ("# imaginary and real parts\n1.0 2.0\n", Type::Complex, "4 names on line 1"),
        ("0,1\n1.5,2.5\n", Type::Complex, "may be a header that numbers the columns"),
        ("0\n1.0\n2.5\n", Type::F32, "may be a header that numbers the columns"),
        ("1 +2j\n", Type::Complex, "write `1+2j`"),
        ("1.5 -2e3i\n3 -4i\n", Type::Complex, "write `1.5-2e3i`"),
        ("time,value\n0.0,1.5\n", Type::F32, "2 named columns"),
        ("1.0 2.0\n3.0 4.0\n5.0\n", Type::F32, "1 cell on line 3, but 2 on line 1"),
        ("00000010\n00000020\n", Type::Word(32), "`@hex:x.csv` or `@dec:x.csv`"),
        ("00000000\n40000000\n", Type::F32, "may not be decimal"),
        ("0755\n644\n", Type::Word(32), "`0755` on line 1, which may not be decimal"),
        ("10\n1e5\n", Type::Word(32), "`1e5` on line 2, which may not be decimal"),
        ("1234\n0b10\n", Type::Word(32), "`0b10` on line 2, which may not be decimal"),
        ("word (hex)\n10\n", Type::Word(32), "may not be decimal"),
        ("ff\n10\n", Type::Word(32), "`ff` on line 1, which is not a decimal number"),
        ("a\nb\n1\n", Type::Word(32), "`a` on line 1"),
        ("\u{2013}1.5\n2\n", Type::F32, "on line 1"),
        ("1\n#NAME?\n2\n", Type::F32, "`#NAME?` on line 2"),
        ("1\n-1.#IND\n", Type::F32, "`-1.#IND` on line 2"),
    ];
    let error = slice("1,5\n2\n3,25\n", "x.txt", Type::F32).unwrap_err();
    assert!(error.contains("`1,5` on line 1, which may be one number or two"), "{error}");
    for (file, element, expected) in cases {
        let error = slice(file, "x.csv", element).unwrap_err();
        assert!(error.contains(expected), "{error}");
    }
}
