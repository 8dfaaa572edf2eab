package com.oracle.truffle.runtime.hotspot;

import com.oracle.truffle.runtime.OptimizedFastThreadLocal;

/** The entered context and its languages, which are one load away from the thread. */
final class CalixThreadLocals extends OptimizedFastThreadLocal {
    static final CalixThreadLocals INSTANCE = new CalixThreadLocals();

    @Override
    public Object[] get() {
        return CalixVm.threadLocals();
    }

    @Override
    public void set(Object[] locals) {
        CalixVm.setThreadLocals(locals);
    }
}
