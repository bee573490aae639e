//! Bits of wires and constants, side by side: the expressions of Verilog that take no logic.

use std::cell::RefCell;
use std::fmt;
use std::rc::Rc;

use dashu_int::UBig;
use fixedbitset::FixedBitSet;

use crate::data::bits;
use crate::image::Field;

#[derive(Debug, PartialEq)]
pub struct Wire {
    pub name: String,
    /// A bit counts as read once it has been printed, so a module can list for the linter those that are not.
    read: RefCell<FixedBitSet>,
}

/// The least significant first. There may be none.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Bits(Vec<(Source, u32)>);

#[derive(Clone, Debug, PartialEq)]
enum Source {
    Wire { wire: Rc<Wire>, from: u32 },
    Constant(UBig),
}

impl Bits {
    pub fn of_wire(name: String, width: u32) -> Bits {
        let wire = Rc::new(Wire { name, read: FixedBitSet::with_capacity(width as usize).into() });
        Bits::of_runs([(Source::Wire { wire, from: 0 }, width)])
    }

    pub fn number(value: impl Into<UBig>, width: u32) -> Bits {
        Bits::of_runs([(Source::Constant(bits::truncate(value.into(), width)), width)])
    }

    pub fn zeros(width: u32) -> Bits {
        Bits::number(0u8, width)
    }

    pub fn flag(is_set: bool) -> Bits {
        Bits::number(is_set, 1)
    }

    pub fn join<'b>(parts: impl IntoIterator<Item = &'b Bits>) -> Bits {
        Bits::of_runs(parts.into_iter().flat_map(|part| part.0.clone()))
    }

    fn of_runs(all: impl IntoIterator<Item = (Source, u32)>) -> Bits {
        let mut runs: Vec<(Source, u32)> = Vec::new();
        for (source, width) in all.into_iter().filter(|(_, width)| *width > 0) {
            match (runs.last_mut(), source) {
                (Some((Source::Constant(low), below)), Source::Constant(high)) => {
                    *low |= high << *below as usize;
                    *below += width;
                }
                (Some((Source::Wire { wire: last, from: start }, below)), Source::Wire { wire, from })
                    if Rc::ptr_eq(last, &wire) && *start + *below == from =>
                {
                    *below += width
                }
                (_, source) => runs.push((source, width)),
            }
        }
        Bits(runs)
    }

    pub fn width(&self) -> u32 {
        self.0.iter().map(|(_, width)| width).sum()
    }

    /// How many are not constant.
    pub fn variables(&self) -> u32 {
        self.0
            .iter()
            .filter(|(source, _)| matches!(source, Source::Wire { .. }))
            .map(|(_, width)| width)
            .sum()
    }

    pub fn constant(&self) -> Option<UBig> {
        match &self.0[..] {
            [] => Some(UBig::ZERO),
            [(Source::Constant(value), _)] => Some(value.clone()),
            _ => None,
        }
    }

    /// It ends early if they do.
    pub fn slice(&self, at: u32, width: u32) -> Bits {
        let mut position = 0;
        Bits::of_runs(self.0.iter().map(|(source, length)| {
            let skipped = at.saturating_sub(position);
            let kept = (at + width).min(position + length).saturating_sub(position + skipped);
            position += length;
            match source {
                Source::Wire { wire, from } => {
                    (Source::Wire { wire: wire.clone(), from: from + skipped }, kept)
                }
                Source::Constant(value) => (Source::Constant(bits::extract(value, skipped, kept)), kept),
            }
        }))
    }

    pub fn field(&self, field: Field) -> Bits {
        self.slice(field.at, field.bits)
    }

    pub fn above(&self, at: u32) -> Bits {
        self.slice(at, self.width())
    }

    pub fn top(&self) -> Bits {
        self.above(self.width().saturating_sub(1))
    }

    pub fn chunks(&self, width: u32) -> Vec<Bits> {
        (0..self.width()).step_by(width as usize).map(|at| self.slice(at, width)).collect()
    }

    /// Cut, or extended with zeros.
    pub fn resized(&self, width: u32) -> Bits {
        Bits::join([self, &Bits::zeros(width)]).slice(0, width)
    }

    pub fn sign_extended(&self, width: u32) -> Bits {
        Bits::join([self].into_iter().chain(std::iter::repeat_n(&self.top(), width as usize))).resized(width)
    }

    /// The name of a whole wire, which this does not read.
    pub fn name(&self) -> &str {
        match &self.0[..] {
            [(Source::Wire { wire, from: 0 }, _)] => &wire.name,
            _ => unreachable!("only a whole wire is assigned to"),
        }
    }

    /// Those of a whole wire.
    pub fn unread(&self) -> Bits {
        let [(Source::Wire { wire, .. }, _)] = &self.0[..] else { return Bits::default() };
        let unread = Vec::from_iter(wire.read.borrow().zeroes());
        let runs = unread.chunk_by(|a, b| a + 1 == *b);
        Bits::of_runs(
            runs.map(|run| (Source::Wire { wire: wire.clone(), from: run[0] as u32 }, run.len() as u32)),
        )
    }
}

impl fmt::Display for Bits {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let text = |(source, width): &(Source, u32)| match source {
            Source::Constant(value) if *value < UBig::from(256u32) => format!("{width}'d{value}"),
            Source::Constant(value) => format!("{width}'h{value:x}"),
            Source::Wire { wire, from } => {
                let mut read = wire.read.borrow_mut();
                read.insert_range(*from as usize..(from + width) as usize);
                match *width {
                    all if all as usize == read.len() => wire.name.clone(),
                    1 => format!("{}[{from}]", wire.name),
                    _ => format!("{}[{}:{from}]", wire.name, from + width - 1),
                }
            }
        };
        let runs = self.0.chunk_by(|a, b| a == b).rev().map(|same| match same {
            [only] => text(only),
            _ => format!("{{{}{{{}}}}}", same.len(), text(&same[0])),
        });
        match &Vec::from_iter(runs)[..] {
            [only] => formatter.write_str(only),
            all => write!(formatter, "{{{}}}", all.join(", ")),
        }
    }
}

#[test]
fn bits_print_as_the_fewest_runs() {
    let wire = Bits::of_wire("x".to_owned(), 8);
    let both = Bits::join([&wire.slice(2, 2), &wire.slice(4, 2), &Bits::flag(true), &Bits::zeros(2)]);
    assert_eq!(both.to_string(), "{3'd1, x[5:2]}");
    assert_eq!(both.slice(1, 2).sign_extended(5).to_string(), "{{3{x[4]}}, x[4:3]}");
    assert_eq!(wire.unread().to_string(), "{x[7:6], x[1:0]}");
}
