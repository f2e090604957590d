//! Numbers each function's locals from the busiest down, so that the same few numbers recur in all functions.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use walrus::ir::{Instr, LocalGet, LocalSet, LocalTee};
use walrus::{LocalFunction, LocalId, Module};

use crate::blocks::each_block;

pub fn renumber(module: &mut Module) {
    for (_, function) in module.funcs.iter_local_mut() {
        let mut uses = BTreeMap::<LocalId, usize>::new();
        each_local(function, |local| *uses.entry(*local).or_default() += 1);
        let mut locals: Vec<_> = uses.keys().copied().filter(|local| !function.args.contains(local)).collect();
        locals.sort_by_key(|local| Reverse(uses[local]));

        // walrus numbers locals in the order in which they were added.
        let successors: HashMap<_, _> =
            locals.into_iter().map(|local| (local, module.locals.add(module.locals.get(local).ty()))).collect();
        each_local(function, |local| *local = *successors.get(local).unwrap_or(local));
    }
}

fn each_local(function: &mut LocalFunction, mut visit: impl FnMut(&mut LocalId)) {
    each_block(function, |block| {
        for (instr, _) in block.iter_mut() {
            if let Instr::LocalGet(LocalGet { local })
            | Instr::LocalSet(LocalSet { local })
            | Instr::LocalTee(LocalTee { local }) = instr
            {
                visit(local);
            }
        }
    });
}
