//! Whether the rows and columns of a file are those of a parameter.
//!
//! A shape is known here by its strides: the samples in a row, in a row of rows, and so on. Axes of length 1
//! then make no difference, and a file may join neighbouring axes but never split or swap them.

use super::number::Number;
use crate::data::Type;
use crate::driver::slot::Slot;

/// The numbers of a file, row by row.
pub(super) struct Samples {
    pub(super) cells: Vec<Cell>,
    pub(super) shape: Shape,
}

pub(super) struct Cell {
    pub(super) number: Number,
    /// Its line in a text, or its index in an array.
    pub(super) position: usize,
}

impl Samples {
    /// Two columns of real numbers are the parts of complex ones.
    pub(super) fn join_parts(&mut self) {
        let are_real = self.cells.iter().all(|cell| !matches!(cell.number, Number::Complex(..)));
        if are_real && matches!(self.shape.axes[..], [_, .., 2]) {
            let join = |[re, im]: &[Cell; 2]| Cell {
                number: Number::Complex(re.number.parts().0, im.number.parts().0),
                position: re.position,
            };
            self.cells = self.cells.as_chunks().0.iter().map(join).collect();
            self.shape.axes.pop();
        }
    }
}

pub struct Shape {
    /// The outermost first. A table has its rows and its columns.
    pub axes: Vec<u64>,
    /// Whether it is one list in a text, which may list any number of elements.
    pub is_list: bool,
}

impl Shape {
    /// The count of all samples is checked apart.
    pub fn suits(&self, slot: &Slot) -> bool {
        let total: u64 = self.axes.iter().product();
        let strides = self.axes.iter().rev().scan(1, |stride, length| {
            *stride *= length;
            Some(*stride)
        });
        let (strides, wanted) = (Vec::from_iter(strides), strides_of(slot.element));
        let fits = |stride: &u64| [1, total].contains(stride) || wanted.contains(stride);
        // A slice has no count by which one channel in place of two would be noticed.
        let has_elements = match (slot.length, slot.element.scalar_count()) {
            (Some(_), _) | (None, ..=1) => true,
            (None, _) => {
                strides.iter().any(|stride| *stride > 1 && wanted.contains(stride)) && !self.is_column()
            }
        };
        self.is_list || total == 0 || strides.iter().all(fits) && has_elements
    }

    fn is_column(&self) -> bool {
        matches!(self.axes[..], [_, 1])
    }
}

fn strides_of(element: &Type) -> Vec<u64> {
    let nested = std::iter::successors(Some(element), |ty| match ty {
        Type::Array(element, _) => Some(&**element),
        _ => None,
    });
    nested.map(Type::scalar_count).collect()
}
