package com.oracle.truffle.runtime.hotspot;

import com.oracle.truffle.api.nodes.RootNode;
import com.oracle.truffle.runtime.EngineData;
import com.oracle.truffle.runtime.OptimizedCallTarget;
import java.util.ArrayList;
import java.util.List;
import jdk.vm.ci.meta.SpeculationLog;

/** A guest function, and the way into its compiled code. */
final class CalixCallTarget extends OptimizedCallTarget {
    /** The address of the current code, or zero. The VM writes it. */
    private volatile int entry;

    /** Whether the code that was installed last is of the last tier. */
    volatile boolean isLastTier;

    /** What it costs to inline, as its last compilation without callees has shown, or zero. */
    int ownSize;

    /** The constants of each of its codes, which the VM holds only weakly. It clears an array when it frees the code. */
    private Object[][] constants = {};

    CalixCallTarget(OptimizedCallTarget source, RootNode root) {
        super(source, root);
    }

    CalixCallTarget(EngineData engine) {
        super(engine);
    }

    /** Truffle compiles a target on one thread at a time. */
    void keep(Object[] objects) {
        List<Object[]> kept = new ArrayList<>();
        for (Object[] earlier : constants) {
            if (earlier[0] != null) {
                kept.add(earlier);
            }
        }
        kept.add(objects);
        constants = kept.toArray(new Object[0][]);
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
