//! NIST's Monte Carlo tests, in which each answer comes after 1,000 runs that feed one another.
//!
//! Each checkpoint becomes a record that starts from the answer before it, so one can be run, or fail, alone.

use std::rc::Rc;

use super::record::{Field, Record, find};
use super::values::{Digits, Unusable};

const RUNS: usize = 1000;
/// The bytes of a message in the test of SHAKE, and of a block of AES.
const BLOCK: usize = 16;

#[derive(Clone, Debug)]
pub enum Chain {
    /// SHA-1 and SHA-2 hash the last three digests, and SHA-3 the last one. ACVP's alternate version cuts or pads each
    /// message to a length.
    Digests {
        count: usize,
        length: Option<usize>,
    },
    /// Each output of SHAKE chooses the length of the next, in bytes. The first of all is the longest.
    Outputs {
        least: usize,
        most: usize,
        is_first: bool,
    },
    /// AES, in ECB if there is no IV, and otherwise in CBC, CFB128 or OFB.
    Blocks {
        encrypts: bool,
        is_ofb: bool,
    },
    Unknown,
}

fn hash_chain(title: &str, record: &Record, is_first: bool) -> Chain {
    let bytes = |names: [&str; 2]| names.iter().find_map(|name| record.number(name));
    let range = bytes(["minOutLen", "Minimum Output Length (bits)"])
        .zip(bytes(["maxOutLen", "Maximum Output Length (bits)"]));
    if let Some((least, most)) = range {
        let (least, most) = (least.div_ceil(8), most / 8);
        return if (2..=most).contains(&least) && most <= 1 << 16 {
            Chain::Outputs { least, most, is_first }
        } else {
            Chain::Unknown
        };
    }
    // The files of SHA-3 give the size of a digest in bits.
    let is_in_bits =
        record.number("L").zip(record.get("MD")).is_some_and(|(size, digest)| size == 4 * digest.value.len());
    let is_alternate = record.get("mctVersion").is_some_and(|version| version.value == "alternate");
    let length = record.get("msg").filter(|_| is_alternate).map(|seed| seed.value.len() / 2);
    Chain::Digests {
        count: if is_in_bits || title.contains("SHA3-") || title.contains("SHA3_") { 1 } else { 3 },
        length,
    }
}

fn block_chain(title: &str, encrypts: bool) -> Chain {
    let is_other = ["DES", "CFB8"].iter().any(|word| title.contains(word))
        || title.replace("CFB128", "").contains("CFB1");
    if is_other { Chain::Unknown } else { Chain::Blocks { encrypts, is_ofb: title.contains("OFB") } }
}

fn digest_of(fields: &[Rc<Field>]) -> Option<&Field> {
    find(fields, "MD").or_else(|| find(fields, "Output"))
}

/// Gives each checkpoint of a hash the seed that it starts from.
fn seed(record: &mut Record, title: &str, previous: &mut Option<Field>, first: Option<&Field>) {
    record.chain = Some(hash_chain(title, record, previous.is_none()));
    if let Some(seed) = previous.as_ref().or(first) {
        record.fields.retain(|field| !["msg", "len"].iter().any(|name| field.answers_to(name)));
        record
            .fields
            .extend(["Msg", "Seed"].map(|name| Rc::new(Field { name: name.to_owned(), ..seed.clone() })));
    }
    *previous = digest_of(&record.fields).cloned();
}

/// `title` is the file's first comments, and its name.
pub fn of_response_file(mut records: Vec<Record>, title: &str) -> Vec<Record> {
    let is_seed = |record: &Record| matches!(&record.fields[..], [only] if only.answers_to("Seed") || only.answers_to("Msg"));
    let is_checkpoint = |record: &Record| {
        find(&record.fields, "COUNT").is_some()
            && digest_of(&record.fields).is_some()
            && find(&record.fields, "Msg").is_none()
    };
    let (mut first, mut previous) = (None, None);
    for record in &mut records {
        if is_seed(record) {
            (first, previous) = (Some(record.fields[0].clone()), None);
        } else if first.is_some() && is_checkpoint(record) {
            seed(record, title, &mut previous, first.as_deref());
        } else if find(&record.fields, "PLAINTEXT").is_some()
            && (title.contains("MCT") || title.contains("Monte"))
        {
            record.chain = Some(block_chain(
                title,
                !record.sections.iter().any(|it| it.eq_ignore_ascii_case("DECRYPT")),
            ));
        }
    }
    if records.iter().any(|record| record.chain.is_some()) {
        records.retain(|record| !is_seed(record));
    }
    records
}

/// A test, or if it has a `resultsArray`, one record for each entry of that.
pub fn of_acvp(test: Record, checkpoints: Vec<Vec<Rc<Field>>>) -> Vec<Record> {
    if checkpoints.is_empty() {
        return vec![test];
    }
    let (title, mut previous) = (test.get("algorithm").map(Field::word).unwrap_or_default(), None);
    let records = checkpoints.into_iter().enumerate().map(|(count, mut fields)| {
        let span = fields.first().map_or(test.span, |field| field.span);
        fields.extend(Vec::from_iter(
            test.fields.iter().filter(|own| find(&fields, &own.name).is_none()).cloned(),
        ));
        fields.push(Rc::new(Field::new("COUNT", &count.to_string(), span)));
        let mut record = Record { span, fields, ..test.clone() };
        match test.get("direction") {
            Some(direction) => record.chain = Some(block_chain(&title, direction.value == "encrypt")),
            None => {
                // An entry's own `msg`, where it has one, is the last message and not the seed.
                test.get("msg")
                    .iter()
                    .for_each(|msg| record.set("msg", &hex::decode(&msg.value).unwrap_or_default()));
                seed(&mut record, &title, &mut previous, test.get("msg"));
            }
        }
        record
    });
    records.collect()
}

fn bytes(record: &Record, name: &str) -> Result<Vec<u8>, Unusable> {
    Digits::of(record.get(name).ok_or_else(|| Unusable::Unsuited(format!("it has no `{name}`")))?).bytes()
}

fn resized(mut bytes: Vec<u8>, length: Option<usize>) -> Vec<u8> {
    bytes.resize(length.unwrap_or(bytes.len()), 0);
    bytes
}

impl Chain {
    /// Does all the runs but the last, and gives the record of that. `run` gives the output that is compared with
    /// the field `checked`.
    pub fn last_run<E: From<Unusable>>(
        &self,
        record: &Record,
        checked: &str,
        mut run: impl FnMut(&Record) -> Result<Vec<u8>, E>,
    ) -> Result<Record, E> {
        let mut next = record.clone();
        let ask = |next: &mut Record, msg: &[u8]| ["Msg", "Seed"].iter().for_each(|name| next.set(name, msg));
        match *self {
            Chain::Digests { count, length } => {
                let mut last = vec![bytes(record, "Seed")?; count];
                for _ in 1..RUNS {
                    ask(&mut next, &resized(last.concat(), length));
                    last.push(run(&next)?);
                    last.remove(0);
                }
                ask(&mut next, &resized(last.concat(), length));
            }
            Chain::Outputs { least, most, is_first } => {
                let mut output = bytes(record, "Seed")?;
                for done in 0..RUNS - 1 {
                    let choice = output.last_chunk().map_or(0, |last| usize::from(u16::from_be_bytes(*last)));
                    next.set(
                        checked,
                        &vec![
                            0;
                            if is_first && done == 0 { most } else { least + choice % (most - least + 1) }
                        ],
                    );
                    ask(&mut next, &resized(output, Some(BLOCK)));
                    output = run(&next)?;
                }
                next = record.clone();
                ask(&mut next, &resized(output, Some(BLOCK)));
            }
            Chain::Blocks { encrypts, is_ofb } => {
                let mut names = if record.get("PLAINTEXT").is_some() {
                    ["PLAINTEXT", "CIPHERTEXT"]
                } else {
                    ["pt", "ct"]
                };
                names.rotate_left(usize::from(!encrypts));
                if !checked.eq_ignore_ascii_case(names[1]) {
                    return Err(Unusable::Unsuited(
                        "it is a Monte Carlo test of the other direction".to_owned(),
                    )
                    .into());
                }
                let (mut input, mut before) =
                    (bytes(record, names[0])?, record.get("IV").map(|_| bytes(record, "IV")).transpose()?);
                for _ in 1..RUNS {
                    let output = run(&next)?;
                    if before.is_some() {
                        let keystream = Vec::from_iter(input.iter().zip(&output).map(|(a, b)| a ^ b));
                        next.set(
                            "IV",
                            if is_ofb {
                                &keystream
                            } else if encrypts {
                                &output
                            } else {
                                &input
                            },
                        );
                    }
                    // With an IV, the next input is the output before this one.
                    input =
                        before.as_mut().map_or(output.clone(), |before| std::mem::replace(before, output));
                    next.set(names[0], &input);
                }
            }
            Chain::Unknown => {
                return Err(Unusable::Unsuited(
                    "cdsl runs the Monte Carlo tests of hashes, and of AES on whole blocks".to_owned(),
                )
                .into());
            }
        }
        Ok(next)
    }
}
