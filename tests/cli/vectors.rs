//! `cdsl vectors`, on toy kernels and files in each layout.

use insta::assert_snapshot;
use serde_json::json;

use crate::Folder;

const KERNELS: &str = "#![target(interp)]
pub fn cipher(key: [u8; 2], block: [u8; 2]) -> [u8; 2] { [block[0] ^ key[0], block[1] + key[1]] }
pub fn length(msg: &[u8]) -> [u8; 1] { [msg.len() as u8] }
pub fn point(d: u12) -> (u12, u12) { (2 * d, 3 * d) }
pub fn open(data: &mut [u8], tag: [u8; 1]) -> bool {
    for i in 0..data.len() { data[i] += 1; }
    tag[0] == data.len() as u8
}
pub fn gullible(tag: [u8; 1]) -> bool { true }
pub fn is_odd(key: u8, x: u8) -> bool { (key ^ x) & 1 == 1 }
pub fn always(key: u8, x: u8) -> bool { true }
pub fn insists(key: u8, x: u8) { assert((key ^ x) & 1 == 1); }
pub fn echo(x: u8) -> u8 { x }
pub fn seal(tag: &mut [u8; 3]) { tag[0] = 7; }
pub fn stream(key: [u8; 1], counter: u8, out: &mut [u8]) {
    for i in 0..out.len() { out[i] = key[0] + counter + (i / 64) as u8; }
}
";

const CIPHER: &str = "# A toy\r\n\r\n[ENCRYPT]\r\nCOUNT = 0\r\nKEY = 0102\r\nPLAINTEXT = 1010\r\nCIPHERTEXT = 1112\r\n\r\n\
COUNT = 1\r\nKEY = 0102\r\nPLAINTEXT = 101010\r\nCIPHERTEXT = 111211\r\n\r\n\
[WRONG]\r\n\r\nCOUNT = 0\r\nKEY = 0102\r\nCIPHERTEXT = 1113\r\nPLAINTEXT = 1010";

const SEALED: &str =
    "[Taglen = 8]\n\nCT = 0102\nTag = 02\nPT = 0203\n\nCT = 0102\nTag = 03\nFAIL\n\nCT =\nTag = 00\nPT = \n";

/// The passed, failed and skipped records of `file`.
fn counts(file: &str, options: &str) -> [u64; 3] {
    let outcome = Folder::with(&[("k.cdsl", KERNELS), ("v.rsp", file)])
        .run(&format!("vectors k.cdsl v.rsp --json {options}"));
    let printed: serde_json::Value = serde_json::from_str(&outcome.output).expect(&outcome.errors);
    assert_eq!(outcome.status == 0, printed["passed"] != json!(0) && printed["failed"] == json!(0));
    ["passed", "failed", "skipped"].map(|count| printed[count].as_u64().unwrap())
}

#[test]
fn nist_sections_lengths_and_integers() {
    let cipher = "--entry cipher block=PLAINTEXT return=CIPHERTEXT";
    assert_eq!(counts(CIPHER, cipher), [1, 1, 1]);
    assert_eq!(counts(CIPHER, &format!("{cipher} --section encrypt")), [1, 0, 1]);
    let messages = "\u{feff}[L = 1]\n\nLen = 0\nMsg = 00\nMD = 00\n\nLen = 16\nMsg = 00ff\nMD = 02\n\nLen = 3\nMsg = e0\nMD = 01\n";
    assert_eq!(counts(messages, "--entry length return=MD"), [2, 0, 1]);
    let keys = "[T-12]\n\n[How]\nN = 2\n\nd = 1\nQx = 0002\nQy = 3\n\nd = 0100\nQx = 200\nQy = 0300\n\n[T-16]\n\n[How]\n\nd = 1\nQx = 2\nQy = 10003\n";
    assert_eq!(counts(keys, "--entry point return=Qx,Qy --section T-12"), [2, 0, 0]);
    assert_eq!(counts(keys, "--entry point return=Qx,Qy --section T-16"), [0, 1, 0]);
    assert_eq!(counts(keys, "--entry point return=Qx,_"), [3, 0, 0]);
}

#[test]
fn a_fail_record_must_be_rejected() {
    assert_eq!(counts(SEALED, "--entry open data=CT:PT --section Taglen=8"), [3, 0, 0]);
    assert_eq!(counts(SEALED, "--entry gullible"), [2, 1, 0]);
    assert_eq!(counts(&SEALED.replace("FAIL", "PT = 0203"), "--entry open data=CT:PT"), [2, 1, 0]);
}

#[test]
fn every_spelling_of_a_verdict_is_honoured() {
    for (valid, invalid) in [
        ("X = 01\nResult = P (0 )", "X = 02\nResult = F (2 - Point not on curve)"),
        ("X = 01\nResult = Pass", "X = 02\nResult = Fail"),
        ("X = 01\nresult = valid", "X = 02\nresult = invalid"),
        ("Valid = 1\nX = 01", "Valid = 0\nX = 02"),
        ("X = 01\ntestPassed = true", "X = 02\ntestPassed = false"),
        ("X = 01", "X = 02\nResult = VERIFY_ERROR"),
        ("X = 01", "X = 02\nFAIL"),
    ] {
        // The key stands apart, as the modulus does in NIST's files for RSA.
        let file = format!("Key = 00\n\n{valid}\n\n{invalid}\n");
        assert_eq!(counts(&file, "--entry is_odd"), [2, 0, 0], "{file}");
        assert_eq!(counts(&file, "--entry insists"), [2, 0, 0], "{file}");
        assert_eq!(counts(&file, "--entry always"), [1, 1, 0], "{file}");
        assert_eq!(counts(&file, "--entry echo return=X"), [1, 1, 0], "{file}");
    }
    assert_eq!(counts("Key = 00\nInvalidKey = 02\n", "--entry always x=InvalidKey"), [0, 1, 0]);
    assert_eq!(counts("[Valid]\nX = 01\nX = 03\n[Invalid]\nX = 02\n", "--entry always key==0"), [2, 1, 0]);
    let unanswered =
        "[Valid]\nKey = 0000\nIn = 0102\nOut = 0102\n[Invalid]\nKey = 0000\n\nIn = 0304\nIn = 0506\n";
    assert_eq!(counts(unanswered, "--entry cipher block=In return=Out"), [1, 2, 0]);
    let either = "Key = 00\nX = 01\nresult = valid\n\nX = 02\nresult = acceptable\n";
    assert_eq!([counts(either, "--entry is_odd"), counts(either, "--entry always")], [[2, 0, 0]; 2]);
}

#[test]
fn a_result_that_the_command_names_is_what_the_kernel_returns() {
    assert_eq!(counts("X = 0f\nResult = F\n", "--entry echo return=Result"), [1, 0, 0]);
    for (yes, no) in [("P", "F"), ("1", "0")] {
        let file = format!("Key = 00\nX = 01\nResult = {yes}\n\nX = 02\nResult = {no}\n");
        assert_eq!(counts(&file, "--entry is_odd return=Result"), [2, 0, 0]);
    }
}

#[test]
fn a_run_that_proves_nothing_is_no_pass() {
    for (records, cause) in [
        ("X = 01\nResult = maybe", "a verdict that cdsl does not know"),
        ("X = 01\nResult = 0", "a verdict that cdsl does not know"),
        ("X = 01\nValid = 2", "a verdict that cdsl does not know"),
        ("X = 01\nStatus = FAIL", "a name that cdsl does not know"),
        ("X = 01\nResult = P\nFAIL", "two verdicts"),
        ("X = 01\n\nResult = F", "stands apart"),
        ("X = 01\nResult = P\n\nX = 0102\nResult = F", "every invalid record was skipped"),
        ("X = 01\nresult = acceptable", "nothing was checked"),
    ] {
        let folder = Folder::with(&[("k.cdsl", KERNELS), ("v.rsp", records)]);
        let outcome = folder.run("vectors k.cdsl v.rsp --entry always key==0");
        assert!(outcome.status == 1 && outcome.errors.contains(cause), "{records}\n{}", outcome.errors);
    }
}

#[test]
fn fields_that_nothing_used_are_named() {
    let file = "COUNT = 0\nKey = 00\nIV = 00\nX = 01\nTag = 05\nResult = P\n";
    let (folder, line) =
        (Folder::with(&[("k.cdsl", KERNELS), ("v.rsp", file)]), "vectors k.cdsl v.rsp --entry is_odd");
    assert_eq!(folder.run(line).output, "unused fields: IV, Tag\n1 passed, 0 failed, 0 skipped\n");
    assert_eq!(folder.json(line)["unused_fields"], json!(["IV", "Tag"]));
}

#[test]
fn a_short_value_passes_only_as_a_truncated_tag() {
    assert_eq!(counts("[Taglen = 16]\nTag = 0700\n", "--entry seal tag=Tag"), [1, 0, 0]);
    assert_eq!(counts("Tag = 0700\n", "--entry seal tag=Tag"), [0, 1, 0]);
}

#[test]
fn botan_records_inherit_inputs_but_not_answers() {
    let file = "[Toy]\nKey = 01 02\n\nIn  = 1010\nOut=1112\nIn = 2020\nOut = 2122\n\n#Out = 2122\nKey = 0102\nIn = 2020\n";
    assert_eq!(counts(file, "--entry cipher block=In return=Out"), [2, 0, 1]);
}

#[test]
fn fields_are_joined_placed_and_given_a_radix() {
    let file = "KEY = 01\nCOUNTER = 16\nZ1 = 11\nZ2 = 1111\nZ65 = 12\n";
    for (options, passed) in
        [("out=Z1,Z2", 1), ("out=Z65@64", 1), ("out=Z1 counter=COUNTER.hex", 0), ("out=Z65 counter==17", 1)]
    {
        assert_eq!(counts(file, &format!("--entry stream {options}")), [passed, 1 - passed, 0], "{options}");
    }
}

#[test]
fn estream_ranges_and_digest() {
    let block = |byte: &str| format!("{0}\n        {0}", byte.repeat(32));
    let file = format!(
        "*****\nProfile: toy\n\nTest vectors -- set 1\n=====\n\nSet 1, vector#  0:\n    key = 04\n    stream[0..63] = {}\n    \
         stream[128..191] = {}\n    xor-digest = {}\n\n\nEnd of test vectors\n",
        block("04"),
        block("06"),
        block("07"),
    );
    let stream = "--entry stream counter==0 --section Set1 out=stream";
    assert_eq!(counts(&file, stream), [1, 0, 0]);
    assert_eq!(counts(&file, &format!("{stream}[128..191]")), [1, 0, 0]);
    assert_eq!(counts(&file.replace("0707\n\n", "0708\n\n"), stream), [0, 1, 0]);
    assert_eq!(counts(&file.replacen("0606", "0607", 1), stream), [0, 1, 0]);
}

#[test]
fn failures_and_mistakes_are_explained() {
    let folder = Folder::with(&[
        ("k.cdsl", KERNELS),
        ("v.rsp", CIPHER),
        ("digit.rsp", "Msg = 0g\nMD = 01\n"),
        ("line.rsp", "Msg 00\n"),
        ("empty.rsp", "# nothing\n"),
    ]);
    assert_snapshot!(folder.transcript(&[
        "vectors k.cdsl v.rsp --entry cipher block=PLAINTEXT return=CIPHERTEXT",
        "vectors k.cdsl v.rsp --entry cipher block=PLAINTEXT return=CIPHERTXT",
        "vectors k.cdsl v.rsp --entry cipher block=PLAINTEXT return=CIPHERTEXT --section DECRYPT",
        "vectors k.cdsl v.rsp --entry cipher return=CIPHERTEXT",
        "vectors k.cdsl v.rsp --entry cipher block=PLAINTEXT",
        "vectors k.cdsl v.rsp --entry point d=COUNT return=KEY",
        "vectors k.cdsl digit.rsp --entry length return=MD",
        "vectors k.cdsl line.rsp --entry length return=MD",
        "vectors k.cdsl empty.rsp --entry length return=MD",
    ]));
}
