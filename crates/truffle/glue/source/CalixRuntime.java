package com.oracle.truffle.runtime.hotspot;

import com.oracle.truffle.api.impl.AbstractFastThreadLocal;
import com.oracle.truffle.api.impl.ThreadLocalHandshake;
import com.oracle.truffle.api.nodes.RootNode;
import com.oracle.truffle.compiler.TruffleCompilable;
import com.oracle.truffle.compiler.TruffleCompiler;
import com.oracle.truffle.runtime.BackgroundCompileQueue;
import com.oracle.truffle.runtime.EngineData;
import com.oracle.truffle.runtime.OptimizedCallTarget;
import com.oracle.truffle.runtime.OptimizedTruffleRuntime;
import java.util.List;
import jdk.vm.ci.code.InstalledCode;
import jdk.vm.ci.code.stack.StackIntrospection;
import jdk.vm.ci.meta.JavaConstant;
import jdk.vm.ci.meta.SpeculationLog;

/** Truffle's optimizing runtime on Calix. The queue, the tiers, splitting and the options are the superclass's. */
final class CalixRuntime extends OptimizedTruffleRuntime {
    private final CalixCompiler compiler;
    private final BackgroundCompileQueue queue = new BackgroundCompileQueue(this);
    private final CalixStack stack = new CalixStack();

    private CalixRuntime(CalixCompiler compiler) {
        super(compiler, List.of());
        this.compiler = compiler;
        truffleCompiler = compiler;
        initializeKnownMethods(stack.methodHandles());
        installDefaultListeners();
    }

    static OptimizedTruffleRuntime create() {
        CalixVm.connect(CalixCallTarget.class);
        return new CalixRuntime(new CalixCompiler());
    }

    /** Some languages look for the word "Graal" to learn that they will be compiled. */
    @Override
    public String getName() {
        return "Calix (GraalVM compatible)";
    }

    @Override
    public TruffleCompiler getTruffleCompiler(TruffleCompilable compilable) {
        return compiler;
    }

    @Override
    public BackgroundCompileQueue getCompileQueue() {
        return queue;
    }

    @Override
    public ThreadLocalHandshake getThreadLocalHandshake() {
        return CalixHandshake.INSTANCE;
    }

    @Override
    protected AbstractFastThreadLocal getFastThreadLocalImpl() {
        return CalixThreadLocals.INSTANCE;
    }

    @Override
    protected StackIntrospection getStackIntrospection() {
        return stack;
    }

    @Override
    protected OptimizedCallTarget createOptimizedCallTarget(OptimizedCallTarget source, RootNode root) {
        return new CalixCallTarget(source, root);
    }

    @Override
    protected OptimizedCallTarget createInitializationCallTarget(EngineData engine) {
        return new CalixCallTarget(engine);
    }

    /** Compiled code leaves before this call, so here the thread is interpreting already. */
    @Override
    public void notifyTransferToInterpreter() {}

    @Override
    public boolean isProfilingEnabled() {
        return true;
    }

    /** The VM keeps the failed speculations of each target itself. */
    @Override
    public SpeculationLog createSpeculationLog() {
        return null;
    }

    @Override
    public void onCodeInstallation(TruffleCompilable compilable, InstalledCode code) {
        throw new UnsupportedOperationException("Calix installs code itself");
    }

    @Override
    protected JavaConstant forObject(Object object) {
        throw new UnsupportedOperationException("Calix passes objects to its compiler as they are");
    }

    @Override
    protected <T> T asObject(Class<T> type, JavaConstant constant) {
        throw new UnsupportedOperationException("Calix passes objects to its compiler as they are");
    }
}
