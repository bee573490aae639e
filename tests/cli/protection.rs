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
fn simd_lanes_take_fewer_instructions_than_eddi() {
    let folder = Folder::with(&[("signal.cdsl", SIGNAL)]);
    let [lanes, eddi] = ["lanes", "eddi"].map(|scheme| {
        let built = folder.json(&format!("build signal.cdsl --protect all --protect-scheme {scheme}"));
        built["instructions"].as_f64().unwrap()
    });
    assert!(eddi >= 1.25 * lanes, "{eddi} against {lanes}");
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
