//! `protect` and `cdsl inject`.

use super::{Folder, MIX};

const PARTIAL: &str = include_str!("../protect.cdsl");
const AES: &str = include_str!("../../examples/protection/aes.cdsl");

/// It has pairs, a loop, a branch on data, and a call.
const SIGNAL: &str = "
#![target(dsp4)]
#[no_inline]
fn turn(z: complex) -> complex { z * (0.5 + 1j) }
pub fn signal(zs: &mut [complex]) -> f32 {
    let mut peak: f32 = 0.0;
    for i in 0..zs.len() {
        if zs[i].im > peak { (peak, zs[i]) = (zs[i].im, turn(zs[i])); }
    }
    peak
}";

#[test]
fn partial_protection_changes_no_result() {
    let folder = Folder::with(&[("partial.cdsl", PARTIAL)]);
    for options in [
        "",
        "--target dsp4",
        "--target ecc4",
        "--protect-scheme eddi",
        "--lanes 4 --set files.drf.registers=6",
    ] {
        assert_eq!(folder.json(&format!("test partial.cdsl --effort 0 {options}"))["passed"], 6, "{options}");
    }
}

#[test]
fn every_scheme_gives_the_plain_results_and_survives_assembly() {
    let tuned = SIGNAL.replace("pub fn", "pub protect(check = [load, store, call]) fn");
    let folder = Folder::with(&[("signal.cdsl", SIGNAL), ("tuned.cdsl", &tuned)]);
    let plain = folder.json("run signal.cdsl zs=random:9 --target interp");
    for kernel in [
        "signal.cdsl --protect all",
        "signal.cdsl --protect all --lanes 3",
        "signal.cdsl --protect all --protect-scheme eddi",
        "tuned.cdsl",
        "tuned.cdsl --lanes 3",
    ] {
        folder.json(&format!("build {kernel} -o out.s"));
        let run = folder.json("sim out.s zs=random:9");
        assert_eq!((&run["result"], &run["outputs"]), (&plain["result"], &plain["outputs"]), "{kernel}");
    }
}

#[test]
fn one_simd_instruction_serves_both_lanes() {
    let text = "#![target(dsp4)]
        pub fn orbit(mut z: complex, c: complex) -> complex { for _ in 0..20 { z = z * z + c; } z }";
    let folder = Folder::with(&[("signal.cdsl", text)]);
    let [plain, protected] = ["none", "all"].map(|extent| {
        folder.json(&format!("build signal.cdsl --protect {extent}"))["instructions"].as_f64().unwrap()
    });
    assert!(plain < protected && protected <= 1.5 * plain, "{protected} against {plain}");
}

#[test]
fn lanes_show_in_the_ir_only_where_protection_reaches() {
    let text = "pub fn f(protect a: u32, b: u32) -> (u32, u32) { (a + 1, b ^ 9) }";
    let folder = Folder::with(&[("f.cdsl", text)]);
    let ir = folder.run("build f.cdsl --emit ir --lanes 3").output;
    assert!(ir.contains(": u32 x 3 = add") && ir.contains(": u32 = xor"), "{ir}");
    assert!(!folder.run("build f.cdsl --emit ir --protect none").output.contains(" x "));
}

#[test]
fn a_mark_on_a_constant_is_not_lost() {
    let text = "fn mask(protect key: u32, x: u32) -> u32 { key ^ x }
        pub fn scalar(x: u32) -> u32 { protect let key: u32 = 0x1234; rotl(x ^ key, 3) }
        pub fn array(x: u32) -> u32 { protect let key: [u32; 2] = [5, 6]; (x ^ key[0]) + key[1] }
        pub fn passed(x: u32) -> u32 { mask(3, x) }";
    let folder = Folder::with(&[("f.cdsl", text)]);
    for entry in ["scalar", "array", "passed"] {
        let findings = folder.json(&format!("inject f.cdsl --entry {entry} x=1 --exhaustive"));
        assert!(findings["sdc"] == 0 && findings["unprotected"]["sdc"] != 0, "{entry}: {findings}");
    }
}

#[test]
fn a_faulty_ciphertext_escapes_only_without_protect() {
    let folder = Folder::with(&[("aes.cdsl", AES)]);
    let inject = |options: &str| {
        folder.json(&format!("inject aes.cdsl key=random:16 block=random:16 --effort 0 {options}"))
    };
    let guarded = inject("--entry guarded --runs 2000");
    assert!(guarded["sdc"] == 0 && guarded["detected"].as_u64() > Some(100), "{guarded}");

    let fault = guarded["unprotected"]["lines"][0]["example"].as_str().unwrap();
    let faulty = inject(&format!("--entry guarded --protect none --replay {fault}"));
    let right = folder.json("run aes.cdsl --entry plain key=random:16 block=random:16 --target interp");
    assert_eq!(faulty["outcome"], "sdc");
    assert!(faulty["result"].is_string() && faulty["result"] != right["result"]);
}

#[test]
fn merged_shards_print_what_the_whole_campaign_does() {
    let folder = Folder::with(&[("mix.cdsl", MIX)]);
    let campaign = "inject mix.cdsl key=1 data=0102 --exhaustive --protect all --site memory";
    for shard in 1..=2 {
        folder.write(&format!("{shard}.json"), folder.run(&format!("{campaign} --shard {shard}/2")).output);
    }
    assert_eq!(folder.json("inject --merge 2.json 1.json"), folder.json(campaign));
    folder.write("later.json", folder.read("2.json").replace("\"format\":1", "\"format\":2"));
    for (files, reason) in [
        ("1.json later.json", "has format 2"),
        ("1.json", "2 of 2 is missing"),
        ("1.json 1.json", "twice"),
        ("mix.cdsl", "not the JSON"),
    ] {
        let outcome = folder.run(&format!("inject --merge {files}"));
        assert!(outcome.status == 1 && outcome.errors.contains(reason), "{}", outcome.errors);
    }
}

#[test]
fn wrong_campaigns_are_refused() {
    let folder = Folder::with(&[("mix.cdsl", MIX)]);
    for (options, reason) in [
        ("--target interp", "needs a machine"),
        ("--shard 0/2", "I from 1 to N"),
        ("--replay 0:Q.drf.0:0", "no register `Q.drf.0`"),
        ("--replay 0:A.drf.0:32", "the bit is a number below 32"),
        ("--protect all --protect-scheme eddi --lanes 3", "EDDI has two copies"),
    ] {
        let outcome = folder.run(&format!("inject mix.cdsl key=1 data=0102 {options}"));
        assert!(outcome.status == 2 && outcome.errors.contains(reason), "{options}: {}", outcome.errors);
    }
}

#[test]
fn a_campaign_with_no_fault_is_refused() {
    let folder = Folder::with(&[("idle.cdsl", "pub fn idle() {}"), ("mix.cdsl", MIX)]);
    let mut empty = folder.json("inject mix.cdsl key=1 data=0102 --exhaustive");
    empty["trials"] = 0.into();
    folder.write("empty.json", empty.to_string());
    for (options, reason) in [
        ("idle.cdsl", "no fault"),
        ("idle.cdsl --site memory --exhaustive", "no fault"),
        ("idle.cdsl --site cache --shard 1/2", "no fault"),
        ("--merge empty.json", "no fault"),
        ("mix.cdsl key=1 data=0102 --runs 0", "--runs"),
        ("mix.cdsl key=1 data=0102 --site cache --replay 0:0x0:0", "the cache does not hold"),
    ] {
        let outcome = folder.run(&format!("inject {options}"));
        assert!(outcome.status == 2 && outcome.errors.contains(reason), "{options}: {}", outcome.errors);
    }
    assert_eq!(folder.json("inject mix.cdsl key=1 data=0102 --runs 1 --shard 9/9")["trials"], 0);
}

#[test]
fn options_that_would_protect_nothing_are_refused() {
    let bare = "pub fn bare(x: u32) -> u32 { x + 1 }\ntest \"bare\" { assert_eq(bare(1), 2); }\n";
    let both = format!("{bare}{}", bare.replace("bare", "marked").replace("pub", "pub protect"));
    let folder = Folder::with(&[("bare.cdsl", bare), ("both.cdsl", &both)]);
    for (line, advice) in [
        ("run both.cdsl --entry bare x=1 --lanes 3", "--protect all"),
        ("run bare.cdsl x=1 --lanes 3 --target interp", "--protect all"),
        ("run both.cdsl --entry marked x=1 --lanes 3 --protect none", "leave out"),
        ("build bare.cdsl --protect-scheme lanes", "--protect all"),
        ("build bare.cdsl --emit c --lanes 2", "--protect all"),
        ("compare bare.cdsl x=1 --protect-scheme eddi", "--protect all"),
        ("inject bare.cdsl x=1 --lanes 3", "--protect all"),
        ("check bare.cdsl --lanes 3", "--protect all"),
        ("test bare.cdsl --lanes 3", "--protect all"),
        ("test both.cdsl --filter bare --lanes 3", "--protect all"),
        ("test both.cdsl --lanes 3 --protect none", "leave out"),
    ] {
        let outcome = folder.run(line);
        let says_why = outcome.errors.contains("would protect nothing") && outcome.errors.contains(advice);
        assert!(outcome.status == 2 && says_why, "{line}: {}", outcome.errors);
    }
    assert_eq!(folder.json("test bare.cdsl both.cdsl --lanes 3")["passed"], 3);
    assert_eq!(folder.json("check bare.cdsl both.cdsl --lanes 3 --target crypto4")["errors"], 0);
    assert_eq!(folder.json("inject both.cdsl --entry marked x=1 --lanes 3")["unprotected"]["detected"], 0);
}

#[test]
fn every_byte_of_a_slice_reaches_every_lane_and_is_compared() {
    let text = "pub protect fn shift(data: &mut [u8], ends: &mut [(u8, f32); 2]) {
        for i in 0..data.len() { data[i] += 1; }
        ends[0].0 += 1;
    }";
    let folder = Folder::with(&[("shift.cdsl", text)]);
    for options in ["", "--target dsp4", "--target ecc4 --lanes 4"] {
        folder.json(&format!("build shift.cdsl --scheduler unified {options} -o out.s"));
        for length in [0, 7, 1181] {
            let arguments = format!("data=random:{length} ends=[(1,0.0/0.0),(2,1.5)]");
            let [run, plain] = ["sim out.s", "run shift.cdsl --target interp"]
                .map(|command| folder.json(&format!("{command} {arguments}")));
            assert_eq!(run["outputs"], plain["outputs"], "{options}, {length}");
        }
    }
}

#[test]
fn the_kernel_itself_compares_its_outputs_or_takes_the_vote() {
    let folder = Folder::with(&[("f.cdsl", "pub protect fn f() -> u32 { 1234 }")]);
    let run = |lanes: u8, wrong: &[&str]| {
        let mut text = folder.run(&format!("build f.cdsl --lanes {lanes} --set clusters=1")).output;
        for value in wrong {
            let spoiled = text.replacen("= 0x4d2", &format!("= {value}"), 1);
            assert_ne!(spoiled, text);
            text = spoiled;
        }
        folder.write("out.s", text);
        let outcome = folder.run("sim out.s");
        (outcome.status, outcome.output.contains("0x4d2"), outcome.errors.contains("fault detected"))
    };
    let (repaired, detected) = ((0, true, false), (3, false, true));
    assert_eq!([run(2, &["7"]), run(3, &["7", "8"]), run(4, &["7", "7"])], [detected; 3]);
    assert_eq!([run(3, &["7"]), run(5, &["7", "7"])], [repaired; 2]);
}

#[test]
fn the_loader_fills_and_reads_only_the_first_of_the_banks() {
    let text =
        ".format 1\n.machine crypto4\n.param x: u32 at 0\n.result u32 at 4\n.data 8 [7]\n.banks 2 stride 64
        { A: LOAD32 A.drf.0 = [64] | B: LOAD8 B.drf.0 = [72] }
        { A: ADD32 A.drf.0 = A.drf.0, B.drf.0 }
        { A: STORE32 [4] = A.drf.0 | halt }\n";
    assert_eq!(Folder::with(&[("banks.s", text)]).json("sim banks.s x=100")["result"], 7);
}

#[test]
fn the_loader_compares_the_lanes_of_hand_written_assembly() {
    let text = ".format 1\n.machine crypto4\n.result u32 at 0\n.lanes 2 stride 64\n{ A: STORE32 [0] = 7 | B: STORE32 [64] = 7 | halt }\n";
    let folder = Folder::with(&[
        ("same.s", text),
        ("differ.s", &text.replace("[64] = 7", "[64] = 8")),
        ("large.s", &text.replace("stride 64", "stride 0xffffffff")),
    ]);
    assert_eq!(folder.json("sim same.s")["result"], 7);
    let [differ, large] = ["sim differ.s", "sim large.s"].map(|line| folder.run(line));
    assert!(differ.status == 3 && differ.errors.contains("fault detected"), "{}", differ.errors);
    assert!(large.status == 1 && large.errors.contains("each of 2 lanes"), "{}", large.errors);
}
