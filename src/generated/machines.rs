//! Machines: the shipped ones with other figures, and new ones built up from `least.toml`.
//!
//! A machine's text is the name of one of those, followed by overrides.

use super::marked::{optional, plain};
use super::random::Random;
use crate::diagnostics::{Diagnostic, Sources};
use crate::machine::{self, Machine, Operation, Override, Unit};

/// Meanings that a machine may have, by unit, each with the other keys of its row.
const OPTIONAL: [(&str, &str); 14] = [
    (
        "logic",
        "any_logic logic:inputs=2,table=2 logic:inputs=2,table=9 logic:inputs=2,table=13 logic:inputs=1,table=1 \
         logic:inputs=2,table=8 logic:inputs=2,table=6 logic:inputs=3,table=150 logic:inputs=3,table=202",
    ),
    (
        "shift",
        "sar rotl rotr window shl:words=2 shr:words=2 sar:words=2 rotl:words=2 rotr:words=2 shl:words=4 \
         shr:words=4 sar:words=4 rotl:words=4 rotr:words=4",
    ),
    (
        "add",
        "add:words=2 sub:words=2 add:words=4 sub:words=4 add:lane_bits=8 sub:lane_bits=8 add:lane_bits=16 \
         sub:lane_bits=16 add:lane_bits=32 sub:lane_bits=32",
    ),
    ("compare", "ne leu lts les select minu maxu mins maxs abs"),
    ("mul", "mul_low mul_high mul_full mul_add mul_sub divu divs remu rems"),
    ("clmul", "clmul_low clmul_high"),
    ("modular", "mod_add mod_sub mod_mul"),
    ("sbox", "sbox_8x8 sbox_4x4 sbox_6x4 sbox_8x32 gf_matrix"),
    ("perm", "permute:inputs=2 permute:inputs=2,words=2 permute:inputs=4,words=4"),
    ("field", "field_add field_sub field_mul binary_field_square"),
    ("load", "load_pair load_signed:bytes=1 load_signed:bytes=2"),
    ("store", "store_pair"),
    ("bus", "send_pair"),
    (
        "float",
        "complex_add complex_sub complex_mul complex_scale complex_conj complex_add_j complex_sub_j \
         complex_add_half complex_sub_half complex_add_j_half complex_sub_j_half complex_move complex_zero \
         accumulate_add accumulate_sub",
    ),
];

const SECOND_FORMS: &str = r#"MOV2:unit="add",does="move",reads=[FILES],writes=FILES
    ADD2:unit="logic",does="add",reads=[FILES,FILES],writes=FILES
    XOR2:unit="add",does="logic",inputs=2,table=6,reads=[FILES,FILES],writes=FILES
    SEND2:unit="move",does="send",reads=[FILES],writes=FILES
    LOAD2:unit="store",does="load",address=FILES,writes=FILES
    STORE2:unit="load",does="store",address=FILES,reads=[FILES]"#;

/// A machine has all of these or none, since a program that needs a missing one is refused.
const FLOATS: &str = "float_add float_sub float_mul float_div float_min float_max float_abs float_sqrt float_eq \
    float_lt float_le unsigned_to_float signed_to_float float_to_unsigned float_to_signed";

/// Custom instructions that random programs often have a use for, with `T` for a type.
const FUNCTIONS: [&str; 14] = [
    "(a: T, b: T, c: T) -> T { a + b + c }",
    "(a: T, b: T, c: T) -> T { a * b - c }",
    "(a: T, b: T, c: T) -> T { a ^ b ^ c }",
    "(a: T, b: T, c: T) -> T { (a | b) & c }",
    "(a: T, b: T) -> T { !(a ^ b) }",
    "(a: T, b: T) -> T { b - a }",
    "(a: T, b: T) -> T { min(a, b) }",
    "(a: T, b: T) -> bool { a < b }",
    "(a: T, b: T, count: u32) -> T { (a << count) + b }",
    "(a: T, count: u8) -> T { a >> count }",
    "(c: bool, a: T, b: T) -> T { if c { a } else { b } }",
    "(a: T) -> T { a ^ (a >> 1) }",
    "(a: T) -> T { a + 1 }",
    "(a: T) -> u8 { (a >> 4) as u8 }",
];

pub fn load(text: &str) -> Result<Machine, Diagnostic> {
    let mut words = text.split_whitespace();
    let file = words.next().and_then(machine::shipped).unwrap_or(include_str!("least.toml"));
    let overrides: Vec<Override> = words.map(|word| word.parse().expect("it is KEY=VALUE")).collect();
    let mut sources = Sources::default();
    let file = sources.add("machine", file);
    Machine::load(&sources, file, &overrides)
}

/// The marked text of a machine that loads, and the machine.
pub fn generate(random: &Random) -> (String, Machine) {
    loop {
        let mut text = if random.one_in(2) { varied(random) } else { fresh(random) };
        if random.one_in(3) {
            text += &custom_instructions(random);
        }
        if random.one_in(2) {
            text += &pipeline(random, &text);
        }
        if let Ok(machine) = load(&plain(&text)) {
            return (text, machine);
        }
    }
}

/// Each key of a real pipeline, with the values that it may be given.
const PIPELINE: [(&str, &str); 14] = [
    ("control.branch_cycles", "1 3"),
    ("control.delay_slots", "1 2 5"),
    ("control.hardware_loop", "true"),
    ("control.predication", "true"),
    ("control.immediate_bits", "0 5"),
    ("immediate_bits", "4 6 12 16 31"),
    ("memory.indexed", "false"),
    ("memory.offset_bits", "0 5 12"),
    ("memory.address_bits", "10 12 16"),
    ("memory.aligned", "true"),
    ("memory.banks", "1 2 3 8"),
    ("memory.bank_bytes", "1 8"),
    ("cache.miss_cycles", "1 7"),
    ("memory.post_increment", "true"),
];

/// Overrides for the machine of that `text`.
fn pipeline(random: &Random, text: &str) -> String {
    let Ok(machine) = load(&plain(text)) else { return String::new() };
    let own = (0..3).map(|_| {
        let (key, values) = random.pick(&[("latency", "1 2 6"), ("immediate_bits", "0 4 8 32")]);
        (format!("operations.{}.{key}", random.pick(&machine.operations).name), values)
    });
    let keys = Vec::from_iter(PIPELINE.map(|(key, values)| (key.to_owned(), values)).into_iter().chain(own));
    keys.iter()
        .filter(|_| random.one_in(3))
        .map(|(key, values)| optional(format!(" {key}={}", random.word_of(values))))
        .collect()
}

fn custom_instructions(random: &Random) -> String {
    let rows = (0..24).map(|number| {
        let function = random.pick(&FUNCTIONS).replace('T', random.word_of("u32 u32 u32 u8 u8 u16 u64 i32"));
        // Overrides are parted by spaces.
        let source = format!("pub fn f{function}").replace(' ', "\\t");
        optional(format!(
            " operations.CUSTOM{number}={{unit=\"custom\",does=\"function\",source=\"{source}\"}}"
        ))
    });
    optional(format!(" units.custom={{latency={}}}{}", random.word_of("1 1 3"), rows.collect::<String>()))
}

fn varied(random: &Random) -> String {
    let name = random.pick(machine::SHIPPED).0;
    let shipped = load(name).expect("it is shipped");
    let overrides = (0..random.pick(&[0, 0, 1, 2, 4, 7])).map(|_| {
        let (file, unit) = (random.pick(&shipped.files).name, random.pick(&shipped.units).name);
        let operation = random.pick(&shipped.operations).name;
        let (key, values) = match random.below(23) {
            0 | 1 => ("clusters".to_owned(), "1 2 3 4 5 8"),
            2..=5 => (format!("files.{file}.registers"), "4 4 5 6 8 12"),
            6 => (format!("files.{file}.read_ports"), "1 2 3 4"),
            7 => (format!("files.{file}.write_ports"), "1 2"),
            8 | 9 => (format!("units.{unit}.latency"), "1 2 3 5 11"),
            10 => (format!("units.{unit}.busy"), "1 2 4"),
            11 => (format!("units.{unit}.{}", random.word_of("pages count")), "0 1 2"),
            12 => ("slots".to_owned(), "1 2 3"),
            13 => ("simd".to_owned(), "true false"),
            14 => ("bundle_instructions".to_owned(), "1 2 3 4 5 8"),
            15 => ("receives".to_owned(), "1 3"),
            16 => ("word_bits".to_owned(), "32 64 128 256"),
            17 => (format!("files.{file}.access"), "own any"),
            18 => (format!("units.{unit}.clusters"), r#"["A"] ["B","C"] ["A","B"] ["X"] ["Y","T"]"#),
            19 => (format!("operations.{operation}.takes"), "1 2 4"),
            20 => (format!("operations.{operation}.writes"), r#"["drf"] ["krf"] ["acc"] ["drf","krf"]"#),
            21 => ("memory.program_bundles".to_owned(), "300 1000"),
            _ => ("memory.call_depth".to_owned(), "0 1 2"),
        };
        (key, random.word_of(values))
    });
    let overrides: std::collections::BTreeMap<_, _> = overrides.collect();
    overrides.iter().fold(name.to_owned(), |text, (key, value)| text + &optional(format!(" {key}={value}")))
}

fn fresh(random: &Random) -> String {
    let least = load("least").expect("it is a machine");
    // With these odds, a key is given one of the values.
    let set = |odds: u32, key: &str, values: &str| match random.one_in(odds) {
        true => optional(format!(" {key}={}", random.word_of(values))),
        false => String::new(),
    };
    let mut text = [
        "least".to_owned(),
        set(1, "clusters", "1 2 2 3 4 4 4 5 6 7 8"),
        set(3, "slots", "2 4"),
        set(2, "word_bits", "64 128 256"),
        set(4, "simd", "true"),
        set(4, "bundle_instructions", "1 2 3 6"),
        set(2, "receives", "2"),
        set(3, "memory.call_depth", "0 1 2"),
        set(3, "memory.post_increment", "true"),
    ]
    .concat();
    let files = &["drf", "krf", "extra"][..random.pick(&[1, 1, 2, 2, 3])];
    let (every_file, mut others) = (format!("{files:?}").replace(' ', ""), String::new());
    for file in files {
        let figures = [
            set(1, &format!("files.{file}.registers"), "4 4 5 6 8 16 32"),
            set(1, &format!("files.{file}.read_ports"), "1 2 2 3 4 8"),
            set(1, &format!("files.{file}.write_ports"), "1 1 2 4"),
            set(3, &format!("files.{file}.access"), "own"),
        ];
        match *file {
            "drf" => text += &figures.concat(),
            _ => {
                others +=
                    &format!(" files.{file}={{registers=32,read_ports=8,write_ports=4}}{}", figures.concat())
            }
        }
    }
    text += &optional(format!("{others} operations.MOV.writes={every_file}"));
    let has_dedicated_file = random.one_in(4);
    if has_dedicated_file {
        text += &optional(" files.acc={registers=8,read_ports=4,write_ports=2,dedicated=true}".to_owned());
    }
    let some_files = || match (has_dedicated_file, random.pick(files), random.below(4)) {
        (true, _, 0) => "[\"acc\"]".to_owned(),
        (true, file, 1) => format!("[{file:?},\"acc\"]"),
        (_, file, _) => format!("[{file:?}]"),
    };
    for Unit { name, pages, .. } in &least.units {
        let somewhere: Vec<_> = ["A", "B", "C", "D", "E", "F"].iter().filter(|_| random.one_in(2)).collect();
        text += &set(3, &format!("units.{name}.latency"), "2 2 3 4 9");
        text += &set(6, &format!("units.{name}.busy"), "2 3 6");
        text += &set(4, &format!("units.{name}.count"), "2");
        if *pages > 0 {
            text += &set(2, &format!("units.{name}.pages"), "1 1 2");
        }
        if name != "move" {
            text += &set(4, &format!("units.{name}.clusters"), &format!("{somewhere:?}").replace(' ', ""));
        }
    }
    for Operation { name, meaning, sources, result, .. } in &least.operations[1..] {
        let key = |key| format!("operations.{name}.{key}");
        if result.words > 0 {
            text += &set(3, &key("writes"), &every_file);
        }
        if meaning.shape().has_address {
            text += &set(6, &key("address"), "[\"drf\"]");
        }
        text += &set(6, &key("reads"), &format!("[{}]", "[\"drf\"],".repeat(sources.len())));
    }
    // A second form of what every machine has, which may suit the compiler better or not at all.
    for row in SECOND_FORMS.split_whitespace().filter(|_| random.one_in(6)) {
        let (name, keys) = row.split_once(':').expect("a row has a name");
        let keys: String =
            keys.split("FILES").map(str::to_owned).reduce(|a, b| a + &some_files() + &b).unwrap();
        text += &optional(format!(" operations.{name}={{{keys}}}"));
    }
    if random.one_in(4) {
        let rows =
            FLOATS.split(' ').map(|does| format!(" operations.{does}={{unit=\"float\",does={does:?}}}"));
        text += &rows.map(optional).collect::<String>();
    }
    let (mut number, scarcity) = (0, random.pick(&[1, 1, 2, 5]));
    for (unit, meanings) in OPTIONAL {
        let mut rows = String::new();
        for meaning in meanings.split_whitespace().filter(|_| random.one_in(scarcity)) {
            let (does, figures) = meaning.split_once(':').unwrap_or((meaning, ""));
            let has_xor_form = !matches!(unit, "load" | "store" | "bus" | "float") && random.one_in(4);
            for xors in [false, true].into_iter().take(1 + usize::from(has_xor_form)) {
                number += 1;
                let name = format!("operations.OP{number}");
                let xor = if xors { format!("xor={},", some_files()) } else { String::new() };
                let mut row =
                    format!(" {name}={{unit={unit:?},does={does:?},{xor}{figures}}}").replace(",}", "}");
                if unit != "store" {
                    row += &set(
                        3,
                        &format!("{name}.writes"),
                        &format!("{every_file} {every_file} {}", some_files()),
                    );
                }
                if matches!(unit, "mul" | "clmul" | "modular") && !matches!(does, "mul_add" | "mul_sub") {
                    row += &set(4, &format!("{name}.reads"), &format!("[{},{}]", some_files(), some_files()));
                }
                rows += &optional(row);
            }
        }
        text += &optional(rows);
    }
    text
}
