//! Where in a record a value is: a field, a stretch of one, or one's share of a field that holds several.

use super::mapping::Mapping;
use super::record::{Record, find};
use super::values::{Digits, Unusable, width};
use crate::data::Parameter;
use crate::diagnostics::Limit;

/// What an AEAD's tag has, if nothing says.
const USUAL_TAG_BYTES: usize = 16;

/// `NAME`, `NAME.dec`, `NAME.hex`, `NAME.be256` or `NAME[4..-16]`.
#[derive(Clone, PartialEq)]
pub struct Source {
    pub name: String,
    form: Form,
}

#[derive(Clone, Copy, PartialEq)]
enum Form {
    Whole,
    Radix(u32),
    /// A number, in this many bytes.
    BigEndian(usize),
    /// A bound below zero counts from the end.
    Bytes(i32, Option<i32>),
}

impl Source {
    pub fn whole(name: &str) -> Source {
        Source { name: name.to_owned(), form: Form::Whole }
    }

    pub fn parse(text: &str) -> Source {
        let range = || {
            let (name, range) = text.strip_suffix(']')?.rsplit_once('[')?;
            let (start, end) = range.split_once("..")?;
            let bound = |text: &str| if text.is_empty() { Some(None) } else { text.parse().ok().map(Some) };
            Some((name, Form::Bytes(bound(start)?.unwrap_or(0), bound(end)?)))
        };
        let suffix = || match text.rsplit_once('.')? {
            (name, "dec") => Some((name, Form::Radix(10))),
            (name, "hex") => Some((name, Form::Radix(16))),
            (name, ending) => {
                let length = ending
                    .strip_prefix("be")?
                    .parse()
                    .ok()
                    .filter(|&it| it <= Limit::ValueElements.maximum())?;
                Some((name, Form::BigEndian(length)))
            }
        };
        range()
            .or_else(suffix)
            .map_or_else(|| Source::whole(text), |(name, form)| Source { name: name.to_owned(), form })
    }

    /// With `inherits`, a field that the record lacks may come from an earlier record.
    fn digits(&self, record: &Record, inherits: bool) -> Result<Digits, Unusable> {
        let name = &self.name;
        let inherited = || find(&record.context, name).filter(|field| inherits || field.in_header);
        let field = find(&record.fields, name).or_else(inherited);
        let mut digits = Digits::of(field.ok_or_else(|| Unusable::Unsuited(format!("it has no `{name}`")))?);
        if let (true, Some(length)) = (name.eq_ignore_ascii_case("Msg"), find(&record.fields, "Len")) {
            digits.cut_to(&Digits::of(length))?;
        }
        let unsuited = |reason: &str| Unusable::Unsuited(format!("its `{name}` is too {reason}"));
        match self.form {
            Form::Whole => {}
            Form::Radix(radix) => digits.radix = radix,
            Form::BigEndian(length) => {
                let significant = digits.text.trim_start_matches('0');
                let zeros = (2 * length).checked_sub(significant.len()).ok_or_else(|| unsuited("large"))?;
                digits.text = "0".repeat(zeros) + significant;
            }
            Form::Bytes(start, end) => {
                let bytes = digits.bytes()?;
                let at = |bound: i32| {
                    if bound < 0 {
                        bytes.len().checked_add_signed(bound as isize)
                    } else {
                        Some(bound as usize)
                    }
                };
                let range = at(start).zip(end.map_or(Some(bytes.len()), at));
                digits.text = hex::encode(
                    range.and_then(|(start, end)| bytes.get(start..end)).ok_or_else(|| unsuited("short"))?,
                );
            }
        }
        Ok(digits)
    }
}

/// The digits of some fields, end to end.
pub fn gather(record: &Record, sources: &[Source], inherits: bool) -> Result<Digits, Unusable> {
    let parts =
        sources.iter().map(|source| source.digits(record, inherits)).collect::<Result<Vec<_>, _>>()?;
    let join = |first: Digits, next: Digits| Digits {
        name: format!("{},{}", first.name, next.name),
        text: first.text + &next.text,
        ..first
    };
    Ok(parts.into_iter().reduce(join).expect("a list of fields is never empty"))
}

impl Mapping {
    /// What the input or the check at `position` gets. Several that name one field share it end to end, in order,
    /// unless each can take all of it.
    pub fn share(&self, record: &Record, position: usize, is_input: bool) -> Result<Digits, Unusable> {
        let (own, others) =
            if is_input { (self.inputs(), self.outputs()) } else { (self.outputs(), self.inputs()) };
        let sources = own[position].1;
        let mut digits = gather(record, sources, is_input)?;
        let sharers = Vec::from_iter((0..own.len()).filter(|&at| own[at].1 == sources));
        let is_bytes = |target: &Parameter| target.mode.is_slice() || target.ty.bits().is_none();
        if sharers.len() == 1 || !sharers.iter().all(|&at| is_bytes(own[at].0)) {
            return Ok(digits);
        }
        let bytes = digits.bytes()?;
        let is_tag = |target: &Parameter| target.name.eq_ignore_ascii_case("tag");
        // A slice that is changed in place is as long after as before.
        let length = |target: &Parameter| {
            let other =
                others.iter().find(|(other, sources)| other.name == target.name && !sources.is_empty());
            match target.mode.is_slice() {
                false => Some(width(&target.ty) as usize),
                true if is_tag(target) => record.tag_bytes(),
                true => Some(gather(record, other?.1, !is_input).ok()?.text.len() / 2),
            }
        };
        let mut lengths = Vec::from_iter(sharers.iter().map(|&at| length(own[at].0)));
        let tag = sharers.iter().position(|&at| is_tag(own[at].0));
        if tag.is_none() && lengths.iter().flatten().all(|&length| length == bytes.len()) {
            return Ok(digits);
        }
        if let (Some(tag), 2..) = (tag, lengths.iter().filter(|length| length.is_none()).count()) {
            lengths[tag].get_or_insert(USUAL_TAG_BYTES);
        }
        let unsuited = || {
            Unusable::Unsuited(format!("its `{}` cannot be cut into the values that share it", digits.name))
        };
        let known = lengths.iter().flatten().fold(0usize, |sum, length| sum.saturating_add(*length));
        let rest = bytes.len().checked_sub(known).ok_or_else(unsuited)?;
        // What is left goes to the one of unknown length, or else to the last, which then does not fit.
        match Vec::from_iter((0..lengths.len()).filter(|&at| lengths[at].is_none()))[..] {
            [] => lengths.last_mut().into_iter().flatten().for_each(|last| *last += rest),
            [only] => lengths[only] = Some(rest),
            _ => return Err(unsuited()),
        }
        let own_place = sharers.iter().position(|&at| at == position).unwrap_or(0);
        let start: usize = lengths[..own_place].iter().flatten().sum();
        digits.text = hex::encode(&bytes[start..][..lengths[own_place].unwrap_or(0)]);
        Ok(digits)
    }
}
