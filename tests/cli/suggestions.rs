//! `cdsl suggest` and `cdsl inject --suggest`.

use serde_json::Value;

use crate::Folder;

const KERNELS: &str = "
const ORDER: [u32; 32] = [for i in 0..32 => (5 * i + 3) % 32];

pub fn speck(keys: [u32; 16], mut x: u32, mut y: u32) -> (u32, u32) {
    for key in keys {
        x = (rotr(x, 8) + y) ^ key;
        y = rotl(y, 3) ^ x;
    }
    (x, y)
}

pub fn shuffle(keys: [u32; 4], mut x: u32) -> u32 {
    for key in keys {
        x = permute(ORDER, x ^ key);
    }
    x
}

pub fn squares(mut x: u32) -> u32 {
    for _ in 0..8 {
        x = rotl(x * x + x, 9) * x;
    }
    x
}

type Gf256 = binary_field(8, 4, 3, 1, 0);

pub fn invert(x: u8) -> u8 {
    inverse(x as Gf256) as u8
}

pub fn at(table: [u8; 4], index: u32) -> u8 {
    table[index]
}

pub fn same(x: u32) -> u32 {
    x
}

test \"a zero key\" {
    assert_eq(speck([0; 16], 0, 0), (0, 0));
    assert_eq(shuffle([0, 0, 0, 8], 0), 1);
}
";

fn sum(instructions: &Value, key: &str) -> i64 {
    instructions.as_array().unwrap().iter().map(|it| it[key].as_i64().unwrap()).sum()
}

#[test]
fn the_written_machine_has_the_figures_that_are_printed() {
    let folder = Folder::with(&[("k.cdsl", KERNELS)]);
    let found = folder.json("suggest k.cdsl --entry speck,shuffle --target rv32 --inputs 2 -o better.toml");
    let cycles = |target: &str| {
        let runs = ["speck keys=random:16 x=random:1 y=random:1", "shuffle keys=random:4 x=random:1"];
        let runs = runs.map(|run| folder.json(&format!("run k.cdsl --target {target} --entry {run}")));
        runs.iter().map(|run| run["cycles"].as_i64().unwrap()).sum::<i64>()
    };
    let (before, after) = (cycles("rv32"), cycles("better.toml"));
    assert_eq!((found["before"].as_i64(), found["after"].as_i64()), (Some(before), Some(after)));
    assert!(2 * after < before && sum(&found["instructions"], "saves") == before - after, "{found}");
    assert_eq!(found["area_after"], folder.json("rtl --target better.toml -o core")["area"]);
    assert!(folder.read("better.toml").contains("permute(BITS, b ^ permute(BITS, a))"), "{found}");
    assert_eq!(folder.json("test k.cdsl --target better.toml")["passed"], 1);
    assert_eq!(folder.json("prove k.cdsl --entry speck --compiled --target better.toml")["proved"], 1);
    let again = folder
        .json("suggest k.cdsl --entry speck,shuffle --target rv32 --inputs 2 -o better.toml --threads 1");
    assert_eq!(again, found);
}

#[test]
fn the_limits_hold_and_no_product_is_free() {
    let folder = Folder::with(&[("k.cdsl", KERNELS)]);
    let found = folder.json("suggest k.cdsl --entry speck --target rv32 --area 400");
    assert!((1..=400).contains(&sum(&found["instructions"], "area")), "{found}");
    let found = folder.json("suggest k.cdsl --entry speck --target rv32 --instructions 1");
    assert_eq!(found["instructions"].as_array().unwrap().len(), 1);

    let found = folder.json("suggest k.cdsl --entry squares --set units.mul.latency=4");
    assert_ne!(found["before"], found["after"]);
    for instruction in found["instructions"].as_array().unwrap() {
        let products = instruction["source"].as_str().unwrap().matches('*').count() as u64;
        assert!(instruction["latency"].as_u64() >= Some(4 * products), "{instruction}");
    }
    let found = folder.json("suggest k.cdsl --entry invert --target rv32");
    assert!(found["instructions"][0]["source"].as_str().unwrap().contains("inverse("), "{found}");
    assert!(
        folder.run("suggest k.cdsl --entry at").errors.contains("an argument that is not given is random")
    );
    assert_eq!(
        folder.run("suggest k.cdsl --entry same").output,
        "No instruction was found that saves 1% of the 2 cycles.\n"
    );
}

#[test]
fn the_marks_that_are_advised_keep_to_the_budget_and_remove_corruption() {
    let source = "pub fn both(data: &[u32], start: u32) -> (u32, u32) {
    let mut long = start;
    let mut sum = 0u32;
    for word in data {
        long = rotl(long * long, 5) + 7;
        sum += word;
    }
    (long, sum)
}
";
    let (folder, line) =
        (Folder::with(&[("k.cdsl", source)]), "inject k.cdsl data=random:12 start=3 --exhaustive");
    let advice = folder.json(&format!("{line} --suggest --budget 2"));
    let mut lines = Vec::from_iter(source.lines());
    for mark in advice["marks"].as_array().unwrap() {
        lines[mark["line"].as_u64().unwrap() as usize - 1] = mark["text"].as_str().unwrap();
    }
    folder.write("k.cdsl", lines.join("\n"));
    let (campaign, plain) = (folder.json(line), &advice["unprotected"]);
    assert_eq!(campaign["weighted_sdc"], advice["protected"]["weighted_sdc"]);
    assert!(campaign["weighted_sdc"].as_f64() < plain["weighted_sdc"].as_f64(), "{advice}");
    assert!(campaign["cycles"].as_u64().unwrap() <= 2 * plain["cycles"].as_u64().unwrap());
}
