package com.oracle.truffle.runtime.hotspot;

import com.oracle.truffle.api.Assumption;
import com.oracle.truffle.compiler.OptimizedAssumptionDependency;
import com.oracle.truffle.compiler.TruffleCompilationTask;
import com.oracle.truffle.compiler.TruffleCompilerListener;
import com.oracle.truffle.runtime.OptimizedAssumption;
import com.oracle.truffle.runtime.OptimizedCallTarget;
import com.oracle.truffle.runtime.OptimizedDirectCallNode;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;

/** One compilation of a call target. The VM evaluates, and calls back for whatever Truffle must decide or be told. */
final class CalixCompilation implements Runnable {
    /** The compiler recurses over graphs, and the threads of Truffle's queue have ordinary stacks. */
    private static final long STACK_SIZE = 64L << 20;

    /** How large the graph may grow by inlining a call that is made once for each call of the root. */
    private static final int NODE_BUDGET = 40_000;
    private static final int NODES_PER_GUEST_NODE = 60;
    private static final int MAX_RECURSION = 1;
    private static final float NOT_INLINED = -1;

    private static final VarHandle VALID_ROOT = assumptionField("validRootAssumption");
    private static final VarHandle NO_REWRITE = assumptionField("nodeRewritingAssumption");

    private final TruffleCompilationTask task;
    private final CalixCallTarget target;
    private final Set<OptimizedAssumption> assumptions = Collections.newSetFromMap(new IdentityHashMap<>());
    private final List<Consumer<OptimizedAssumptionDependency>> registrations = new ArrayList<>();
    private final List<CalixCallTarget> inlined = new ArrayList<>();
    private boolean mayInline;
    private int calls;

    private CalixCode code;
    private String failure = "An assumption was invalidated, or a class loaded, during the compilation.";
    private boolean isPermanent;
    private boolean isTooLarge;

    CalixCompilation(TruffleCompilationTask task, CalixCallTarget target) {
        this.task = task;
        this.target = target;
        mayInline = !"false".equals(target.getCompilerOptions().get(CalixCompiler.INLINING));
    }

    /** Compiles, and reports to the target and to the listener, which may be null. */
    void complete(TruffleCompilerListener listener) {
        attempt();
        if (isTooLarge && !inlined.isEmpty()) {
            mayInline = isTooLarge = isPermanent = false;
            attempt();
        }
        if (code == null) {
            if (listener != null) {
                listener.onFailure(target, failure, true, isPermanent, task.tier(), null);
            }
            target.onCompilationFailed(() -> failure, false, true, isPermanent, isTooLarge);
            return;
        }
        task.setCallCounts(calls, inlined.size());
        inlined.forEach(task::addInlinedTarget);
        target.onCompilationSuccess(task.tier(), task.isLastTier());
        if (listener != null) {
            listener.onTruffleTierFinished(target, task, code);
            listener.onGraalTierFinished(target, code);
            listener.onSuccess(target, task, code, code, task.tier());
        }
    }

    private void attempt() {
        assumptions.clear();
        inlined.clear();
        calls = 0;
        if (!prepare(target, true)) {
            failure = "The root is not ready to be compiled.";
            return;
        }
        Thread worker = new Thread(null, this, "Calix guest compiler", STACK_SIZE, false);
        worker.setDaemon(true);
        worker.start();
        boolean wasInterrupted = false;
        while (worker.isAlive()) {
            try {
                worker.join();
            } catch (InterruptedException e) {
                wasInterrupted = true;
            }
        }
        if (wasInterrupted) {
            Thread.currentThread().interrupt();
        }
    }

    @Override
    public void run() {
        try {
            CalixVm.compile(this, target, target.id, task.hasNextTier());
        } catch (RuntimeException | Error e) {
            failed(e.toString(), false);
        } finally {
            // Whoever invalidates one of the assumptions is waiting for this.
            registrations.forEach(registration -> registration.accept(code));
        }
    }

    private boolean prepare(CalixCallTarget callee, boolean isRoot) {
        if (!callee.prepareForCompilation(isRoot, task.tier(), !task.hasNextTier())) {
            return false;
        }
        relyOn((OptimizedAssumption) VALID_ROOT.getVolatile(callee));
        relyOn((OptimizedAssumption) NO_REWRITE.getVolatile(callee));
        return true;
    }

    // The VM calls the rest.

    /** Gives how often the callee runs for each call of the root if it is to be inlined, or else a negative number. */
    private float admit(CalixCallTarget callee, Object site, CalixCallTarget caller, float callerFrequency, int recursion, int nodes) {
        calls++;
        if (!mayInline || recursion > MAX_RECURSION || !callee.isInitialized()) {
            return NOT_INLINED;
        }
        float frequency = callerFrequency;
        boolean isForced = false;
        if (site instanceof OptimizedDirectCallNode node) {
            frequency *= (float) Math.max(1, node.getCallCount()) / Math.max(1, caller.getCallCount());
            isForced = node.isInliningForced();
        }
        double allowance = NODE_BUDGET * Math.min(isForced ? 2 : Math.sqrt(frequency), 2);
        boolean fits = nodes + (double) callee.getNonTrivialNodeCount() * NODES_PER_GUEST_NODE <= allowance;
        if (!(callee.isTrivial() || task.isLastTier() && fits) || !prepare(callee, false)) {
            return NOT_INLINED;
        }
        inlined.add(callee);
        return frequency;
    }

    private void relyOn(OptimizedAssumption assumption) {
        assumptions.add(assumption);
    }

    /** Tells whether the code may be installed. From here on, invalidating one of its assumptions waits for that. */
    private boolean register() {
        for (OptimizedAssumption assumption : assumptions) {
            var registration = assumption.registerDependency();
            if (registration == null) {
                return false;
            }
            registrations.add(registration);
        }
        return !task.isCancelled();
    }

    private void installed(int id, int nodes, int codeSize, int frameSize) {
        target.isLastTier = task.isLastTier();
        code = CalixCode.track(target, id, nodes, codeSize, frameSize);
    }

    private void failed(String reason, boolean wasTooLarge) {
        failure = reason;
        isPermanent = true;
        isTooLarge = wasTooLarge;
    }

    private static VarHandle assumptionField(String name) {
        try {
            var lookup = MethodHandles.privateLookupIn(OptimizedCallTarget.class, MethodHandles.lookup());
            return lookup.findVarHandle(OptimizedCallTarget.class, name, Assumption.class);
        } catch (ReflectiveOperationException e) {
            throw new InternalError(e);
        }
    }
}
