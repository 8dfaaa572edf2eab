//! The exceptions that instructions throw, with the messages that programs have come to expect.

use crate::classes::names;
use crate::{ClassRef, Thread, Thrown};

impl Thread {
    pub fn throw_array_index(&mut self, index: i32, length: i32) -> Thrown {
        let message = format!("Index {index} out of bounds for length {length}");
        self.throw("java/lang/ArrayIndexOutOfBoundsException", message)
    }

    pub fn throw_class_cast(&mut self, class: ClassRef, wanted: ClassRef) -> Thrown {
        self.throw("java/lang/ClassCastException", names::failed_cast(class, wanted))
    }

    pub fn throw_array_store(&mut self, class: ClassRef) -> Thrown {
        self.throw("java/lang/ArrayStoreException", class.to_string())
    }

    pub fn throw_division_by_zero(&mut self) -> Thrown {
        self.throw("java/lang/ArithmeticException", "/ by zero")
    }

    pub fn throw_negative_array_size(&mut self, length: i32) -> Thrown {
        self.throw("java/lang/NegativeArraySizeException", length.to_string())
    }
}
