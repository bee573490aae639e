//! `cdsl vectors` on a small file of each project's format, and on Monte Carlo tests.

use aes::cipher::{BlockCipherDecrypt, BlockCipherEncrypt, KeyInit};
use serde_json::{Value, json};
use sha2::Digest;

use crate::Folder;

/// `seal` adds 1 to each byte. Its tag is the lengths of `aad` and of `data`, and then 9s.
const KERNELS: &str = "#![target(interp)]
pub fn seal(aad: &[u8], data: &mut [u8], tag: &mut [u8]) {
    for i in 0..data.len() { data[i] += 1; }
    for i in 0..tag.len() { tag[i] = [aad.len() as u8, data.len() as u8, 9][min(i, 2)]; }
}
pub fn open(aad: &[u8], data: &mut [u8], tag: &[u8]) -> bool {
    assert(tag.len() >= 2);
    for i in 0..data.len() { data[i] -= 1; }
    tag[0] == aad.len() as u8 && tag[1] == data.len() as u8
}
pub fn mac(key: [u8; 1], msg: &[u8]) -> [u8; 3] { [key[0], msg.len() as u8, msg[0]] }
";

/// The passed, failed and skipped records. `line` follows `vectors`, and the first file is `v`.
#[track_caller]
fn counts(files: &[(&str, &str)], line: &str) -> [u64; 3] {
    let outcome =
        Folder::with(&[files, &[("k.cdsl", KERNELS)]].concat()).run(&format!("vectors {line} --json"));
    let printed: Value = serde_json::from_str(&outcome.output).expect(&outcome.errors);
    ["passed", "failed", "skipped"].map(|count| printed[count].as_u64().unwrap())
}

/// All of the records pass, however the file is saved, and one fails once `answer` in it is changed.
#[track_caller]
fn check(file: &str, options: &str, records: u64, answer: &str) {
    let line = format!("k.cdsl v {options}");
    assert_eq!(counts(&[("v", file)], &line), [records, 0, 0]);
    assert_eq!(counts(&[("v", &format!("\u{feff}{}", file.replace('\n', "\r\n")))], &line), [records, 0, 0]);
    assert_eq!(
        counts(&[("v", &file.replacen(answer, &"f".repeat(answer.len()), 1))], &line),
        [records - 1, 1, 0]
    );
}

#[track_caller]
fn assert_refused(files: &[(&str, &str)], line: &str, cause: &str) {
    let outcome =
        Folder::with(&[files, &[("k.cdsl", KERNELS)]].concat()).run(&format!("vectors k.cdsl {line}"));
    assert!(outcome.status == 1 && outcome.errors.contains(cause), "{}", outcome.errors);
    assert!(outcome.errors.len() < 3000, "the message has {} bytes", outcome.errors.len());
}

#[test]
fn wycheproof() {
    let test = |id, tag, result, flags: &[&str]| json!({ "tcId": id, "comment": "", "flags": flags, "aad": "aa", "msg": "0102", "ct": "0203", "tag": tag, "result": result });
    let tests = [
        test(1, "010209", "valid", &[]),
        test(2, "000209", "invalid", &["A", "ModifiedTag"]),
        test(3, "01", "invalid", &[]),
    ];
    let file = json!({ "algorithm": "TOY", "notes": { "A": { "bugType": "BASIC" } }, "testGroups": [{ "tagSize": 24, "tests": tests }] });
    let file = format!("{file:#}");
    check(&file, "--entry open data=ct:msg", 3, "0102");
    check(&file, "--entry seal data=msg:ct tag=tag --where tcId!=3", 2, "0203");
    assert_eq!(
        counts(&[("v", &file)], "k.cdsl v --entry open data=ct:msg --where flags=ModifiedTag"),
        [1, 0, 0]
    );
    assert_refused(&[("v", &file)], "v --entry open data=ct:msg --where tagSize=8", "have `24`");
    assert_refused(&[("v", &file[..file.len() / 2])], "v --entry open data=ct:msg", "cut short");

    let tests = [json!({ "tcId": 1, "msg": "05", "tag": "0701", "result": "valid" })];
    let file = json!({ "testGroups": [{ "tagSize": 16, "privateKey": { "key": "07" }, "tests": tests }] });
    check(&file.to_string(), "--entry mac return=tag", 1, "0701");
}

#[test]
fn acvp_prompts_are_joined_with_their_results() {
    let set = |tests| {
        json!([{ "acvVersion": "1.0" }, { "vsId": 7, "testGroups": [{ "tgId": 1, "tests": tests }] }])
            .to_string()
    };
    let question = |id, tag| json!({ "tcId": id, "aad": "", "ct": "0A", "tag": tag });
    let prompt = set(json!([question(1, "0001"), question(2, "0002")]));
    let results = set(json!([{ "tcId": 2, "testPassed": false }, { "tcId": 1, "pt": "09" }]));
    for (name, options, passed) in
        [("expectedResults.json", "", 2), ("b.json", "b.json", 2), ("b.json", "b.json --where tcId=2", 1)]
    {
        let line = format!("k.cdsl prompt.json {options} --entry open data=ct:pt");
        assert_eq!(counts(&[("prompt.json", &prompt), (name, &results)], &line), [passed, 0, 0]);
    }
    let other = results.replace("\"vsId\":7", "\"vsId\":8");
    assert_refused(&[("a", &prompt), ("b", &other)], "a b --entry open data=ct:pt", "do not belong together");
}

#[test]
fn an_error_in_one_long_line_quotes_a_part_of_it() {
    let tests = Vec::from_iter((0..2000).map(|id| json!({ "tcId": id, "key": "00", "msg": "00", "mac": if id == 900 { "ffffff" } else { "000100" } })));
    let file = json!({ "testGroups": [{ "tests": tests }] }).to_string();
    assert_refused(&[("v", &file)], "v --entry mac return=mac", "ffffff");
    assert_refused(&[("v", &file[..50_000])], "v --entry mac return=mac", "cut short");
}

#[test]
fn boringssl() {
    let file = "# Two\nAD: \"a # b\"\nIN: \"AB\"\nCT: 4243\nTAG: 0502\n\nAD: \"\"\nIN:\nCT:\nTAG: 000009\n";
    check(file, "--entry seal aad=AD data=IN:CT tag=TAG", 2, "4243");
}

#[test]
fn openssl() {
    let file = "Title = Toys\n\nMAC = Toy\nKey = 07\nInput = \"ab\"\nNcopy = 3\nOutput = 070661\n\n\
                Availablein = default\nMAC = Toy\nKey = \"A\"\nInput = 05\nInput = 06\nOutput = 410205\n\n\
                MAC = Toy\nKey = 00\nInput =\nResult = MAC_UPDATE_ERROR\n";
    check(file, "--entry mac msg=Input return=Output", 3, "070661");
    assert_refused(&[("v", &file.replace("= 3", "= 99999999999"))], "v --entry mac", "repetitions");
    assert_refused(
        &[("v", "PublicKey = K\n-----BEGIN PUBLIC KEY-----\nAAAA\n")],
        "v --entry mac",
        "cut short",
    );
}

#[test]
fn cryptopp() {
    let file = "AlgorithmType: MAC\nName: Toy\nSource: none\nKey: 07\nMessage: r3 \"ab\" \\\n  0x00\nMAC: 070761\nTest: Verify\n\
                Message: 05\nMAC: 070105\nTest: Verify\nMAC: 000000\nTest: NotVerify\n";
    check(file, "--entry mac msg=Message return=MAC", 3, "070761");
    assert_refused(&[("v", &format!("{file}Key: 08\n"))], "v --entry mac", "cut short");
}

#[test]
fn one_field_holds_the_ciphertext_and_the_tag() {
    let nines = "09".repeat(14);
    let file = format!(
        "Count = 1\nPT = \nAD = 00\nCT = 0100{nines}\n\nCount = 2\nPT = 1020\nAD = \nCT = 11210002{nines}\n"
    );
    check(&file, "--entry seal aad=AD data=PT:CT tag=CT", 2, "1121");
    check(&file, "--entry open aad=AD data=CT:PT tag=CT", 2, "1020");
}

#[test]
fn tlen_shortens_a_tag_and_len_is_no_more_than_the_message() {
    assert_refused(
        &[("v", "Len = 16\nKey = 07\nMsg = 05\nMac = 070105\n")],
        "v --entry mac return=Mac",
        "cut short",
    );
    check("Tlen = 2\nKey = 07\nMsg = 05\nMac = 0701\n", "--entry mac return=Mac", 1, "0701");
}

/// A checkpoint passes, and fails once its answer is changed.
fn check_monte_carlo(file: &str, answer: &[u8], module: &str, options: &str) {
    for (answer, expected) in [(hex::encode(answer), [1, 0, 0]), ("00".repeat(answer.len()), [0, 1, 0])] {
        let file = file.replace('?', &answer);
        assert_eq!(
            counts(&[("v", &file)], &format!("{module} v --target interp {options}")),
            expected,
            "{file}"
        );
    }
}

#[test]
fn monte_carlo_of_hashes() {
    let mut last = [[1u8; 32]; 3];
    (0..1000).for_each(|_| last = [last[1], last[2], sha2::Sha256::digest(last.as_flattened()).into()]);
    let seed = "01".repeat(32);
    let file = format!("[L = 32]\n\nSeed = {seed}\n\nCOUNT = 0\nMD = ?\n");
    check_monte_carlo(&file, &last[2], "std::sha256", "--entry hash return=MD");

    let digest = (0..1000).fold([1u8; 32], |digest, _| sha3::Sha3_256::digest(digest).into());
    let tests = [json!({ "tcId": 1, "msg": seed, "len": 256, "resultsArray": [{ "md": "?" }] })];
    let file = json!({ "algorithm": "SHA3-256", "testGroups": [{ "testType": "MCT", "tests": tests }] });
    check_monte_carlo(&file.to_string(), &digest, "std::sha3", "--entry hash return=md");
}

#[test]
fn monte_carlo_of_aes() {
    let (cipher, [key, iv, text]) =
        (aes::Aes128::new(&[1; 16].into()), ["01", "02", "03"].map(|it| it.repeat(16)));
    let xor = |a: aes::Block, b: aes::Block| aes::Block::from_fn(|at| a[at] ^ b[at]);
    let mut block = [3; 16].into();
    (0..1000).for_each(|_| cipher.encrypt_block(&mut block));
    let file = format!(
        "# AESVS MCT test data for ECB\n[ENCRYPT]\nCOUNT = 0\nKEY = {key}\nPLAINTEXT = {text}\nCIPHERTEXT = ?\n"
    );
    check_monte_carlo(&file, &block, "std::aes", "--entry encrypt128 block=PLAINTEXT return=CIPHERTEXT");

    // Section 6.4.2 of AESAVS: the next input is the IV, and from then on the output before last.
    let (mut inputs, mut outputs): (Vec<aes::Block>, Vec<aes::Block>) =
        (vec![[2; 16].into(), [3; 16].into()], vec![[2; 16].into()]);
    for run in 0..1000 {
        let mut block = inputs[run + 1];
        cipher.decrypt_block(&mut block);
        outputs.push(xor(block, inputs[run]));
        inputs.push(outputs[run]);
    }
    let file = format!(
        "# AESVS MCT test data for CBC\n[DECRYPT]\nCOUNT = 0\nKEY = {key}\nIV = {iv}\nCIPHERTEXT = {text}\nPLAINTEXT = ?\n"
    );
    check_monte_carlo(&file, &outputs[1000], "std::aes", "--entry cbc_decrypt128 data=CIPHERTEXT:PLAINTEXT");
}
