//! The unwind rules, lines and inlined calls of one piece of code.

use gimli::write::{
    Address, AttributeValue, CallFrameInstruction, CommonInformationEntry, DwarfUnit, EndianVec, Expression, FileId,
    FrameDescriptionEntry, FrameTable, LineProgram, LineString, Range, RangeList, Result, Sections, Unit, UnitEntryId,
};
use gimli::{Encoding, Format, LineEncoding, LittleEndian, constants as dw};

use super::{Code, Kind, Path};
use crate::SourceMap;
use crate::x86::{self, Depth, SizedFrame, Stack};

const ENCODING: Encoding = Encoding { format: Format::Dwarf32, version: 4, address_size: 8 };
const WORD: i32 = 8;

/// The name and the contents of each section.
pub(super) fn sections(code: &Code<'_>) -> Result<Vec<(&'static str, Vec<u8>)>> {
    let at_entry = if code.kind == Kind::Detour { Depth { bytes: -WORD, ..Depth::CALLED } } else { Depth::CALLED };
    let stack = x86::follow_stack(code.bytes, at_entry, code.kind == Kind::Method);
    let mut sections = Sections::new(EndianVec::new(LittleEndian));
    unwind_rules(code, &stack).write_debug_frame(&mut sections.debug_frame)?;
    if code.source.is_some() || stack.makes_frame && !code.arguments.is_empty() {
        let mut dwarf = DwarfUnit::new(ENCODING);
        describe(&mut dwarf.unit, code);
        dwarf.write(&mut sections)?;
    }
    let mut named = Vec::new();
    sections.for_each_mut(|id, section| {
        named.extend(Some((id.name(), section.take())).filter(|(_, bytes)| !bytes.is_empty()));
        Ok(())
    })?;
    Ok(named)
}

impl Code<'_> {
    /// A debugger looks up the byte before a return address, which a detour must therefore claim.
    pub(super) fn extent(&self) -> (u64, u64) {
        let before = u64::from(self.kind == Kind::Detour);
        (self.address - before, self.bytes.len() as u64 + before)
    }
}

fn unwind_rules(code: &Code<'_>, stack: &Stack) -> FrameTable {
    use CallFrameInstruction::{Cfa, CfaExpression, Offset, SameValue};

    let (address, size) = code.extent();
    let mut rules = FrameDescriptionEntry::new(Address::Constant(address), size as u32);
    for &(offset, Depth { bytes, frame }) in &stack.depths {
        let offset = if offset == 0 { 0 } else { offset + (code.address - address) as u32 };
        // The frame's address is the caller's stack pointer, just above the return address.
        let frame_address = match frame {
            None => Cfa(x86::STACK_POINTER, bytes.wrapping_add(WORD).max(0)),
            Some(frame) => {
                let mut sum = size_of_frame(code, frame, bytes);
                sum.op_breg(x86::STACK_POINTER, i64::from(bytes) + i64::from(WORD));
                sum.op(dw::DW_OP_plus);
                CfaExpression(sum)
            }
        };
        rules.add_instruction(offset, frame_address);
        if code.kind == Kind::Detour {
            rules.add_instruction(offset, Offset(x86::RETURN_ADDRESS, if bytes < 0 { 0 } else { -WORD }));
        }
        for (&register, count) in stack.saved.iter().zip(1..) {
            let is_saved = bytes >= count * WORD;
            rules.add_instruction(
                offset,
                if is_saved { Offset(register, -(count + 1) * WORD) } else { SameValue(register) },
            );
        }
    }
    let mut common = CommonInformationEntry::new(ENCODING, 1, 1, x86::RETURN_ADDRESS);
    common.add_instruction(Offset(x86::RETURN_ADDRESS, -WORD));
    let mut table = FrameTable::default();
    let common = table.add_cie(common);
    table.add_fde(common, rules);
    table
}

fn size_of_frame(code: &Code<'_>, frame: SizedFrame, above: i32) -> Expression {
    if let SizedFrame::New(register) = frame {
        let mut size = Expression::new();
        size.op_breg(register, 0);
        return size;
    }
    let mut size = follow(above, code.frame_size);
    size.op_deref_size(4);
    size
}

/// The address at the end of a path from the frame that lies `above` the stack pointer.
fn follow(above: i32, path: Path<'_>) -> Expression {
    let mut expression = Expression::new();
    expression.op_breg(x86::STACK_POINTER, above.into());
    for (index, &offset) in path.iter().enumerate() {
        if index > 0 {
            expression.op_deref_size(4);
        }
        expression.op_plus_uconst(offset as u64);
    }
    expression
}

fn describe(unit: &mut Unit, code: &Code<'_>) {
    let root = unit.root();
    let function = unit.add(root, dw::DW_TAG_subprogram);
    let method = code.source.map(|source| &source.scopes[0]);
    set_name(unit, root, method.map_or(code.name, |method| &method.file));
    set_name(unit, function, method.map_or(code.name, |method| &method.method));
    unit.get_mut(root).set(dw::DW_AT_language, AttributeValue::Language(dw::DW_LANG_C));
    unit.get_mut(function).set(dw::DW_AT_external, AttributeValue::Flag(true));
    for entry in [root, function] {
        unit.get_mut(entry).set(dw::DW_AT_low_pc, AttributeValue::Address(Address::Constant(code.address)));
        unit.get_mut(entry).set(dw::DW_AT_high_pc, AttributeValue::Udata(code.bytes.len() as u64));
    }
    add_arguments(unit, function, code.arguments);
    if let Some(source) = code.source {
        let files = add_lines(unit, code, source);
        add_inlined_calls(unit, function, code, source, &files);
    }
}

fn add_arguments(unit: &mut Unit, function: UnitEntryId, arguments: &[(&str, Path<'_>)]) {
    let [char, string] = [dw::DW_TAG_base_type, dw::DW_TAG_pointer_type].map(|tag| unit.add(unit.root(), tag));
    set_name(unit, char, "char");
    unit.get_mut(char).set(dw::DW_AT_encoding, AttributeValue::Encoding(dw::DW_ATE_signed_char));
    unit.get_mut(char).set(dw::DW_AT_byte_size, AttributeValue::Data1(1));
    unit.get_mut(string).set(dw::DW_AT_type, AttributeValue::UnitRef(char));
    for &(name, path) in arguments {
        let (argument, mut value) = (unit.add(function, dw::DW_TAG_formal_parameter), follow(0, path));
        value.op(dw::DW_OP_stack_value);
        set_name(unit, argument, name);
        unit.get_mut(argument).set(dw::DW_AT_type, AttributeValue::UnitRef(string));
        unit.get_mut(argument).set(dw::DW_AT_location, AttributeValue::Exprloc(value));
    }
}

/// Returns the file of each scope.
fn add_lines(unit: &mut Unit, code: &Code<'_>, source: &SourceMap) -> Vec<FileId> {
    let string = |text: &str| LineString::String(text.into());
    let main_file = string(&source.scopes[0].file);
    let mut lines = LineProgram::new(ENCODING, LineEncoding::default(), string(""), None, main_file, None);
    let folder = lines.default_directory();
    let files: Vec<_> = source.scopes.iter().map(|scope| lines.add_file(string(&scope.file), folder, None)).collect();
    lines.begin_sequence(Some(Address::Constant(code.address)));
    for row in &source.rows {
        let entry = lines.row();
        (entry.address_offset, entry.file, entry.line) = (row.offset.into(), files[row.scope], row.line.into());
        lines.generate_row();
    }
    lines.end_sequence(code.bytes.len() as u64);
    unit.line_program = lines;
    files
}

fn add_inlined_calls(unit: &mut Unit, function: UnitEntryId, code: &Code<'_>, source: &SourceMap, files: &[FileId]) {
    let mut extents: Vec<Vec<(u64, u64)>> = vec![Vec::new(); source.scopes.len()];
    let ends = source.rows.iter().skip(1).map(|row| row.offset.into()).chain([code.bytes.len() as u64]);
    for (row, end) in source.rows.iter().zip(ends).filter(|(row, end)| u64::from(row.offset) < *end) {
        for scope in std::iter::successors(Some(row.scope), |&scope| Some(source.scopes[scope].call?.0)) {
            match extents[scope].last_mut() {
                Some(last) if last.1 == row.offset.into() => last.1 = end,
                _ => extents[scope].push((row.offset.into(), end)),
            }
        }
    }
    let mut entries = vec![function; source.scopes.len()];
    for (index, (scope, extent)) in source.scopes.iter().zip(extents).enumerate() {
        let Some((caller, line)) = scope.call.filter(|_| !extent.is_empty()) else { continue };
        let ranges = extent.into_iter().map(|(begin, end)| Range::OffsetPair { begin, end });
        let ranges = unit.ranges.add(RangeList(ranges.collect()));
        entries[index] = unit.add(entries[caller], dw::DW_TAG_inlined_subroutine);
        set_name(unit, entries[index], &scope.method);
        let entry = unit.get_mut(entries[index]);
        entry.set(dw::DW_AT_ranges, AttributeValue::RangeListRef(ranges));
        entry.set(dw::DW_AT_call_file, AttributeValue::FileIndex(Some(files[caller])));
        entry.set(dw::DW_AT_call_line, AttributeValue::Udata(line.into()));
    }
}

fn set_name(unit: &mut Unit, entry: UnitEntryId, name: &str) {
    unit.get_mut(entry).set(dw::DW_AT_name, AttributeValue::String(name.into()));
}
