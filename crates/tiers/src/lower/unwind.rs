//! What a lower frame does with an exception.

use calix_runtime::{Handle, Obj, Thread, Throws, linking};

use super::frame::{LowerFrame, State};
use super::program::Landing;
use super::slow_paths;

/// Moves the frame to the handler that catches `exception`. If there is none, exits the frame's monitors and throws
/// what its caller must see.
pub fn unwind(t: &mut Thread, frame: LowerFrame, exception: usize) -> Throws<()> {
    // SAFETY: the stub passes the exception that it got, and nothing has collected since.
    let mut exception = t.handle(unsafe { Obj::from_address(t, exception) }.expect("null is never thrown"));
    if frame.site().is_in_prologue() {
        return Err(t.throw_object(exception));
    }
    let program = frame.program();
    program.note_thrown(frame.bci());
    if let Some(catch) = find_handler(t, frame, &mut exception) {
        frame.set_site(&catch.site, State::Before);
        // SAFETY: a method with a handler has a stack slot for the exception.
        unsafe { frame.stack_slot(0).write(exception.obj(t).address() as u64) };
        return Ok(());
    }
    if let Some(depth) = frame.lock_depth() {
        let is_structured = t.lock_depth() == depth + usize::from(program.locks_itself());
        t.exit_monitors_above(depth);
        if !is_structured {
            slow_paths::monitor_state(t, frame)?;
        }
    }
    Err(t.throw_object(exception))
}

fn find_handler(t: &mut Thread, frame: LowerFrame, exception: &mut Handle) -> Option<&'static Landing> {
    let program = frame.program();
    'search: loop {
        let bci = frame.site().bci;
        for handler in program.bytecode().handlers.iter().filter(|handler| (handler.start..handler.end).contains(&bci))
        {
            let catch = program.catch_at(handler.target);
            if handler.catch_type == 0 {
                return Some(catch);
            }
            match linking::resolve_catch_type(t, program.method.edition(), handler.catch_type) {
                Ok(class) if exception.class(t).is_subtype_of(class) => return Some(catch),
                Ok(_) => {}
                // As in HotSpot, the linkage error takes the exception's place and is thrown from the handler.
                Err(thrown) => {
                    *exception = t.catch(thrown);
                    frame.set_site(&catch.site, State::Throwing);
                    continue 'search;
                }
            }
        }
        return None;
    }
}
