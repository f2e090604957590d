//! Makes each panic trap on the spot.
//!
//! The client has no panic hook, so a panic builds a message that nobody reads and then traps. Every check stays.

use std::{collections::HashSet, ops::Range};

use walrus::ir::{Instr, InstrSeq};
use walrus::{FunctionId, FunctionKind, Module};

use crate::blocks::each_block;

/// Returns where in the module's file the removed code was.
pub fn trap_at_once(module: &mut Module) -> Vec<Range<usize>> {
    let (throwers, mut removed) = (throwers(module), Vec::new());
    for (_, function) in module.funcs.iter_local_mut() {
        each_block(function, |block| {
            if last_call_before_trap(block).is_some_and(|callee| !throwers.contains(&callee)) {
                let call = block.len() - 2;
                let arguments = block[..call].iter().rposition(|(instr, _)| !is_plain(instr)).map_or(0, |at| at + 1);
                removed.push(block[arguments].1.data() as usize..block[call + 1].1.data() as usize);
                block.drain(arguments..=call);
            }
        });
    }
    removed
}

/// Functions that may end in a JavaScript exception. Its message is seen, so calls to these stay.
fn throwers(module: &mut Module) -> HashSet<FunctionId> {
    let imports = module.funcs.iter().filter(|function| matches!(function.kind, FunctionKind::Import(_)));
    let mut throwers: HashSet<_> = imports.map(|function| function.id()).collect();
    loop {
        let known = throwers.len();
        for (id, function) in module.funcs.iter_local_mut() {
            each_block(function, |block| {
                if last_call_before_trap(block).is_some_and(|callee| throwers.contains(&callee)) {
                    throwers.insert(id);
                }
            });
        }
        if throwers.len() == known {
            return throwers;
        }
    }
}

/// This is how a call to a function that never returns is compiled.
fn last_call_before_trap(block: &InstrSeq) -> Option<FunctionId> {
    match &block[..] {
        [.., (Instr::Call(call), _), (Instr::Unreachable(_), _)] => Some(call.func),
        _ => None,
    }
}

/// Neither branches nor calls, so it does nothing but prepare the panic that follows it.
fn is_plain(instr: &Instr) -> bool {
    use Instr::*;
    matches!(
        instr,
        Const(_) | Unop(_) | Binop(_) | Select(_) | Load(_) | Store(_) | LocalGet(_) | LocalSet(_) | LocalTee(_)
    )
}
