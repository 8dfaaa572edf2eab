//! `java.lang.NullPointerException`.

use calix_classfile::analysis::null_pointer_message;
use calix_runtime::{Backtrace, Handle, Thread, Throws, TraceFrame};

use super::Natives;
use crate::options::options;

pub(super) const NATIVES: &[Natives] =
    &[natives!("java/lang/NullPointerException" { "getExtendedNPEMessage" => extended_message })];

fn extended_message(t: &mut Thread, exception: Handle) -> Throws<Option<Handle>> {
    if options().plain_null_messages {
        return Ok(None);
    }
    let trace = Backtrace::of_exception(exception.obj(t));
    let message = trace.frames.first().filter(|_| !trace.top_is_hidden).and_then(|&TraceFrame { method, bci }| {
        null_pointer_message(method.bytecode()?, &method.local_variables(), &method.edition().file().pool, bci)
    });
    message.map(|message| t.new_string(&message)).transpose()
}
