package com.oracle.truffle.runtime.hotspot;

import com.oracle.truffle.api.CompilerDirectives.TruffleBoundary;
import com.oracle.truffle.api.impl.ThreadLocalHandshake;
import com.oracle.truffle.api.nodes.Node;

/** Guest safepoints. Only the interpreter polls: a thread with work pending is taken out of compiled code. */
final class CalixHandshake extends ThreadLocalHandshake {
    static final CalixHandshake INSTANCE = new CalixHandshake();

    private static final ThreadLocal<TruffleSafepointImpl> STATE = new ThreadLocal<>();

    @Override
    public void poll(Node location) {
        if (CalixVm.isPending()) {
            processHandshake(location);
        }
    }

    @Override
    public void ensureThreadInitialized() {
        STATE.set(getThreadState(Thread.currentThread()));
    }

    @Override
    @TruffleBoundary
    public TruffleSafepointImpl getCurrent() {
        return STATE.get();
    }

    @Override
    protected void setFastPending(Thread thread) {
        CalixVm.setPending(thread);
    }

    @Override
    protected void clearFastPending() {
        CalixVm.clearPending();
    }
}
