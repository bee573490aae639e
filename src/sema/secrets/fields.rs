//! The fields that are marked `secret`, which are so in every value of their struct.

use rustc_hash::FxHashMap;

use crate::data::{Record, Type};
use crate::syntax::ast::{Name, StructField};

/// By the name in a struct's type, the name of each field that is marked.
#[derive(Default)]
pub(in crate::sema) struct SecretFields(FxHashMap<String, Vec<Option<Name>>>);

impl SecretFields {
    pub(in crate::sema) fn declare(&mut self, owner: &str, fields: &[StructField]) {
        if fields.iter().any(|field| field.secret.is_some()) {
            self.0.insert(
                owner.to_owned(),
                fields.iter().map(|field| field.secret.map(|_| field.name.clone())).collect(),
            );
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn mark(&self, record: &Record, position: usize) -> Option<&Name> {
        self.0.get(record.name.as_ref()?)?[position].as_ref()
    }

    pub(in crate::sema) fn are_in(&self, ty: &Type) -> bool {
        let Type::Record(record) = ty.innermost() else { return false };
        let mut members = record.members.iter().enumerate();
        !self.is_empty()
            && members
                .any(|(position, member)| self.mark(record, position).is_some() || self.are_in(&member.ty))
    }
}
