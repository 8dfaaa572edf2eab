//! Fields, static or not.

use calix_classfile::BasicType;
use calix_code::{Dependency, FieldId};
use calix_ir::{Access, Constant, Kind, Node, Op, Order, Place, RemarkKind, Stamp};

use super::Builder;
use super::memory::KnownField;
use super::types::memory_kind;
use crate::{FieldAccess, FieldInfo, host};

impl Builder<'_> {
    pub(super) fn get_field(&mut self, index: u16, access: FieldAccess) -> Option<Node> {
        let field = self.resolved_field(index, access)?;
        let info = self.host.field(field);
        let object = self.pop_holder(&info)?;
        Some(self.load_field(object, field, order_of(&info)))
    }

    pub(super) fn put_field(&mut self, index: u16, access: FieldAccess) -> Option<()> {
        let field = self.resolved_field(index, access)?;
        let info = self.host.field(field);
        let value = self.pop(info.basic_type.kind().expect("no field is void"));
        let object = self.pop_holder(&info)?;
        let value = if info.basic_type == BasicType::Boolean { self.narrow_to(info.basic_type, value) } else { value };
        self.offer_checkpoint(&[value]);
        self.store_field(object, field, value, order_of(&info), info.keeps_its_value);
        let is_frozen = info.access.is_final() || info.is_stable || info.access.is_volatile();
        self.at.wrote_final_field |= is_frozen && self.at.method.info.name == b"<init>";
        Some(())
    }

    fn resolved_field(&mut self, index: u16, access: FieldAccess) -> Option<FieldId> {
        let (host, from) = (self.host, self.at.method.id);
        let field =
            *self.links.fields.entry((from, index, access)).or_insert_with(|| host.resolved_field(from, index, access));
        self.resolved(field)
    }

    /// The object in which the field lies.
    fn pop_holder(&mut self, field: &FieldInfo) -> Option<Node> {
        if field.access.is_static() {
            self.require_initialized(field.holder)?;
            if field.access.is_final() {
                self.await_constant_of(field.holder)?;
            }
            Some(self.mirror(field.holder))
        } else {
            self.pop_non_null()
        }
    }

    pub(super) fn load_field(&mut self, object: Node, field: FieldId, mut order: Order) -> Node {
        let (info, bare) = (self.host.field(field), self.e.uncast(object));
        if let Some(target) = self.constant_call_site_target(bare, &info) {
            return target;
        }
        // The collector may clear a referent at any safepoint, so no load of it serves twice.
        if order == Order::Plain && info.known_as == Some(host::KnownField::Referent) {
            order = Order::Opaque;
        }
        // To a guest, final is final.
        let is_final = info.keeps_its_value && !info.access.is_static();
        let is_immutable = self.evaluation.is_some() && is_final && order == Order::Plain;
        let access = field_access(field, &info, if is_immutable { Order::Immutable } else { order });
        if let Some(value) =
            self.memory.value(bare, field).filter(|_| order == Order::Plain && self.e.settings.forwards_loads)
        {
            let (position, name) = (self.e.position, self.e.named(field));
            self.e.remarks.add_as(
                RemarkKind::LoadRemoved,
                position,
                format_args!("load of {name} removed: its value is known"),
            );
            return value;
        }
        let evaluated = self.evaluation.as_ref().and_then(|evaluation| evaluation.final_value(bare, field));
        if let Some(value) = evaluated.or_else(|| self.e.constant_load(access, &[object])) {
            return value;
        }
        let stamp = info.class.map_or(Stamp::of_kind(access.kind), |class| Stamp::instance(class, self.e.oracle));
        let value = self.effect(Op::Load(access), &[object], None, stamp);
        if order == Order::Plain {
            self.memory.add(KnownField { object: bare, field, value, is_lasting: false });
        }
        value
    }

    fn constant_call_site_target(&mut self, object: Node, field: &FieldInfo) -> Option<Node> {
        let Op::Object(call_site) = self.e.op(object) else { return None };
        if field.known_as != Some(host::KnownField::CallSiteTarget) {
            return None;
        }
        let target = self.host.call_site_target(call_site)?;
        self.remark(format_args!("took the call site's target for a constant"));
        self.depend_on(Dependency::CallSiteTarget { call_site, target });
        Some(self.e.constant(Constant::Object(target)))
    }

    /// Reads a pointer to metadata that the VM keeps in an object of the JDK.
    pub(super) fn load_pointer(&mut self, object: Node, which: host::KnownField, order: Order) -> Node {
        let field = self.host.known_field(which);
        let access = Access { kind: Kind::Meta, ..field_access(field, &self.host.field(field), order) };
        self.e.load(access, &[object], Stamp::of_kind(Kind::Meta))
    }

    /// `is_last` tells that no code will replace the value. A clone's final field may be, as may what `Unsafe` stores.
    pub(super) fn store_field(&mut self, object: Node, field: FieldId, value: Node, order: Order, is_last: bool) {
        let (info, bare) = (self.host.field(field), self.e.uncast(object));
        let access = field_access(field, &info, order);
        let store = self.e.store(access, &[object], value);
        if info.known_as == Some(host::KnownField::Referent) {
            // A reference that is taken apart would hold its referent strongly.
            self.e.append(Op::KeepAlive, &[object], None, Stamp::VOID);
        }
        if order != Order::Plain {
            return self.forget_what_is_killed_by(self.e.op(store));
        }
        let is_new = |object| matches!(self.e.op(object), Op::New(_));
        self.memory.forget_field(field, |other| other == bare || !(is_new(other) && is_new(bare)));
        let is_lasting = is_last && is_new(bare);
        let value = self.e.narrow(access.kind, value);
        self.memory.add(KnownField { object: bare, field, value, is_lasting });
    }
}

pub(super) fn field_access(field: FieldId, info: &FieldInfo, order: Order) -> Access {
    Access { order, ..Access::plain(Place::Field { field, offset: info.offset }, memory_kind(info.basic_type)) }
}

fn order_of(field: &FieldInfo) -> Order {
    if field.access.is_volatile() { Order::Volatile } else { Order::Plain }
}
