//! Hides the arguments of a test's calls, so that the C compiler builds the code that a real caller would get.

use crate::ir::{Appender, Builder, Function, Intrinsic, Op};

pub fn hide_arguments(test: &mut Function) {
    for block in test.block_ids() {
        for value in std::mem::take(&mut test[block].body) {
            if let Op::Call(_) = test[value].op {
                let arguments = test[value].arguments.clone();
                let mut end = Appender { span: test[value].span, function: test, block };
                let hidden = arguments.iter().map(|&argument| end.intrinsic(Intrinsic::Opaque, argument));
                test[value].arguments = hidden.collect();
            }
            test[block].body.push(value);
        }
    }
}
