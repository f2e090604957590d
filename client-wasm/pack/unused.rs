//! Drops the data and table entries that only removed code referred to, as the linker would have.
//!
//! Nothing is guessed: the linker's relocations list every reference to a function or a constant.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;

use anyhow::{Context, Result};
use walrus::{ElementItems, ExportItem, FunctionBuilder, Module};
use wasmparser::{KnownCustom, Linking, Parser, Payload, RelocationType, SymbolFlags, SymbolInfo};

/// Where a function or a constant is in the module's file.
type Span = Range<usize>;

/// `removed` is the code in `file` that `module` no longer has.
pub fn drop_unused(module: &mut Module, file: &[u8], removed: &[Span]) -> Result<()> {
    let mut layout = Layout::read(file)?;
    for code in removed {
        layout.references.extract_if(code.clone(), |_, _| true).for_each(drop);
    }
    // Source locations are still passed on towards panics, which no longer read them.
    layout.references.retain(|_, target| !file[target.clone()].ends_with(b".rs\0"));
    let exported = module.exports.iter().filter_map(|export| match export.item {
        ExportItem::Function(function) => Some(function),
        _ => None,
    });
    let entry_points = exported.chain(module.start).filter_map(|function| layout.body(function.index()));
    let used = layout.reach(entry_points.chain(layout.public_constants.iter().cloned()));

    // Zeros cost almost nothing once compressed, and every address stays as it is. Constants can overlap.
    let mut blanked = file.to_vec();
    layout.constants.iter().for_each(|constant| blanked[constant.clone()].fill(0));
    used.iter().for_each(|span| blanked[span.clone()].copy_from_slice(&file[span.clone()]));
    let segments: Vec<_> = module.data.iter().map(|segment| segment.id()).collect();
    for (segment, span) in segments.into_iter().zip(&layout.segments) {
        module.data.get_mut(segment).value = blanked[span.clone()].to_vec();
    }

    // A function that has left the table is then dropped by wasm-bindgen.
    let mut trap = FunctionBuilder::new(&mut module.types, &[], &[]);
    trap.func_body().unreachable();
    let trap = trap.finish(Vec::new(), &mut module.funcs);
    for element in module.elements.iter_mut() {
        let ElementItems::Functions(entries) = &mut element.items else { continue };
        for entry in entries {
            if layout.body(entry.index()).is_some_and(|body| !used.contains(&body)) {
                *entry = trap;
            }
        }
    }
    for section in ["linking", "reloc.CODE", "reloc.DATA"] {
        module.customs.remove_raw(section).with_context(|| format!("the linker wrote no {section} section"))?;
    }
    Ok(())
}

#[derive(Default)]
struct Layout {
    imported_functions: usize,
    bodies: Vec<Span>,
    segments: Vec<Span>,
    constants: Vec<Span>,
    /// Those of them that a script could read.
    public_constants: Vec<Span>,
    /// What is referred to at each position.
    references: BTreeMap<usize, Span>,
}

impl Layout {
    fn read(file: &[u8]) -> Result<Self> {
        let (mut layout, mut section_starts, mut symbols) = (Self::default(), Vec::new(), Vec::new());
        for payload in Parser::new(0).parse_all(file) {
            let payload = payload?;
            section_starts.extend(payload.as_section().map(|(_, span)| span.start));
            match payload {
                Payload::ImportSection(imports) => {
                    for import in imports.into_imports() {
                        layout.imported_functions += usize::from(matches!(import?.ty, wasmparser::TypeRef::Func(_)));
                    }
                }
                Payload::CodeSectionEntry(body) => layout.bodies.push(body.range()),
                Payload::DataSection(segments) => {
                    for segment in segments {
                        let wasmparser::Data { data, range, .. } = segment?;
                        layout.segments.push(range.end - data.len()..range.end);
                    }
                }
                Payload::CustomSection(section) => match section.as_known() {
                    KnownCustom::Linking(subsections) => {
                        for subsection in subsections {
                            let Linking::SymbolTable(table) = subsection? else { continue };
                            for symbol in table {
                                symbols.push(layout.locate(symbol?));
                            }
                        }
                    }
                    KnownCustom::Reloc(relocations) => {
                        let start = section_starts[relocations.section_index() as usize];
                        for relocation in relocations.entries() {
                            let relocation = relocation?;
                            // That kind alone holds the index of a type, not of a symbol.
                            if relocation.ty != RelocationType::TypeIndexLeb
                                && let Some(target) = &symbols[relocation.index as usize]
                            {
                                layout.references.insert(start + relocation.offset as usize, target.clone());
                            }
                        }
                    }
                    _ => {}
                },
                _ => {}
            }
        }
        Ok(layout)
    }

    /// `None` for what takes no room in the file: an import, a global, or memory that starts as zeros.
    fn locate(&mut self, symbol: SymbolInfo) -> Option<Span> {
        match symbol {
            SymbolInfo::Func { index, .. } => self.body(index as usize),
            SymbolInfo::Data { symbol: Some(data), flags, .. } => {
                let start = self.segments.get(data.index as usize)?.start + data.offset as usize;
                let span = start..start + data.size as usize;
                if !flags.contains(SymbolFlags::BINDING_LOCAL) {
                    self.public_constants.push(span.clone());
                }
                self.constants.push(span.clone());
                Some(span)
            }
            _ => None,
        }
    }

    fn body(&self, function: usize) -> Option<Span> {
        self.bodies.get(function.checked_sub(self.imported_functions)?).cloned()
    }

    fn reach(&self, roots: impl Iterator<Item = Span>) -> HashSet<Span> {
        let (mut reached, mut next) = (HashSet::new(), Vec::from_iter(roots));
        while let Some(span) = next.pop() {
            if reached.insert(span.clone()) {
                next.extend(self.references.range(span).map(|(_, target)| target.clone()));
            }
        }
        reached
    }
}
