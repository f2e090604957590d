//! Walks a function's code.

use walrus::LocalFunction;
use walrus::ir::{InstrSeq, VisitorMut, dfs_pre_order_mut};

/// Visits each sequence of instructions, outer ones first.
pub fn each_block(function: &mut LocalFunction, visit: impl FnMut(&mut InstrSeq)) {
    dfs_pre_order_mut(&mut Blocks(visit), function, function.entry_block());
}

struct Blocks<F>(F);

impl<F: FnMut(&mut InstrSeq)> VisitorMut for Blocks<F> {
    fn start_instr_seq_mut(&mut self, block: &mut InstrSeq) {
        (self.0)(block);
    }
}
