//! The registers of a thread that a signal has interrupted.

use libc::ucontext_t;

pub(crate) struct SignalContext<'a>(pub(crate) &'a mut ucontext_t);

impl SignalContext<'_> {
    pub(crate) fn pc(&self) -> usize {
        self.register(libc::REG_RIP)
    }

    pub(crate) fn sp(&self) -> usize {
        self.register(libc::REG_RSP)
    }

    /// Makes the thread go on elsewhere when the handler returns.
    pub(super) fn redirect(&mut self, pc: usize, sp: usize) {
        self.0.uc_mcontext.gregs[libc::REG_RIP as usize] = pc as i64;
        self.0.uc_mcontext.gregs[libc::REG_RSP as usize] = sp as i64;
    }

    /// The general registers, by name.
    pub(crate) fn registers(&self) -> impl Iterator<Item = (&'static str, usize)> {
        /// In the kernel's order.
        const NAMES: &str = "r8 r9 r10 r11 r12 r13 r14 r15 rdi rsi rbp rbx rdx rax rcx rsp rip";
        NAMES.split(' ').zip(self.0.uc_mcontext.gregs.map(|value| value as usize))
    }

    fn register(&self, index: i32) -> usize {
        self.0.uc_mcontext.gregs[index as usize] as usize
    }
}
