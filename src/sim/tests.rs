use dashu_int::UBig;

use super::{Cause, Failure, Outcome, Simulator, loader};
use crate::asm::tests::assemble;
use crate::data::{TrapKind, Type, Value};
use crate::machine::Machine;

fn run_on(machine: &Machine, body: &str, arguments: &[Value]) -> Result<Outcome, Failure> {
    super::run(&assemble(machine, body).unwrap(), machine, arguments, 1000, None)
}

fn result(machine: &str, body: &str) -> UBig {
    run_on(&Machine::for_test(machine, &[]), body, &[]).unwrap().result.raw()
}

fn cause(machine: &str, body: &str) -> Cause {
    match run_on(&Machine::for_test(machine, &[]), body, &[]) {
        Err(Failure::Fault(fault)) => *fault.cause,
        other => panic!("expected a fault, got {other:?}"),
    }
}

fn bytes(bytes: &[u8]) -> Value {
    Value { ty: Type::array(Type::BYTE, bytes.len() as u32), bytes: bytes.to_vec() }
}

#[test]
fn a_bundle_reads_registers_and_memory_before_it_writes() {
    let body = ".result u128 at 0\n.data 16 [5]
        { A: MOV A.drf.0 = 1 | B: MOV B.drf.0 = 2 }
        { A: MOV A.drf.0 = B.drf.0 | B: MOV B.drf.0 = A.drf.0 | C: STORE8 [16] = 9 | D: LOAD8 D.drf.0 = [16] }
        { C: LOAD8 C.drf.0 = [16] }
        { A: STORE32 [0] = A.drf.0 | B: STORE32 [4] = B.drf.0 | C: STORE32 [8] = C.drf.0 | D: STORE32 [12] = D.drf.0 | halt }";
    assert_eq!(result("crypto4", body), UBig::from(0x5_00000009_00000001_00000002_u128));
}

#[test]
fn a_register_keeps_its_old_value_until_the_result_arrives() {
    let after = |wait: usize| {
        let start = ".result u8 at 0\n.page A.fmul.0 = prime_field(101)\n{ A: MOV A.drf.0 = 20 }";
        let idle = "{ }".repeat(wait);
        result(
            "ecc4",
            &format!(
                "{start}{{ A: FMUL A.drf.0 = A.drf.0, 6 page 0 }}{idle}{{ D: STORE8 [0] = A.drf.0 | halt }}"
            ),
        )
    };
    assert_eq!((after(6), after(7)), (UBig::from(20u8), UBig::from(19u8)));
}

#[test]
fn wide_operands_span_clusters_and_immediates_are_zero_extended() {
    let identity = |word: u32| (0..32).map(|bit| (32 * word + bit).to_string()).collect::<Vec<_>>().join(",");
    let body = format!(
        ".result u64 at 0\n.page C.perm.0 = permutation [{}]\n.page D.perm.1 = permutation [{}]
        {{ A: MOV A.krf.0 = 0xffffffff | B: MOV B.krf.0 = 0x10 }}
        {{ A+B: ADD64 (A.drf.0, B.drf.0) = (A.krf.0, B.krf.0), 3 }}
        {{ C+D: PERM64_XOR (C.drf.0, D.drf.0) = A.drf.0, B.drf.0, (B.krf.0, A.krf.0) page (0, 1) }}
        {{ A: STORE32 [0] = C.drf.0 | B: STORE32 [4] = D.drf.0 | halt }}",
        identity(1),
        identity(0)
    );
    assert_eq!(result("crypto4", &body), UBig::from(0xfffffffd_00000001_u64));
}

#[test]
fn memory_is_little_endian_and_unaligned_and_addresses_wrap() {
    let body = ".result u256 at 0\n.data 0x40 [1, 2, 3, 4, 5, 6, 7, 8]
        { C: MOV C.drf.0 = 0x45 | D: MOV D.drf.0 = 0x80000001 }
        { D: LOAD16 D.drf.1 = [C.drf.0 - 4] }
        { D: LOAD256 D.drf.2 = [C.drf.0 + D.drf.0 * 2] }
        { C: SHL C.drf.1 = D.drf.1, 232 }
        { C: OR C.drf.1 = C.drf.1, D.drf.2 }
        { D: STORE256 [0] = C.drf.1 | halt }";
    assert_eq!(result("ecc4", body), (UBig::from(0x0302u16) << 232) + 8u8);
}

#[test]
fn slices_are_placed_after_static_memory_and_outputs_are_read_back() {
    let machine = Machine::for_test("crypto4", &["memory.data_bytes=100"]);
    let body = ".param from: &[u8] at 0\n.param to: &mut [u8] at 8\n.result u32 at 16
        { A: LOAD32 A.drf.0 = [0] | B: LOAD32 B.drf.0 = [8] | C: LOAD32 C.drf.0 = [12] }
        { A: LOAD8 A.drf.1 = [A.drf.0 + 1] }
        { A: STORE8 [B.drf.0] = A.drf.1 | B: STORE32 [16] = C.drf.0 | halt }";
    let outcome = run_on(&machine, body, &[bytes(&[1, 2]), bytes(&[7, 8, 9])]).unwrap();
    assert_eq!(
        (outcome.result.raw(), outcome.outputs, outcome.cycles),
        (UBig::from(3u8), vec![bytes(&[2, 8, 9])], 3)
    );
    let Err(Failure::Loading(error)) = run_on(&machine, body, &[bytes(&[1, 2]), bytes(&[0; 37])]) else {
        panic!()
    };
    assert_eq!(error.message, "`to` takes 37 bytes, and the machine's memory has 36 left");
}

const COUNTDOWN: &str = "{ A: MOV A.drf.0 = 3 }
    top: { call step }
    { branch top if A.drf.0 gtu 0 }
    { halt }
    step: { A: SUB32 A.drf.0 = A.drf.0, 1 | B: STORE8 [A.drf.0] = 7 | return }";

#[test]
fn bundles_are_counted() {
    let outcome = run_on(&Machine::for_test("crypto4", &[]), COUNTDOWN, &[]).unwrap();
    assert_eq!((outcome.cycles, outcome.bundle_counts), (11, vec![1, 3, 3, 1, 3]));
}

#[test]
fn a_cloned_state_goes_on_like_the_original() {
    let machine = Machine::for_test("crypto4", &[]);
    let program = assemble(&machine, COUNTDOWN).unwrap();
    let simulator = Simulator::new(&program, &machine);
    let mut state = simulator.start(loader::load(&program, &machine, &[]).unwrap().0);
    simulator.advance(&mut state, 4, &mut |_| {}).unwrap();
    let mut copy = state.clone();
    simulator.advance(&mut copy, u64::MAX, &mut |_| {}).unwrap();
    assert_eq!((state.cycle, &state.memory[..4]), (4, &[0, 0, 0, 7][..]));
    assert_eq!((copy.cycle, &copy.memory[..4]), (11, &[0, 7, 7, 7][..]));
}

#[test]
fn the_trace_shows_each_cycle_and_its_writes() {
    let machine = Machine::for_test("crypto4", &[]);
    let mut lines = Vec::new();
    let program = assemble(&machine, COUNTDOWN).unwrap();
    super::run(&program, &machine, &[], 100, Some(&mut |line| lines.push(line.to_owned()))).unwrap();
    insta::assert_snapshot!(lines.join("\n"));
}

#[test]
fn a_trapping_bundle_completes_before_its_values_are_shown() {
    let body = ".trap 0 bounds\n.trap 1 assert_eq shows [u8; 1] at 0, 1
        { A: MOV A.drf.0 = 0x80000000 }
        { trap 0 if A.drf.0 gts 0 }
        { A: STORE16 [0] = 0x0201 | trap 1 if A.drf.0 gtu 0 }
        { halt }";
    let expected =
        Cause::Trap { kind: TrapKind::Unequal, position: None, shown: vec![bytes(&[1]), bytes(&[2])] };
    assert_eq!(cause("crypto4", body), expected);
}

#[test]
fn dynamic_rules() {
    let unwritten = |register: &str| Cause::Unwritten { register: register.to_owned() };
    assert_eq!(cause("crypto4", "{ A: MOV A.drf.0 = B.krf.63 | halt }"), unwritten("B.krf.63"));
    assert_eq!(
        cause("ecc4", "{ D: LOAD8 D.drf.0 = [0] }\n{ D: STORE8 [D.drf.0] = 1 | halt }"),
        unwritten("D.drf.0")
    );
    let outside = Cause::OutsideMemory { address: 0xffffd, size: 1 << 20 };
    assert_eq!(
        cause("crypto4", "{ A: LOAD32 A.drf.0 = [0xffffc] }\n{ A: STORE32 [0xffffd] = 0 | halt }"),
        outside
    );
    assert_eq!(
        cause("crypto4", "{ A: STORE32 [0] = 1 | B: STORE8 [3] = 1 | halt }"),
        Cause::StoredTwice { address: 3 }
    );
    assert_eq!(cause("crypto4", "{ return }"), Cause::ReturnWithoutCall);
    assert_eq!(cause("crypto4", "top: { jump top }"), Cause::OutOfCycles);
}

#[test]
fn calls_nest_as_deep_as_the_machine_says() {
    let nested = |depth| {
        format!(
            "{}end: {{ halt }}",
            (0..depth).map(|level| format!("{{ call f{level} }} f{level}: ")).collect::<String>()
        )
    };
    assert_eq!(run_on(&Machine::for_test("crypto4", &[]), &nested(32), &[]).unwrap().cycles, 33);
    assert_eq!(cause("crypto4", &nested(33)), Cause::CallsTooDeep { depth: 32 });
}

#[test]
fn a_pair_holds_the_first_word_of_memory_in_its_odd_register() {
    let body = ".result u64 at 0\n.data 8 [1, 0, 0, 0, 2, 0, 0, 0]
        { X: LOADPAIR (X.drf.1, X.drf.0) = [8] } { }
        { X: STORE32 [0] = X.drf.0 } { X: STORE32 [4] = X.drf.1 | halt }";
    assert_eq!(result("dsp4", body), UBig::from(0x1_00000002_u64));
}

#[test]
fn an_increment_is_seen_by_the_next_bundle_only() {
    let body = ".result u32 at 0
        { X: MOV X.drf.0 = 2 }
        { X: STORE8 [X.drf.0 -= 2] = 0xaa | X: SEND Y.drf.0 = X.drf.0 }
        { X: STORE8 [X.drf.0 += 3] = 0xbb | Y: STORE8 [1] = Y.drf.0 }
        { X: STORE8 [X.drf.0] = 0xcc | halt }";
    assert_eq!(result("dsp4", body), UBig::from(0xcc_aa_02_bb_u32));
}

#[test]
fn a_pipelined_simd_loop_computes_a_dot_product() {
    let (_, body) = include_str!("../../examples/dot.s").split_once(".machine dsp4").unwrap();
    let samples = |sample: fn(f32) -> [f32; 2]| Value {
        ty: Type::array(Type::Complex, 32),
        bytes: (0..32u8).flat_map(|index| sample(index.into())).flat_map(f32::to_le_bytes).collect(),
    };
    let arguments = [samples(|n| [n, 1.0]), samples(|n| [2.0, n])];
    let outcome = run_on(&Machine::for_test("dsp4", &[]), body, &arguments).unwrap();
    // Each product is n + (n^2 + 2)j.
    assert_eq!((outcome.result.to_string().as_str(), outcome.cycles), ("496.0+10480.0j", 18));
}
