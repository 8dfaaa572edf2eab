package com.oracle.truffle.runtime.hotspot;

import com.oracle.truffle.api.Assumption;
import com.oracle.truffle.compiler.OptimizedAssumptionDependency;
import com.oracle.truffle.compiler.TruffleCompilationTask;
import com.oracle.truffle.compiler.TruffleCompilerListener;
import com.oracle.truffle.runtime.OptimizedAssumption;
import com.oracle.truffle.runtime.OptimizedCallTarget;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.lang.ref.WeakReference;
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

    private static final VarHandle VALID_ROOT = assumptionField("validRootAssumption");
    private static final VarHandle NO_REWRITE = assumptionField("nodeRewritingAssumption");

    private final TruffleCompilationTask task;
    private final CalixCallTarget target;
    private final Set<OptimizedAssumption> assumptions = Collections.newSetFromMap(new IdentityHashMap<>());
    private final List<Consumer<OptimizedAssumptionDependency>> registrations = new ArrayList<>();
    private final List<CalixCallTarget> inlined = new ArrayList<>();
    private boolean mayInline;
    private CalixInlining inlining;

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
        task.setCallCounts(inlining.met.size(), inlined.size());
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
            inlining = new CalixInlining(target, mayInline, task.isLastTier());
            String seconds = target.getCompilerOptions().getOrDefault(CalixCompiler.TIMEOUT, CalixCompiler.DEFAULT_TIMEOUT);
            CalixVm.compile(this, target, target.id, task.hasNextTier(), Integer.parseInt(seconds));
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

    /** Gives the number of the call if it is to be inlined, or else a negative one. */
    private int admit(CalixCallTarget callee, Object site, int caller, int nodes) {
        CalixInlining.Call call = inlining.meet(callee, site, caller, nodes);
        if (call.refusal == null && !prepare(callee, false)) {
            call.refusal = "it is not ready to be compiled";
        }
        if (call.refusal != null) {
            return -1;
        }
        inlined.add(callee);
        return call.number;
    }

    private String lastVerdict() {
        return CalixDescriptions.ofCall(inlining.met.getLast());
    }

    private String[] describeNode(Object object) {
        return CalixDescriptions.ofNode(object);
    }

    private String[] describeFunction() {
        return CalixDescriptions.ofFunction(target);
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

    private void installed(Object[] constants, int id, int nodes, int codeSize, int frameSize) {
        target.keep(constants);
        target.isLastTier = task.isLastTier();
        if (!task.isLastTier() || inlined.isEmpty()) {
            target.ownSize = CalixInlining.sizeOf(nodes, codeSize);
        }
        code = new CalixCode(new WeakReference<>(target), id, nodes, codeSize, frameSize);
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
