//! Faults and panics. A fault that is not an implicit null check or a failed `Unsafe` access goes to the handler that
//! was there before the VM's. Without one, it ends the VM with a report.
//!
//! The report trusts nothing: each part of it is an attempt of its own, which a second fault cuts short.

use std::backtrace::Backtrace;
use std::ffi::{CStr, c_int, c_void};
use std::fs::File;
use std::io::{self, Write};
use std::ops::ControlFlow;
use std::panic::{self, AssertUnwindSafe};
use std::sync::OnceLock;
use std::sync::atomic::AtomicI32;
use std::sync::atomic::Ordering::SeqCst;
use std::{env, mem, process, ptr, slice};

use calix_layout::space::CODE;
use calix_runtime::{Thread, TraceFrame, engine, flags};

use crate::options::options;
use crate::signals::{self, set_handler};
use crate::x86::{self, SignalContext};

const REPORT_STACK_SIZE: usize = 1 << 20;
const DECODER_STACK_SIZE: usize = 120 << 10;
const MAX_JAVA_FRAMES: usize = 100;
const STACK_WORDS: usize = 24;

/// The id of the thread that is writing the report, or zero.
static REPORTER: AtomicI32 = AtomicI32::new(0);
/// The handlers that a host program or a preloaded library had for [`signals::FAULTS`].
static EARLIER_HANDLERS: OnceLock<Vec<(c_int, usize)>> = OnceLock::new();

pub(crate) fn install_handlers() {
    let mut earlier = Vec::new();
    for signal in signals::FAULTS {
        let flags = libc::SA_SIGINFO | libc::SA_ONSTACK | libc::SA_NODEFER;
        let own = handle_fault as *const () as usize;
        // Rust's runtime has a handler too, which would end the process without a report.
        let is_foreign = |&handler: &usize| {
            ![libc::SIG_DFL, libc::SIG_IGN].contains(&handler) && library_start(handler) != library_start(own)
        };
        earlier.extend(set_handler(signal, own, flags).filter(is_foreign).map(|handler| (signal, handler)));
    }
    EARLIER_HANDLERS.get_or_init(|| earlier);
    panic::set_hook(Box::new(|panic| {
        if REPORTER.load(SeqCst) == thread_id() {
            return eprintln!("({panic})");
        }
        // The compiler's driver catches its panics, and leaves the method to a lower tier.
        if calix_tiers::method_being_compiled().is_none() || flags().abort_on_compilation_failure {
            fatal(&format!("The VM {panic}"));
        }
    }));
}

/// Writes the report, and ends the process.
pub(crate) fn fatal(reason: &str) -> ! {
    report(reason, None)
}

extern "C" fn handle_fault(signal: c_int, info: &libc::siginfo_t, context: &mut libc::ucontext_t) {
    let mut context = SignalContext(context);
    let is_reporting = REPORTER.load(SeqCst) != 0 && REPORTER.load(SeqCst) == thread_id();
    if (signal == libc::SIGBUS || is_reporting) && x86::abandon_attempt(&mut context) {
        return;
    }
    if CODE.contains(&context.pc()) {
        if signal == libc::SIGSEGV && engine().handle_fault(context.0) {
            return;
        }
        if signal == libc::SIGBUS && info.si_code == libc::BUS_ADRERR {
            return defer_error(&mut context);
        }
    } else if let Some(&(_, handler)) = EARLIER_HANDLERS.get().and_then(|all| all.iter().find(|it| it.0 == signal)) {
        type Handler = unsafe extern "C" fn(c_int, &libc::siginfo_t, &mut libc::ucontext_t);
        // SAFETY: it was installed for this signal. One that takes only the signal ignores the other registers.
        return unsafe { mem::transmute::<usize, Handler>(handler)(signal, info, context.0) };
    }
    // SAFETY: each of these signals has an address.
    let address = unsafe { info.si_addr() };
    x86::on_stack(map_stack(), || {
        report(&format!("SIG{} at address {address:p}", signals::name(signal)), Some(&context))
    });
}

/// Skips an `Unsafe` access of generated code, which holds no lock of `malloc`, and leaves the thread to throw later.
fn defer_error(context: &mut SignalContext<'_>) {
    // SAFETY: the caller has checked the address.
    x86::on_stack(&mut vec![0; DECODER_STACK_SIZE], || unsafe { calix_tiers::skip_access(context.0) });
    // SAFETY: it is this thread's own record.
    unsafe { Thread::current().expect("it was running Java code").as_ref() }.note_fault();
}

/// The handler's own stack is too small for a backtrace, and `malloc` may be what has failed.
fn map_stack() -> &'static mut [u8] {
    let (access, kind) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
    // SAFETY: a new mapping, which is never removed.
    unsafe {
        match libc::mmap(ptr::null_mut(), REPORT_STACK_SIZE, access, kind, -1, 0) {
            libc::MAP_FAILED => process::abort(),
            start => slice::from_raw_parts_mut(start.cast(), REPORT_STACK_SIZE),
        }
    }
}

fn report(reason: &str, context: Option<&SignalContext<'_>>) -> ! {
    match REPORTER.compare_exchange(0, thread_id(), SeqCst, SeqCst) {
        Ok(_) => write_report(reason, context),
        Err(reporter) if reporter == thread_id() => {}
        Err(_) => loop {
            std::thread::park();
        },
    }
    crate::host::abort()
}

fn write_report(reason: &str, context: Option<&SignalContext<'_>>) {
    let path = match &options().error_file {
        Some(pattern) => pattern.replace("%p", &process::id().to_string()).into(),
        None => env::temp_dir().join(format!("calix_err_pid{}.log", process::id())),
    };
    let mut out = Report(File::create_new(&path).ok());
    out.line(format!("# Calix {} has crashed.\n# {reason}", env!("CARGO_PKG_VERSION")));
    if out.0.is_some() {
        out.line(format!("# This report is also in {}", path.display()));
    }
    out.line(format!(
        "\nCommand line: {}",
        env::args_os().map(|a| a.display().to_string()).collect::<Vec<_>>().join(" ")
    ));
    if let Some(method) = calix_tiers::method_being_compiled() {
        out.part("Compiling", |out| out.line(format!("  {method}")));
    }
    if let Some(context) = context {
        out.part("Faulting instruction", |out| write_instruction(out, context.pc()));
    }
    out.part("Native frames", |out| out.line(Backtrace::force_capture().to_string().trim_end()));
    out.part("Java frames", |out| write_java_frames(out, context));
    if let Some(context) = context {
        out.part("Registers", |out| context.registers().for_each(|(name, value)| out.line(describe(name, value))));
        out.part("Top of the stack", |out| write_stack(out, context.sp()));
    }
}

/// Standard error and the report's file.
struct Report(Option<File>);

impl Report {
    fn line(&mut self, text: impl AsRef<str>) {
        let line = format!("{}\n", text.as_ref());
        let _nowhere_to_complain = io::stderr().write_all(line.as_bytes());
        let _nowhere_to_complain = self.0.as_mut().map(|file| file.write_all(line.as_bytes()));
    }

    fn part(&mut self, title: &str, write: impl FnOnce(&mut Report)) {
        self.line(format!("\n{title}:"));
        // SAFETY: the process is about to end, so a destructor that does not run does no harm.
        let outcome = unsafe { x86::attempt(|| panic::catch_unwind(AssertUnwindSafe(|| write(self)))) };
        if !matches!(outcome, Some(Ok(()))) {
            self.line("  (cannot be read further)");
        }
    }
}

fn write_instruction(out: &mut Report, pc: usize) {
    out.line(describe("at", pc));
    for (label, start) in [("from", pc), ("before", pc.wrapping_sub(32))] {
        // SAFETY: a fault ends this part of the report.
        let bytes = unsafe { (start as *const [u8; 32]).read_volatile() };
        out.line(format!("  {label:6} {}", bytes.map(|byte| format!("{byte:02x}")).join(" ")));
    }
}

fn write_stack(out: &mut Report, sp: usize) {
    for offset in (0..STACK_WORDS).map(|index| index * size_of::<usize>()) {
        // SAFETY: a fault ends this part of the report.
        out.line(describe(&format!("+{offset}"), unsafe { ((sp + offset) as *const usize).read_volatile() }));
    }
}

fn write_java_frames(out: &mut Report, context: Option<&SignalContext<'_>>) {
    // SAFETY: it is this thread's own record.
    let Some(t) = Thread::current().map(|thread| unsafe { thread.as_ref() }) else { return };
    out.line(format!("  in thread \"{}\"", t.java_thread().map(|thread| thread.name()).unwrap_or_default()));
    if let Some(context) = context.filter(|context| CODE.contains(&context.pc())) {
        // SAFETY: the stack now looks as if the faulting instruction had called the VM. If the frame was not yet
        // complete, the walk ends in a fault or a panic, and so does this part of the report.
        unsafe {
            (context.sp() as *mut usize).sub(1).write(context.pc());
            t.set_last_java_sp(context.sp());
        }
    }
    let mut count = 0;
    t.find_frame(|frame| {
        out.line(format!("  at {}, bci {}", TraceFrame::from(frame), frame.bci));
        count += 1;
        if count < MAX_JAVA_FRAMES { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    });
}

fn describe(label: &str, value: usize) -> String {
    let meaning = if CODE.contains(&value) { calix_tiers::describe_code(value) } else { describe_native(value) };
    format!("  {label:6} {value:#018x} {}", meaning.unwrap_or_default()).trim_end().to_owned()
}

/// The library that holds `address`, and the nearest exported symbol.
fn describe_native(address: usize) -> Option<String> {
    let info = look_up(address)?;
    let text = |name: *const std::ffi::c_char| {
        // SAFETY: `dladdr` gives nulls or C strings.
        if name.is_null() { "".into() } else { unsafe { CStr::from_ptr(name) }.to_string_lossy() }
    };
    Some(format!("{}+{:#x} {}", text(info.dli_fname), address - info.dli_fbase as usize, text(info.dli_sname)))
}

fn library_start(address: usize) -> Option<usize> {
    look_up(address).map(|info| info.dli_fbase as usize)
}

pub(crate) fn look_up(address: usize) -> Option<libc::Dl_info> {
    // SAFETY: `dladdr` takes any address, and all zeros are a valid record.
    unsafe {
        let mut info: libc::Dl_info = mem::zeroed();
        (libc::dladdr(address as *const c_void, &mut info) != 0).then_some(info)
    }
}

fn thread_id() -> i32 {
    // SAFETY: `gettid` has no preconditions.
    unsafe { libc::gettid() }
}
