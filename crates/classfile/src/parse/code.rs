//! The `Code` attribute. The instructions themselves are left to the verifier.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{JAVA_5, JAVA_6, Parser, Reader, Result, text};
use crate::{Code, FieldType, Handler, LineNumber, LocalVariable, Table};

impl<'a> Parser<'a, '_> {
    pub(super) fn code(&self, reader: &mut Reader<'a>, argument_slots: u16) -> Result<Code<'a>> {
        let [max_stack, max_locals] = reader.words()?;
        let length = reader.u32()?;
        require!(self, argument_slots <= max_locals, "Arguments can't fit into locals in class file");
        require!(self, (1..=0xffff).contains(&length), "Invalid method Code length {length} in class file");
        let bytes = reader.bytes(length as usize)?;
        let mut code = Code { max_stack, max_locals, bytes, handlers: reader.table()?, ..Code::default() };
        code.handlers.iter().try_for_each(|handler| self.check_handler(handler, length))?;

        let mut generic_tables = SmallVec::<[Table<LocalVariable>; 1]>::new();
        for _ in 0..reader.u16()? {
            let attribute = self.attribute(reader, "code attribute name")?;
            match attribute.name {
                b"LineNumberTable" => {
                    let table: Table<LineNumber> = self.whole(attribute, Reader::table)?;
                    let valid = table.iter().all(|row| u32::from(row.start) < length);
                    require!(self, valid, "Invalid pc in LineNumberTable in class file");
                    code.line_tables.push(table);
                }
                b"LocalVariableTable" => {
                    let table: Table<LocalVariable> = self.whole(attribute, Reader::table)?;
                    table.iter().try_for_each(|variable| self.check_variable(variable, &code, false))?;
                    code.variable_tables.push(table);
                }
                b"LocalVariableTypeTable" if self.since(JAVA_5) && !self.options.trusted => {
                    let table: Table<LocalVariable> = self.whole(attribute, Reader::table)?;
                    table.iter().try_for_each(|variable| self.check_variable(variable, &code, true))?;
                    generic_tables.push(table);
                }
                b"StackMapTable" if self.since(JAVA_6) => {
                    let first = code.stack_map.replace(attribute.body).is_none();
                    require!(self, first, "Multiple 'StackMapTable' attributes in class file");
                }
                _ => {}
            }
        }
        if self.since(JAVA_5) && !self.options.trusted {
            self.match_variables(&code, &generic_tables)?;
        }
        Ok(code)
    }

    /// Each variable is listed once, and has at most one generic signature.
    fn match_variables(&self, code: &Code, generic_tables: &[Table<LocalVariable>]) -> Result {
        let count = code.variable_tables.iter().map(Table::len).sum();
        if count == 0 || count == 1 && generic_tables.is_empty() {
            return Ok(());
        }
        let key = |variable| LocalVariable { descriptor: 0, ..variable };
        let name = |variable: LocalVariable| text(self.utf8(variable.name));
        let mut is_generic = FxHashMap::with_capacity_and_hasher(count, Default::default());
        for variable in code.local_variables() {
            let is_new = is_generic.insert(key(variable), false).is_none();
            require!(self, is_new, "Variable '{}' is listed twice in class file", name(variable));
        }
        for variable in generic_tables.iter().flat_map(Table::iter) {
            let is_first = is_generic.insert(key(variable), true) == Some(false);
            require!(self, is_first, "Stray entry for '{}' in LocalVariableTypeTable in class file", name(variable));
        }
        Ok(())
    }

    fn check_handler(&self, Handler { start, end, target, catch_type }: Handler, length: u32) -> Result {
        require!(self, start < end && u32::from(end) <= length, "Illegal exception table range in class file");
        require!(self, u32::from(target) < length, "Illegal exception table handler in class file");
        require!(
            self,
            catch_type == 0 || self.is_class(catch_type),
            "Catch type in exception table has bad constant type in class file"
        );
        Ok(())
    }

    fn check_variable(&self, variable: LocalVariable, code: &Code, is_generic: bool) -> Result {
        let place = if is_generic { "in LocalVariableTypeTable" } else { "in LocalVariableTable" };
        let (code_length, max_locals) = (code.bytes.len() as u32, code.max_locals);
        let LocalVariable { start, length, name, descriptor, slot } = variable;
        require!(self, self.is_utf8(name), "Name index {name} {place} has bad constant type in class file");
        require!(
            self,
            self.is_utf8(descriptor),
            "Signature index {descriptor} {place} has bad constant type in class file"
        );
        if self.options.trusted {
            return Ok(());
        }
        require!(self, u32::from(start) < code_length, "Invalid start_pc {start} {place} in class file");
        require!(
            self,
            u32::from(start) + u32::from(length) <= code_length,
            "Invalid length {length} {place} in class file"
        );
        // A generic signature is for reflection to read. It stands for some reference.
        let descriptor = if is_generic { b"[I" } else { self.utf8(descriptor) };
        self.check_field(self.utf8(name), descriptor)?;
        let slots = FieldType::new(descriptor).map_or(1, FieldType::slots);
        require!(
            self,
            u32::from(slot) + u32::from(slots) <= max_locals.into(),
            "Invalid index {slot} {place} in class file"
        );
        Ok(())
    }
}
