use crate::data::{Mode, Parameter, Type, Value};
use crate::diagnostics::{Colour, Sources};
use crate::driver::slot::Slot;

fn load(contents: impl Into<Vec<u8>>, path: &str, mode: Mode, ty: Type) -> Result<Value, String> {
    let parameter = Parameter { name: "x".to_owned(), mode, ty };
    super::read(contents.into(), path, &Slot::of(&parameter))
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
    let value = slice("-1 0x10 # two\n3.000e+00\n", "x.dat", Type::Signed(16));
    assert_eq!(value.unwrap().to_string(), "[-1, 16, 3]");
    let titled = slice("Capture 7\n\"\"\nvalue\n1\n-2\n", "x.csv", Type::Signed(16));
    assert_eq!(titled.unwrap().to_string(), "[1, -2]");
}

#[test]
fn bytes_are_never_parsed() {
    assert_eq!(slice("1,2\r\n", "x.csv", Type::BYTE).unwrap().bytes, b"1,2\r\n");
}

#[test]
fn arrays_of_either_order_and_endianness() {
    let by_columns = npy(">i2", "True", "(2, 3)", &[0, 1, 0, 4, 0, 2, 0, 5, 0, 3, 0xff, 0xfa]);
    assert_eq!(slice(by_columns, "x.npy", Type::Signed(32)).unwrap().to_string(), "[1, 2, 3, 4, 5, -6]");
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
            let saved = super::write(&value, path).unwrap();
            assert_eq!(load(saved, path, Mode::Value, ty.clone()).as_ref(), Ok(&value), "{text} in {path}");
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
        ("时间,幅度\n0,1\n", Type::Complex, "a column `幅度`"),
        ("im\n1\n2\n", Type::Complex, "`im` on line 1, but none named `re`"),
        ("x,real\n1,2\n", Type::Complex, "`real` on line 1, but none named `im`"),
        ("1.5，2\n", Type::Complex, "`，` should be the ASCII `,`"),
        ("mag,phase\n1,0\n", Type::Complex, "a column `phase`"),
        ("re;im\n1,5;2\n3;4.000\n", Type::Complex, "`.` on line 3 may mark thousands"),
    ];
    let error = slice("1,5\n2\n3,25\n", "x.txt", Type::F32).unwrap_err();
    assert!(error.contains("`1,5` on line 1, which may be one number or two"), "{error}");
    for (file, element, expected) in cases {
        let error = slice(file, "x.csv", element).unwrap_err();
        assert!(error.contains(expected), "{error}");
    }
}
