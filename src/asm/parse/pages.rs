//! The `.page` directive.

use std::num::NonZeroU32;

use super::tokens::{Cursor, Parsed, syntax_error};
use super::{Parser, types};
use crate::asm::{PageSlot, Place};
use crate::machine::{Page, PageKind, SboxKind, UnitId};

impl Parser<'_> {
    pub(super) fn pages(&mut self) -> Parsed<()> {
        let mut slots = vec![self.page_slot()?];
        while self.cursor.eat(",") {
            slots.push(self.page_slot()?);
        }
        self.cursor.expect("=")?;
        let page = page(&mut self.cursor)?;
        self.program.pages.extend(slots.into_iter().map(|slot| (slot, page.clone())));
        Ok(())
    }

    fn page_slot(&mut self) -> Parsed<PageSlot> {
        let start = self.cursor.span();
        let cursor = &mut self.cursor;
        let cluster = cursor.cluster(self.machine)?;
        cursor.expect(".")?;
        let unit =
            UnitId(cursor.choice("unit", self.machine.units.iter().map(|unit| unit.name.as_str()))? as u8);
        cursor.expect(".")?;
        let slot = PageSlot { cluster, unit, number: cursor.byte("a page number")? };
        let span = cursor.since(start);
        self.once(format!("the page `{}`", slot.name(self.machine)), span)?;
        self.places.insert(Place::Page(slot), span);
        Ok(slot)
    }
}

fn page(cursor: &mut Cursor) -> Parsed<Page> {
    if matches!(cursor.text(), "prime_field" | "binary_field") {
        return Ok(Page::Field(types::field(cursor)?));
    }
    let kind =
        PageKind::ALL[cursor.choice("kind of page", PageKind::ALL.iter().map(|kind| kind.keyword()))?];
    let span = cursor.span();
    Ok(match kind {
        PageKind::Modulus => Page::Modulus(
            NonZeroU32::new(cursor.number("a modulus")?)
                .ok_or_else(|| syntax_error(span, "a modulus cannot be zero"))?,
        ),
        PageKind::Sbox(SboxKind::EightToEight) => Page::Sbox8x8(Box::new(lanes(cursor, 0xff)?)),
        PageKind::Sbox(SboxKind::FourToFour) => Page::Sbox4x4(Box::new(lanes(cursor, 0xf)?)),
        PageKind::Sbox(SboxKind::SixToFour) => Page::Sbox6x4(Box::new(lanes(cursor, 0xf)?)),
        PageKind::Sbox(SboxKind::EightToWord) => {
            let entries = entries(cursor, u32::MAX, &[256])?;
            Page::Sbox8x32(Box::new(std::array::from_fn(|index| entries[index])))
        }
        PageKind::Matrix => {
            let polynomial = cursor.number("a polynomial")?;
            if polynomial >> 8 != 1 {
                return Err(syntax_error(span, "the polynomial must have degree 8, as 0x11b has"));
            }
            let entries = entries(cursor, 0xff, &[16])?;
            Page::Matrix { polynomial: polynomial as u16, rows: rows(&entries) }
        }
        PageKind::Permutation => {
            let selectors = cursor.list("[", "]", |cursor| match cursor.eat("_") {
                true => Ok(None),
                false => Ok(Some(cursor.number_up_to("a bit number", u16::MAX.into())? as u16)),
            })?;
            if selectors.len() > 256 {
                return Err(syntax_error(span, "a permutation has one selector for each bit of a register"));
            }
            Page::Permutation(selectors)
        }
        PageKind::Field | PageKind::BinaryField => unreachable!("fields were read above"),
    })
}

/// One table for every lane, or a table for each.
fn lanes<const ENTRIES: usize, const LANES: usize>(
    cursor: &mut Cursor,
    maximum: u32,
) -> Parsed<[[u8; ENTRIES]; LANES]> {
    Ok(rows(&entries(cursor, maximum, &[ENTRIES, ENTRIES * LANES])?))
}

fn rows<const COLUMNS: usize, const ROWS: usize>(entries: &[u32]) -> [[u8; COLUMNS]; ROWS] {
    std::array::from_fn(|row| {
        std::array::from_fn(|column| entries[(row * COLUMNS + column) % entries.len()] as u8)
    })
}

fn entries(cursor: &mut Cursor, maximum: u32, lengths: &[usize]) -> Parsed<Vec<u32>> {
    let span = cursor.span();
    let entries =
        cursor.list("[", "]", |cursor| Ok(cursor.number_up_to("an entry", maximum.into())? as u32))?;
    if !lengths.contains(&entries.len()) {
        let lengths = crate::diagnostics::listed(lengths.iter().map(usize::to_string), "or");
        return Err(syntax_error(
            span,
            format!("this page needs {lengths} entries, and has {}", entries.len()),
        ));
    }
    Ok(entries)
}
