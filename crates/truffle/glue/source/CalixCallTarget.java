package com.oracle.truffle.runtime.hotspot;

import com.oracle.truffle.api.nodes.RootNode;
import com.oracle.truffle.runtime.EngineData;
import com.oracle.truffle.runtime.OptimizedCallTarget;
import jdk.vm.ci.meta.SpeculationLog;

/** A guest function, and the way into its compiled code. */
final class CalixCallTarget extends OptimizedCallTarget {
    /** The address of the current code, or zero. The VM writes it. */
    private volatile int entry;

    /** Whether the code that was installed last is of the last tier. */
    volatile boolean isLastTier;

    /** How many nodes its last evaluation without callees built, or zero. */
    int ownNodes;

    CalixCallTarget(OptimizedCallTarget source, RootNode root) {
        super(source, root);
    }

    CalixCallTarget(EngineData engine) {
        super(engine);
    }

    @Override
    protected Object doInvoke(Object[] arguments) {
        return CalixVm.enter(this, arguments);
    }

    @Override
    public boolean isValid() {
        return entry != 0;
    }

    @Override
    public boolean isValidLastTier() {
        return isLastTier && isValid();
    }

    @Override
    public long getCodeAddress() {
        return entry;
    }

    @Override
    public SpeculationLog getCompilationSpeculationLog() {
        return getSpeculationLog();
    }
}
