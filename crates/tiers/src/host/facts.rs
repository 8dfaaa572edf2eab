//! What the graph builder asks about classes, members and constant pools.

use calix_classfile::analysis::Descriptors;
use calix_classfile::bytecode::InvokeKind;
use calix_classfile::{AccessFlags, BasicType, FieldType, VmAnnotations};
use calix_code::{BoxCache, ClassId, FieldId, MethodId, ObjectId, Reason};
use calix_compiler::{Call, ClassInfo, Dispatch, FieldAccess, FieldInfo, Guest, Host, Implementation};
use calix_compiler::{KnownClass, KnownField, MethodInfo};
use calix_ir::{Constant, Oracle};
use calix_layout::class::ShapeKind;
use calix_runtime::classes::{find_loaded_class, well_known};
use calix_runtime::linking::{self, Invoke, Loaded};
use calix_runtime::metadata::{ClassTraits, MethodKind, Polymorphic};
use calix_runtime::{ClassRef, FieldRef, LoaderRef, MethodRef, Obj, Symbol};

use super::privacy::Exposure;
use super::tables::Field;
use super::vm::VmHost;
use super::{hierarchy, hints};

impl Host for VmHost<'_> {
    fn guest(&self) -> Option<&dyn Guest> {
        self.evaluation.is_some().then_some(self)
    }

    fn class(&self, class: ClassId) -> ClassInfo<'_> {
        let class = self.class_ref(class);
        let is_special =
            class.is_interface() || class.is_array() || class.is_primitive() || class == well_known().class;
        ClassInfo {
            name: class.name.as_bytes(),
            is_initialized: class.is_initialized(),
            is_primitive: class.is_primitive(),
            is_instantiable: !is_special && !class.is_abstract(),
            has_finalizer: class.has_finalizer(),
        }
    }

    fn method(&self, id: MethodId) -> MethodInfo<'_> {
        if let Some(info) = *self.ids().method_info(id) {
            return info;
        }
        let info = self.describe_method(self.method_ref(id));
        *self.ids().method_info(id).insert(info)
    }

    fn field(&self, id: FieldId) -> FieldInfo {
        if let Some(info) = *self.ids().field_info(id) {
            return info;
        }
        let field = self.ids().field(id);
        let info = match field {
            Field::Declared(field) => self.describe_field(field),
            Field::Injected(which) => self.describe_injected_field(which),
        };
        *self.ids().field_info(id).insert(info)
    }

    fn source_file(&self, class: ClassId) -> Option<&[u8]> {
        self.class_ref(class).source_file_text()
    }

    fn line_number(&self, method: MethodId, bci: u32) -> Option<u16> {
        self.method_ref(method).line_number(bci)
    }

    fn known_class(&self, which: KnownClass) -> ClassId {
        let known = well_known();
        self.class_id(match which {
            KnownClass::Class => known.class,
            KnownClass::Thread => known.thread,
            KnownClass::Throwable => known.throwable,
            KnownClass::Array(BasicType::Reference) => known.object_array,
            KnownClass::Array(element) => known.primitive_array(element),
        })
    }

    fn known_field(&self, which: KnownField) -> FieldId {
        let (class, offset) = place_of(which);
        let declared = class.fields.pointers().find(|field| !field.is_static() && field.offset == offset);
        self.ids().field_id(declared.map_or(Field::Injected(which), Field::Declared))
    }

    fn exception_class(&self, check: Reason) -> Option<ClassId> {
        let name = match check {
            Reason::NullCheck => "java/lang/NullPointerException",
            Reason::BoundsCheck => "java/lang/ArrayIndexOutOfBoundsException",
            Reason::ClassCast => "java/lang/ClassCastException",
            Reason::ArrayStore => "java/lang/ArrayStoreException",
            Reason::DivisionByZero => "java/lang/ArithmeticException",
            Reason::NegativeArraySize => "java/lang/NegativeArraySizeException",
            _ => return None,
        };
        let class = find_loaded_class(LoaderRef::boot(), *Symbol::lookup(name)?)?;
        class.is_initialized().then(|| self.class_id(class))
    }

    fn array_class(&self, component: ClassId) -> Option<ClassId> {
        let component = self.class_ref(component);
        Some(self.class_id(self.linked(component.array_class.get(), |t| component.array(t))?))
    }

    fn declared_class(&self, context: ClassId, descriptor: FieldType<'_>) -> Option<ClassId> {
        let name = Symbol::lookup(descriptor.class_name()?)?;
        let is_the_jdks = descriptor.element().1.class_name().is_some_and(|name| name.starts_with(b"java/"));
        let class = find_loaded_class(self.class_ref(context).loader, *name)
            .or_else(|| find_loaded_class(LoaderRef::boot(), *name).filter(|_| is_the_jdks))?;
        match (class.element().is_interface(), class.is_array()) {
            (false, _) => Some(self.class_id(class)),
            (true, true) => Some(self.class_id(well_known().object_array)),
            (true, false) => None,
        }
    }

    fn field_at(&self, class: ClassId, offset: i64, is_static: bool) -> Option<FieldId> {
        let holders = self.class_ref(class).ancestry().take(if is_static { 1 } else { usize::MAX });
        let mut fields = holders.flat_map(|holder| holder.fields.pointers());
        Some(self.field_id(fields.find(|field| field.is_static() == is_static && i64::from(field.offset) == offset)?))
    }

    fn copied_fields(&self, class: ClassId) -> Option<Vec<FieldId>> {
        let (class, known) = (self.class_ref(class), well_known());
        // These have fields that the VM has injected.
        let is_special =
            [known.class_loader, known.member_name, known.thread].iter().any(|&it| class.is_subtype_of(it));
        let is_plain = class.shape.kind == ShapeKind::Instance && !is_special && !class.has_finalizer();
        let can_be_copied = is_plain && class.traits.contains(ClassTraits::CLONEABLE) && !class.is_abstract();
        (can_be_copied && class.is_initialized()).then(|| instance_fields(class).map(|it| self.field_id(it)).collect())
    }

    fn descriptors(&self, from: MethodId) -> &dyn Descriptors {
        &self.method_ref(from).edition().get().pool
    }

    fn resolved_class(&self, from: MethodId, index: u16) -> Option<ClassId> {
        let from = self.method_ref(from).edition();
        Some(
            self.class_id(
                self.linked(linking::resolved_class(from, index), |t| linking::resolve_class(t, from, index))?,
            ),
        )
    }

    fn resolved_field(&self, from: MethodId, index: u16, access: FieldAccess) -> Option<FieldId> {
        let access = match (access.is_static, access.writes) {
            (false, false) => linking::FieldAccess::GetField,
            (false, true) => linking::FieldAccess::PutField,
            (true, false) => linking::FieldAccess::GetStatic,
            (true, true) => linking::FieldAccess::PutStatic,
        };
        let from = self.method_ref(from);
        let known = linking::resolved_field(from, index, access);
        Some(self.field_id(self.linked(known, |t| linking::resolve_field(t, from, index, access))?))
    }

    fn resolved_call(&self, from: MethodId, index: u16, kind: InvokeKind) -> Option<Call> {
        let invoke = match kind {
            InvokeKind::Virtual => Invoke::Virtual,
            InvokeKind::Special => Invoke::Special,
            InvokeKind::Static => Invoke::Static,
            InvokeKind::Interface => Invoke::Interface,
        };
        let from = self.method_ref(from).edition();
        let known = linking::resolved_call(from, index, invoke);
        Some(self.translate(self.linked(known, |t| linking::resolve_call(t, from, index, invoke))?))
    }

    fn resolved_call_site(&self, from: MethodId, bci: u32, index: u16) -> Option<Call> {
        Some(self.translate(linking::resolved_call_site(self.method_ref(from), bci, index)?))
    }

    fn resolved_constant(&self, from: MethodId, index: u16) -> Option<Constant> {
        let from = self.method_ref(from).edition();
        let mut constant = linking::resolved_constant(from, index);
        // A dynamic constant would run the program's own code.
        if !matches!(from.pool.get(index), calix_classfile::Constant::Dynamic { .. }) {
            constant = self.linked(constant, |t| linking::resolve_constant(t, from, index));
        }
        let value = match constant? {
            Loaded::Int(value) => Constant::Int(value),
            Loaded::Long(value) => Constant::Long(value),
            Loaded::Float(bits) => Constant::Float(f32::from_bits(bits)),
            Loaded::Double(bits) => Constant::Double(f64::from_bits(bits)),
            Loaded::Object(root) => self.root_id(root).map_or(Constant::Null, Constant::Object),
            Loaded::Null => Constant::Null,
        };
        self.privacy.note_pool_constant(from.pool.get(index), value);
        Some(value)
    }

    fn select(&self, class: ClassId, method: MethodId) -> Option<MethodId> {
        let selected = self.class_ref(class).select(self.method_ref(method))?;
        hierarchy::is_runnable(selected).then(|| self.method_id(selected))
    }

    fn unique_method(&self, context: ClassId, method: MethodId) -> Option<MethodId> {
        let (context, method) = (self.class_ref(context), self.method_ref(method));
        let unique = self.in_vm(|t| hierarchy::unique_method(context, method).filter(|unique| t.pin(unique.holder)));
        Some(self.method_id(unique?))
    }

    fn is_leaf(&self, class: ClassId) -> bool {
        self.in_vm(|_| hierarchy::is_leaf(self.class_ref(class)))
    }

    fn mirror(&self, class: ClassId) -> ObjectId {
        self.root_id(self.class_ref(class).mirror).expect("every class has its mirror before code is compiled")
    }

    fn handle_entry(&self, handle: ObjectId) -> Option<MethodId> {
        let known = well_known();
        let entry = self.with_object(handle, |_, handle| {
            let form =
                handle.is_instance_of(known.method_handle).then(|| handle.get_ref(known.method_handle_form))??;
            member_target(form.get_ref(known.lambda_form_vmentry)?)
        })?;
        Some(self.method_id(entry))
    }

    fn member_call(&self, member: ObjectId) -> Option<Call> {
        let read = |member: Obj<'_>| match downcall_target(member) {
            Some(method) => Some((method, linking::Dispatch::Direct as i32)),
            None => Some((member_target(member)?, member.get::<i32>(well_known().member_name_dispatch))),
        };
        let (method, dispatch) = self.with_object(member, |_, member| read(member))?;
        let dispatches = [linking::Dispatch::Direct, linking::Dispatch::Virtual, linking::Dispatch::Interface];
        let dispatch = dispatches.into_iter().find(|&it| it as i32 == dispatch)?;
        let receiver_check = (dispatch == linking::Dispatch::Interface).then_some(method.holder);
        Some(self.translate(linking::Call { method, dispatch, receiver_check, appendix: None }))
    }

    fn box_cache(&self, class: ClassId) -> Option<(BoxCache, FieldId)> {
        let class = self.class_ref(class);
        let name = class.name.as_bytes();
        let holder = Symbol::lookup([name, b"$", name.strip_prefix(b"java/lang/")?, b"Cache"].concat())?;
        let holder = find_loaded_class(LoaderRef::boot(), *holder).filter(|holder| holder.is_initialized())?;
        let field = |of: ClassRef, name: &[u8]| of.fields.pointers().find(|field| field.name.as_bytes() == name);
        let (value, cache) = (field(class, b"value")?, self.field_id(field(holder, b"cache")?));
        let Constant::Object(array) = self.constant_field(self.mirror(self.class_id(holder)), cache)? else {
            return None;
        };
        self.privacy.expose(array, Exposure::Contents);
        let low = if value.basic_type == BasicType::Char { 0 } else { -128 };
        Some((BoxCache { array, low }, self.field_id(value)))
    }

    fn call_site_target(&self, call_site: ObjectId) -> Option<ObjectId> {
        let known = well_known();
        self.with_object(call_site, |t, site| {
            let target = site.is_instance_of(known.call_site).then(|| site.get_ref(known.call_site_target))??;
            (!hints::is_restless(t, site)).then(|| self.ids().object_id(t, target))
        })
    }
}

impl VmHost<'_> {
    fn describe_method(&self, method: MethodRef) -> MethodInfo<'static> {
        let implementation = match method.kind {
            MethodKind::Bytecode => method.bytecode().map_or(Implementation::Opaque, Implementation::Bytecode),
            MethodKind::Polymorphic(Polymorphic::InvokeBasic) => Implementation::InvokeBasic,
            MethodKind::Native | MethodKind::Failing(_) => Implementation::Opaque,
            MethodKind::Polymorphic(link) => {
                Implementation::LinkToMember { is_static: link == Polymorphic::LinkToStatic }
            }
        };
        MethodInfo {
            holder: self.class_id(method.holder),
            name: method.name.as_bytes(),
            descriptor: method.signature(),
            raw_descriptor: method.descriptor.as_bytes(),
            access: method.access,
            annotations: hints::annotations_of(method),
            dispatch_index: method.dispatch_index,
            implementation,
        }
    }

    fn describe_injected_field(&self, which: KnownField) -> FieldInfo {
        let (holder, offset) = place_of(which);
        FieldInfo {
            holder: self.class_id(holder),
            offset: offset as i32,
            basic_type: BasicType::Int,
            class: None,
            access: AccessFlags::PRIVATE,
            is_stable: false,
            keeps_its_value: false,
            known_as: Some(which),
        }
    }

    fn describe_field(&self, field: FieldRef) -> FieldInfo {
        let holder = self.class_id(field.holder);
        // Unless its module is opened, only the JDK can write a final field of its own, and does so only in copies.
        let is_out_of_reach =
            field.is_final() && field.holder.loader == LoaderRef::boot() && field.holder != well_known().call_site;
        FieldInfo {
            holder,
            offset: field.offset as i32,
            basic_type: field.basic_type,
            class: FieldType::new(field.descriptor.as_bytes())
                .and_then(|declared| self.declared_class(holder, declared)),
            access: field.access,
            is_stable: field.annotations.contains(VmAnnotations::STABLE),
            keeps_its_value: self.trusts(field)
                || is_out_of_reach && !field.is_static() && !field.holder.may_reassign_finals()
                || field.is_final() && self.evaluation.is_some(),
            known_as: [KnownField::Referent, KnownField::CallSiteTarget, KnownField::HandleForm, KnownField::FormEntry]
                .into_iter()
                .find(|&which| !field.is_static() && place_of(which) == (field.holder, field.offset)),
        }
    }

    fn translate(&self, call: linking::Call) -> Call {
        Call {
            method: self.method_id(call.method),
            dispatch: match call.dispatch {
                linking::Dispatch::Direct => Dispatch::Direct,
                linking::Dispatch::Virtual => Dispatch::Virtual,
                linking::Dispatch::Interface => Dispatch::Interface,
            },
            receiver_check: call.receiver_check.map(|interface| self.class_id(interface)),
            appendix: call.appendix.and_then(|root| self.root_id(root)),
        }
    }
}

/// The class that has a field, and the field's offset.
fn place_of(field: KnownField) -> (ClassRef, u32) {
    let known = well_known();
    match field {
        KnownField::MirroredClass => (known.class, known.class_record),
        KnownField::Referent => (known.reference, known.reference_referent),
        KnownField::CallSiteTarget => (known.call_site, known.call_site_target),
        KnownField::HandleForm => (known.method_handle, known.method_handle_form),
        KnownField::FormEntry => (known.lambda_form, known.lambda_form_vmentry),
        KnownField::MemberTarget => (known.member_name, known.member_name_target),
    }
}

fn instance_fields(class: ClassRef) -> impl Iterator<Item = FieldRef> {
    class.ancestry().flat_map(|holder| holder.fields.pointers()).filter(|field| !field.is_static())
}

/// The method of a `MemberName` that was passed to `linkTo…` or is a lambda form's entry.
fn member_target(member: Obj<'_>) -> Option<MethodRef> {
    let known = well_known();
    let address = member.is_instance_of(known.member_name).then(|| member.get::<u32>(known.member_name_target))?;
    // SAFETY: the injected field is zero, or the address of a method.
    (address != 0).then(|| unsafe { MethodRef::from_address(address) }).filter(|method| method.holder.is_linked())
}

fn downcall_target(member: Obj<'_>) -> Option<MethodRef> {
    let known = well_known();
    let address =
        member.is_instance_of(known.native_entry_point).then(|| member.get(known.native_entry_point_target))?;
    // SAFETY: the constructor has stored the address of a method.
    (address != 0).then(|| unsafe { MethodRef::from_address(address) })
}
