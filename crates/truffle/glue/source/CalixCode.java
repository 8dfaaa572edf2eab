package com.oracle.truffle.runtime.hotspot;

import com.oracle.truffle.compiler.OptimizedAssumptionDependency;
import com.oracle.truffle.compiler.TruffleCompilable;
import com.oracle.truffle.compiler.TruffleCompilerListener.CompilationResultInfo;
import com.oracle.truffle.compiler.TruffleCompilerListener.GraphInfo;
import com.oracle.truffle.runtime.EngineData;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.WeakHashMap;

/** Installed code, as its assumptions and Truffle's listeners see it. An assumption must not keep a target alive. */
record CalixCode(WeakReference<CalixCallTarget> target, int id, int nodes, int codeSize, int frameSize)
        implements OptimizedAssumptionDependency, GraphInfo, CompilationResultInfo {
    private static final Map<EngineData, List<CalixCode>> BY_ENGINE = new WeakHashMap<>();

    static CalixCode track(CalixCallTarget target, int id, int nodes, int codeSize, int frameSize) {
        var code = new CalixCode(new WeakReference<>(target), id, nodes, codeSize, frameSize);
        synchronized (BY_ENGINE) {
            List<CalixCode> codes = BY_ENGINE.computeIfAbsent(target.engine, engine -> new ArrayList<>());
            if (Integer.bitCount(codes.size()) == 1) {
                codes.removeIf(other -> !other.isAlive());
            }
            codes.add(code);
        }
        return code;
    }

    static void discardAll(EngineData engine) {
        List<CalixCode> codes;
        synchronized (BY_ENGINE) {
            codes = BY_ENGINE.remove(engine);
        }
        if (codes != null) {
            codes.forEach(code -> CalixVm.invalidate(code.id, "the engine was closed"));
        }
    }

    @Override
    public void onAssumptionInvalidated(Object source, CharSequence reason) {
        boolean wasAlive = CalixVm.invalidate(id, String.valueOf(reason));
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
