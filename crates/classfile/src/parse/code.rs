//! The `Code` attribute. The instructions themselves are left to the verifier.

use super::{JAVA_6, Parser, Reader, Result};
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
                    table.iter().try_for_each(|variable| self.check_variable(variable, length, max_locals))?;
                    code.variable_tables.push(table);
                }
                b"StackMapTable" if self.since(JAVA_6) => {
                    let first = code.stack_map.replace(attribute.body).is_none();
                    require!(self, first, "Multiple 'StackMapTable' attributes in class file");
                }
                _ => {}
            }
        }
        Ok(code)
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

    fn check_variable(&self, variable: LocalVariable, code_length: u32, max_locals: u16) -> Result {
        const PLACE: &str = "in LocalVariableTable";
        let LocalVariable { start, length, name, descriptor, slot } = variable;
        require!(self, self.is_utf8(name), "Name index {name} {PLACE} has bad constant type in class file");
        require!(
            self,
            self.is_utf8(descriptor),
            "Signature index {descriptor} {PLACE} has bad constant type in class file"
        );
        if self.options.trusted {
            return Ok(());
        }
        require!(self, u32::from(start) < code_length, "Invalid start_pc {start} {PLACE} in class file");
        require!(
            self,
            u32::from(start) + u32::from(length) <= code_length,
            "Invalid length {length} {PLACE} in class file"
        );
        self.check_field(self.utf8(name), self.utf8(descriptor))?;
        let slots = FieldType::new(self.utf8(descriptor)).map_or(1, FieldType::slots);
        require!(
            self,
            u32::from(slot) + u32::from(slots) <= max_locals.into(),
            "Invalid index {slot} {PLACE} in class file"
        );
        Ok(())
    }
}
