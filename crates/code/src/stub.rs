//! The routines that optimized code calls by name.

use crate::named_enum;

named_enum! {
    /// A routine of the runtime. Each is reached by `call rel32`; its arguments are listed in order.
    pub enum Stub {
        /// Leaves the activation as its site says. It does not return.
        Deoptimize,
        /// Stops if the thread is asked to.
        Poll,
        /// Stops if the thread is asked to. It returns with the carry flag set and `StackOverflowError` in `rax` if
        /// the stack is full, and with the flag clear otherwise.
        EntryPoll,
        /// `(class) -> object`
        NewInstance,
        /// `(array class, length: int) -> array`. A negative length fails like a full heap.
        NewArray,
        /// `(object)`
        MonitorEnter,
        /// `(object)`. It has no site, and never stops.
        MonitorExit,

        /// `()`
        ThrowNullPointer,
        /// `(index: int, length: int)`
        ThrowArrayIndex,
        /// `(object, class)`
        ThrowClassCast,
        /// `(object)`
        ThrowArrayStore,
        /// `()`
        ThrowDivisionByZero,
        /// `(length: int)`
        ThrowNegativeArraySize,
        /// `(object, interface)`: the receiver of an interface call does not implement the interface.
        ThrowIncompatibleClassChange,
        /// `(array class, lengths: int[]) -> array`
        NewMultiArray,
        /// `(object)`: registers it if its class has a finalizer.
        RegisterFinalizer,
        /// `(class)`: returns once this thread may use the class.
        InitializeClass,

        /// `(float, float) -> float`
        FloatRemainder,
        /// `(double, double) -> double`
        DoubleRemainder,
        /// `(float, float, float) -> float`, for a processor without the instruction.
        FloatMultiplyAdd,
        /// `(double, double, double) -> double`
        DoubleMultiplyAdd,
        /// `(bits, mask) -> bits`, as are the next three: for a processor without the instructions.
        CompressInt,
        CompressLong,
        ExpandInt,
        ExpandLong,
        /// `(double) -> double`, as are the next four.
        Sine,
        Cosine,
        Tangent,
        Exponential,
        Logarithm,
        /// `(base: double, exponent: double) -> double`
        Power,
        /// `(product: address, x: address, x length: int, y: address, y length: int)`, on magnitudes of `BigInteger`.
        MultiplyMagnitudes,
        /// `(product: address, x: address, y: address, modulus: address, length: int, inverse: long)`
        MontgomeryMultiply,
        /// `(function: address, vectors..) -> vector`: goes on to a mathematical function in a library of the JDK.
        VectorRoutine,

        /// `(to: address, from: address, bytes: long)`. The ranges may overlap, and no aligned element is torn.
        CopyBytes,
        /// As [`Stub::CopyBytes`], and dirties the cards of the target.
        CopyReferences,
        /// `(to: address, pattern: long, bytes: long)`. The pattern is made of copies of one element.
        Fill,
        /// `(chars: address, bytes: address, count: long)`
        Inflate,
        /// `(bytes: address, chars: address, count: long, forbidden bits: int) -> int`: copies up to the first char
        /// with such a bit, and gives its index or the count.
        Narrow,
        /// `(address, address, bytes: long) -> long`. This and the other searches read only the heap, and give the
        /// offset of the first hit, or else `bytes`.
        Mismatch,
        /// As [`Stub::Mismatch`], of chars with Latin-1. The size and the offset are those of the chars.
        MismatchLatin1,
        /// `(address, wanted: int, bytes: long) -> long`
        FindByte,
        /// `(address, wanted: int, bytes: long) -> long`
        FindChar,
        /// `(address, bytes: long) -> long`
        FindNegative,
        /// `(address, needle: address, bytes: long, needle length: long) -> long`, where a hit starts within `bytes`.
        FindBytes,
        /// The same among chars: for a needle of chars, and of Latin-1.
        FindChars,
        FindLatin1,
        /// `(address, count: int, hash: int) -> int`: goes on with the hash of `String` and `Arrays`.
        HashUnsignedBytes,
        HashBytes,
        HashChars,
        HashInts,
    }
}

/// How a stub takes its arguments and what it keeps; `docs/abi.md` has the details.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Convention {
    /// Arguments and result go through the thread, and all registers are kept.
    Preserving,
    /// As a Java call.
    Calling,
    /// As a C call.
    Leaf,
    /// As a C call that keeps most registers. The back end supplies the code.
    Routine,
}

impl Stub {
    pub fn convention(self) -> Convention {
        if self < Self::ThrowNullPointer {
            Convention::Preserving
        } else if self < Self::FloatRemainder {
            Convention::Calling
        } else if self < Self::CopyBytes {
            Convention::Leaf
        } else {
            Convention::Routine
        }
    }
}
