//! `--emit c` and `--target native`. These need only `cc`; `scripts/c.sh` tries other compilers and processors.

mod paths;
mod safety;

use std::process::Command;

use crate::{Folder, MIX};

const STRICT: &str = "-std=c11 -pedantic -Wall -Wextra -Werror";

impl Folder {
    /// Runs a program that must succeed, and gives what it prints.
    fn system(&self, line: &str) -> String {
        let finished = Command::new("sh").args(["-c", line]).current_dir(self.path("")).output().unwrap();
        assert!(finished.status.success(), "{line}\n{}", String::from_utf8_lossy(&finished.stderr));
        String::from_utf8(finished.stdout).unwrap()
    }

    fn agrees_natively(&self, line: &str, options: &str) {
        let mut native = self.command(&format!("{line} {options} --target native --json"));
        let finished = native.env("CFLAGS", format!("{STRICT} -O1")).output().unwrap();
        assert!(finished.status.success(), "{line} {options}\n{}", String::from_utf8_lossy(&finished.stderr));
        let given: serde_json::Value = serde_json::from_slice(&finished.stdout).unwrap();
        assert_eq!(given, self.json(&format!("{line} --target interp")), "{line} {options}");
    }
}

#[test]
fn the_example_in_c_prints_a_digest() {
    let folder = Folder::with(&[("main.c", include_str!("../../examples/from_c/main.c"))]);
    let summary = folder.json("build std::sha256 --entry hash --emit c -o sha256.c");
    assert_eq!(summary["header"], "sha256.h");
    let digest = folder.system(&format!("cc {STRICT} main.c sha256.c -o digest && ./digest abc"));
    assert_eq!(digest, "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad\n");
}

#[test]
fn a_caller_sees_types_statuses_and_two_headers_at_once() {
    let kernels = "
        struct Entry { tag: u8, wide: u100, scale: f64 }
        pub fn pick(entries: &[Entry], at: u5, by: u8) -> (i16, u100) {
            (-((entries[at].tag / by) as i16), entries[at].wide + entries[at].scale as u100)
        }
        pub protect fn bump(entries: &mut [Entry]) { for i in 0..entries.len() { entries[i].tag += 1; } }";
    let main = r#"
        #include <stdio.h>
        #include "pick.h"
        #include "bump.h"
        #include "pick.h"
        int main(void) {
            cdsl_k_Entry entries[2] = {{0, {{0, 0}}, 0}, {8, {{~0ull, 1}}, 2.5}}, spare[2];
            cdsl_tuple_i16_u100 result;
            printf("%d ", cdsl_k_bump(entries, 2, spare) + cdsl_k_pick(entries, 2, 0xe1, 3, &result));
            printf("%d %d %d ", result.item0, (int)result.item1.limb[0], (int)result.item1.limb[1]);
            printf("%d", cdsl_k_pick(entries, 2, 2, 3, &result) == CDSL_OUT_OF_BOUNDS);
            printf("%d", cdsl_k_pick(entries, 2, 1, 0, &result) == CDSL_DIVISION_BY_ZERO);
            printf("%d", cdsl_k_pick(entries, 1u << 26, 1, 1, &result) == CDSL_SLICE_TOO_LONG);
        }"#;
    let folder = Folder::with(&[("k.cdsl", kernels), ("main.c", main)]);
    ["pick", "bump"]
        .iter()
        .for_each(|name| _ = folder.json(&format!("build k.cdsl --entry {name} --emit c -o {name}.c")));
    assert_eq!(folder.system(&format!("cc {STRICT} main.c pick.c bump.c && ./a.out")), "0 -3 1 2 111");
}

#[test]
fn any_name_is_safe() {
    let source = "
        struct FILE { int: u8, 密钥: u16, errno: [u8; 2] }
        const NULL: [u8; 2] = [3, 4];
        #[no_inline] fn memcpy(double: u32, _Bool: u32) -> u32 { double * _Bool }
        #[no_inline] fn 加(Load32: u32, TRY: u32) -> u32 { Load32 + NULL[TRY] as u32 }
        pub fn main(void: FILE, result: u32, Kernel: &mut [u8], Kernel_length: u32, size_t: u32, stdin: u32) -> FILE {
            Kernel[size_t] = 加(memcpy(result, Kernel_length), stdin) as u8;
            FILE { int: void.errno[1], 密钥: void.密钥 + 1, errno: NULL }
        }";
    let folder = Folder::with(&[("*/a-\"??\\.cdsl", source)]);
    let arguments =
        "void=FILE{int:1,密钥:2,errno:[5,6]} result=3 Kernel=0000 Kernel_length=5 size_t=1 stdin=1";
    folder.agrees_natively(&format!("run */a-\"??\\.cdsl {arguments}"), "");
}

#[test]
fn protection_changes_no_result() {
    let source = "
        struct Sample { tag: u8, value: f32 }
        pub fn mix(key: u64, data: &mut [u32], x: f32, y: f32) -> [Sample; 2] {
            let mut state = key;
            for i in 0..data.len() {
                for round in 0..6 { state = (state ^ state << 5) + (state >> 3 | key) - round as u64; }
                data[i] ^= state as u32;
            }
            [Sample { tag: state as u8, value: x * y + y }; 2]
        }";
    let folder = Folder::with(&[("k.cdsl", source), ("protect.cdsl", include_str!("../protect.cdsl"))]);
    for options in ["", "--lanes 3", "--protect-scheme eddi"] {
        folder.agrees_natively(
            "run k.cdsl key=77 data=random:5 x=0.0/0.0 y=-(0.0/0.0)",
            &format!("--protect all {options}"),
        );
    }
    folder.agrees_natively("test protect.cdsl", "");
}

/// Each kernel has one operation with a telling constant, and the optimiser must keep it for each lane.
#[test]
fn the_optimiser_keeps_the_copies() {
    let source = "pub fn f(mut x: u32, n: u32) -> u32 { for i in 0..n { x = x * x + 1237 ^ i; } x }";
    let folder = Folder::with(&[("k.cdsl", source)]);
    let copies = |code: &str| {
        folder.write("k.c", code);
        folder.system("cc -O2 -fno-unroll-loops -S -o - k.c").matches("1237").count()
    };
    let code = |options: &str| folder.run(&format!("build k.cdsl --emit c {options}")).output;
    let once = copies(&code(""));
    assert!(once > 0);
    for (options, lanes) in [("", 2), ("--lanes 3", 3), ("--protect-scheme eddi", 2)] {
        assert!(copies(&code(&format!("--protect all {options}"))) >= lanes * once, "{options}");
    }
    let without_barriers = code("--protect all")
        .replace("__asm__ qualifier(\"\" : place(x))", "")
        .replace("Erase(Given, 0);", "");
    assert_eq!(copies(&without_barriers), once, "the optimiser would merge them if it could");
}

/// The barrier through which a lane gets its copy of `x` is made to flip a bit of it.
#[test]
fn two_lanes_detect_a_fault_and_three_repair_it() {
    let source = "pub protect fn f(mut x: u32) -> u32 { for i in 0..20 { x = (x ^ x >> 3) + i; } x }";
    let folder = Folder::with(&[("k.cdsl", source)]);
    let right = folder.json("run k.cdsl x=99 --target interp")["result"].to_string();
    for (options, expected) in
        [("", "7"), ("-DCDSL_VECTORS=0", "7"), ("--protect-scheme eddi", "7"), ("--lanes 3", &right)]
    {
        let (flag, options) = if options.starts_with("-D") { (options, "") } else { ("", options) };
        let code = folder.run(&format!("build k.cdsl --emit c {options}")).output;
        assert_eq!(code.contains("WordLanes32"), !options.contains("eddi"));
        let barrier = "uint32_t Opaque32(uint32_t x) {";
        let faulty =
            code.replace(barrier, &format!("{barrier} static int done; if (x == 99 && !done++) x ^= 64;"));
        let main =
            "int main(void) { uint32_t y, status = cdsl_k_f(99, &y); printf(\"%u\", status ? status : y); }";
        folder.write("k.c", format!("#include <stdio.h>\n{faulty}{main}"));
        assert_eq!(folder.system(&format!("cc -O2 {flag} k.c && ./a.out")), expected, "{flag}{options}");
    }
}

#[test]
fn a_result_that_is_stored_in_the_wrong_place_is_a_fault() {
    let folder = Folder::with(&[("k.cdsl", "pub protect fn f(x: u32) -> u32 { x + 1 }")]);
    let code = folder.run("build k.cdsl --emit c").output;
    let faulty = code.replace("COPY(Given->result,", "COPY(Given->result + 4,");
    let main = "int main(void) { uint32_t y[2] = {0}; return cdsl_k_f(1, y) != CDSL_FAULT_DETECTED; }";
    folder.write("k.c", faulty + main);
    folder.system("cc -O2 k.c && ./a.out");
}

#[test]
fn native_runs_vectors_and_explains_traps() {
    let source = "
        pub fn double(x: u8) -> u8 { assert_eq(x >> 7, 0); 2 * x }
        pub fn spin(x: u8) { while x > 0 {} }";
    let folder = Folder::with(&[("k.cdsl", source), ("k.rsp", "X = 02\nY = 04\n\nX = 03\nY = 07\n")]);
    let tally = folder.json_with_status("vectors k.cdsl k.rsp --entry double return=Y --target native", 1);
    assert_eq!((&tally["passed"], &tally["failed"]), (&1.into(), &1.into()));
    let [native, interpreted] = ["native", "interp"]
        .map(|target| folder.run(&format!("run k.cdsl --entry double x=200 --target {target}")));
    assert_eq!((native.status, native.errors), (3, interpreted.errors));
    let endless = folder.run("run k.cdsl --entry spin x=1 --target native --max-cycles 1");
    assert!(endless.status == 3 && endless.errors.contains("did not stop"), "{}", endless.errors);
}

#[test]
fn mistakes_are_named_and_lose_nothing() {
    let folder = Folder::with(&[("k.cdsl", MIX), ("mine.h", "int mine;")]);
    for (compiler, cause) in
        [("no-such-cc", "cannot run the C compiler `no-such-cc`"), ("cc --no-such-flag", "built no program")]
    {
        let finished =
            folder.command("run k.cdsl key=1 data=00 --target native").env("CC", compiler).output().unwrap();
        let errors = String::from_utf8(finished.stderr).unwrap();
        assert!(finished.status.code() == Some(1) && errors.contains(cause), "{errors}");
    }
    for (line, status, cause) in [
        ("build k.cdsl --emit c -o mine.c", 1, "would overwrite `mine.h`"),
        ("build k.cdsl --emit c -o mine.h", 2, "the name that the header gets"),
        ("build k.cdsl --target native", 2, "`--emit c`"),
        ("inject k.cdsl key=1 data=00 --target native", 2, "needs a machine, not `native`"),
    ] {
        let outcome = folder.run(line);
        assert!(outcome.status == status && outcome.errors.contains(cause), "{line}\n{}", outcome.errors);
    }
    assert_eq!((folder.read("mine.h").as_str(), folder.path("mine.c").exists()), ("int mine;", false));
}

#[test]
fn a_build_script_gets_the_same_c() {
    let code = cdsl::build_c("std::md5", "hash").unwrap();
    let built = Folder::with(&[]).json("build std::md5 --entry hash --emit c");
    assert_eq!((&built["text"], &built["header"]), (&code.source.into(), &code.header.into()));
    assert!(
        cdsl::build_c(MIX, "mix")
            .unwrap()
            .header
            .contains("cdsl_mix(uint32_t key, uint8_t *data, size_t data_length")
    );
}
