//! Calls from Rust into Java.

use smallvec::SmallVec;

use crate::classes::boot_class;
use crate::{BasicType, ClassRef, Handle, MethodRef, Obj, Outcome, Thread, Throws, Value, engine};

impl Thread {
    /// Calls exactly `method`, whose class is linked. An instance method's receiver comes first.
    ///
    /// A static method's class is initialized first.
    pub fn call(&mut self, method: MethodRef, arguments: &[Value]) -> Throws<Value> {
        debug_assert!(!self.has_pending_exception(), "calling {method} with an exception pending");
        if method.is_static() {
            method.holder.initialize(self)?;
        }
        let mut slots = SmallVec::<[u64; 16]>::new();
        for argument in arguments {
            slots.push(argument.to_bits(self));
            slots.extend(argument.is_wide().then_some(0));
        }
        assert_eq!(slots.len(), method.argument_slots.into(), "wrong arguments for {method}");
        let outcome = engine().call(self, method, &slots);
        // SAFETY: nothing has collected since the method returned.
        unsafe { self.accept(outcome, method.result) }
    }

    /// Calls the method that the receiver, the first argument, selects for `method`.
    pub fn call_virtual(&mut self, method: MethodRef, arguments: &[Value]) -> Throws<Value> {
        let class = self.non_null(arguments[0].reference())?.class(self);
        let Some(selected) = class.select(method) else {
            let message = format!("Class {class} does not implement the requested interface {}", method.holder);
            return Err(self.throw("java/lang/IncompatibleClassChangeError", message));
        };
        self.call(selected, arguments)
    }

    /// Calls a static method of the JDK by name.
    pub fn call_static(&mut self, class: &str, name: &str, descriptor: &str, arguments: &[Value]) -> Throws<Value> {
        let class = boot_class(self, class)?;
        self.call(class.method(name, descriptor), arguments)
    }

    /// Calls an instance method of the JDK by name, on the first argument.
    pub fn call_method(&mut self, name: &str, descriptor: &str, arguments: &[Value]) -> Throws<Value> {
        let class = self.non_null(arguments[0].reference())?.class(self);
        self.call_virtual(class.method(name, descriptor), arguments)
    }

    /// `new`, with the constructor that has this descriptor.
    pub fn construct(&mut self, class: ClassRef, descriptor: &str, arguments: &[Value]) -> Throws<Handle> {
        class.initialize(self)?;
        let object = self.new_instance(class)?;
        let arguments: SmallVec<[Value; 8]> = [object.into()].into_iter().chain(arguments.iter().copied()).collect();
        self.call(class.method("<init>", descriptor), &arguments)?;
        Ok(object)
    }

    /// # Safety
    /// `outcome` is that of a method with this type of result, and nothing has collected since.
    unsafe fn accept(&mut self, outcome: Outcome, result: BasicType) -> Throws<Value> {
        let bits = outcome.bits;
        // SAFETY: only called for an exception or a reference result.
        let reference = || self.nullable(unsafe { Obj::from_address(self, bits as usize) });
        if outcome.thrown != 0 {
            let exception = reference().expect("null is never thrown");
            return Err(self.throw_object(exception));
        }
        Ok(match result {
            BasicType::Void => Value::Void,
            BasicType::Long => Value::Long(bits as i64),
            BasicType::Float => Value::Float(f32::from_bits(bits as u32)),
            BasicType::Double => Value::Double(f64::from_bits(bits)),
            BasicType::Reference => Value::Ref(reference()),
            _ => Value::Int(bits as i32),
        })
    }
}
