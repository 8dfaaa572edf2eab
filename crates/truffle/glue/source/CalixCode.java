package com.oracle.truffle.runtime.hotspot;

import com.oracle.truffle.compiler.OptimizedAssumptionDependency;
import com.oracle.truffle.compiler.TruffleCompilable;
import com.oracle.truffle.compiler.TruffleCompilerListener.CompilationResultInfo;
import com.oracle.truffle.compiler.TruffleCompilerListener.GraphInfo;
import java.lang.ref.WeakReference;

/** Installed code, as its assumptions and Truffle's listeners see it. An assumption must not keep a target alive. */
record CalixCode(WeakReference<CalixCallTarget> target, int id, int nodes, int codeSize, int frameSize)
        implements OptimizedAssumptionDependency, GraphInfo, CompilationResultInfo {
    @Override
    public void onAssumptionInvalidated(Object source, CharSequence reason) {
        boolean wasAlive = CalixVm.invalidate(id, CalixDescriptions.ofInvalidation(source, reason));
        if (getCompilable() instanceof TruffleCompilable compilable) {
            compilable.onInvalidate(source, reason, wasAlive);
        }
    }

    @Override
    public boolean isAlive() {
        return CalixVm.isAlive(id);
    }

    @Override
    public TruffleCompilable getCompilable() {
        return target.get();
    }

    @Override
    public long getCompilationId() {
        return id;
    }

    @Override
    public int getNodeCount() {
        return nodes;
    }

    @Override
    public int getTargetCodeSize() {
        return codeSize;
    }

    @Override
    public int getTotalFrameSize() {
        return frameSize;
    }

    // The rest count parts of Graal's graphs and code that Calix's do not have.

    @Override
    public String[] getNodeTypes(boolean simpleNames) {
        return new String[0];
    }

    @Override
    public int getExceptionHandlersCount() {
        return 0;
    }

    @Override
    public int getInfopointsCount() {
        return 0;
    }

    @Override
    public String[] getInfopoints() {
        return new String[0];
    }

    @Override
    public int getMarksCount() {
        return 0;
    }

    @Override
    public int getDataPatchesCount() {
        return 0;
    }
}
