package com.oracle.truffle.runtime.hotspot;

import com.oracle.truffle.api.nodes.Node;
import com.oracle.truffle.api.nodes.NodeVisitor;
import com.oracle.truffle.runtime.OptimizedDirectCallNode;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;

/**
 * Chooses the guest calls that one compilation inlines.
 *
 * <p>The evaluator meets calls in the order of the code, and would spend its budget on the first. So the budget is
 * shared out beforehand, over the tree of call nodes, to the calls that are most frequent for their size.
 */
final class CalixInlining {
    /** For the root and all that is inlined into it, as {@link #sizeOf} counts. A root counts for at most half. */
    private static final int BUDGET = 30_000;
    /** Sizes are estimates. Whatever was planned, nothing is added to a graph of so many nodes. */
    private static final int MAX_NODES = 80_000;
    /** The largest callee for a call that is made once for each call of the root. */
    private static final int ALLOWANCE = 8_000;
    /** For a function that has not been compiled yet. */
    private static final int NODES_PER_GUEST_NODE = 20;
    private static final int NODES_PER_CALL = 100;
    private static final int MAX_RECURSION = 2;

    /** The calls that the evaluator has met, in order. */
    final List<Call> met = new ArrayList<>();

    private final List<Call> numbered = new ArrayList<>();
    private final Map<CalixCallTarget, Body> bodies = new IdentityHashMap<>();
    private final boolean mayInline;
    private final boolean isLastTier;
    private int spent;

    CalixInlining(CalixCallTarget root, boolean mayInline, boolean isLastTier) {
        this.mayInline = mayInline;
        this.isLastTier = isLastTier;
        Call top = new Call(null, null, root);
        if (mayInline && isLastTier) {
            spent = Math.min(top.size(), BUDGET / 2);
            plan(top);
        }
    }

    /** The nodes that were built stand for the time to compile. A bytecode interpreter's are many, and leave little code. */
    static int sizeOf(int nodes, int codeSize) {
        return (nodes + codeSize) / 2;
    }

    private void plan(Call top) {
        var candidates = new PriorityQueue<>(top.expand());
        while (!candidates.isEmpty()) {
            Call call = candidates.poll();
            decide(call);
            if (call.refusal == null) {
                candidates.addAll(call.expand());
            }
        }
    }

    /** The call as it was planned, or else as what is left of the budget allows. */
    Call meet(CalixCallTarget callee, Object site, int callerNumber, int nodes) {
        Call caller = numbered.get(callerNumber);
        Call call = caller.planned.remove(site);
        if (call == null || call.target != callee) {
            call = new Call(caller, site, callee);
            decide(call);
        }
        if (call.refusal == null && nodes > MAX_NODES) {
            call.refusal = "the graph is too large already";
        }
        met.add(call);
        return call;
    }

    private void decide(Call call) {
        call.refusal = objection(call);
        if (call.refusal == null && isLastTier) {
            spent += call.size();
        }
    }

    private String objection(Call call) {
        if (!mayInline) {
            return "inlining is off";
        } else if (!call.target.isInitialized()) {
            return "it has never run";
        } else if (call.recursion() > MAX_RECURSION) {
            return "it is a recursion";
        } else if (call.target.isTrivial()) {
            return null;
        } else if (!isLastTier) {
            return "the first tier inlines only trivial functions";
        } else if (!call.isForced && call.size() > ALLOWANCE * Math.sqrt(call.frequency)) {
            return "it is too large for so rare a call";
        }
        return spent + call.size() > BUDGET ? "the budget went to other calls" : null;
    }

    /** One call on one path from the root, or the root itself. Those that gain most for their size sort first. */
    final class Call implements Comparable<Call> {
        final int number = numbered.size();
        final Call caller;
        final CalixCallTarget target;
        /** For each call of the root. */
        final double frequency;
        /** Why it is not inlined, or null. */
        String refusal;

        private final boolean isForced;
        private final Map<Object, Call> planned = new IdentityHashMap<>(2);

        Call(Call caller, Object site, CalixCallTarget target) {
            this.caller = caller;
            this.target = target;
            double share = 1;
            if (site instanceof OptimizedDirectCallNode node) {
                share = (double) Math.max(1, node.getCallCount()) / Math.max(1, caller.target.getCallCount());
            }
            frequency = caller == null ? 1 : caller.frequency * share;
            isForced = site instanceof OptimizedDirectCallNode node && node.isInliningForced();
            numbered.add(this);
        }

        private List<Call> expand() {
            for (OptimizedDirectCallNode site : body().sites) {
                planned.put(site, new Call(this, site, (CalixCallTarget) site.getCurrentCallTarget()));
            }
            return List.copyOf(numbered.subList(numbered.size() - body().sites.size(), numbered.size()));
        }

        private int size() {
            return target.ownSize > 0 ? target.ownSize : NODES_PER_CALL + body().nodes * NODES_PER_GUEST_NODE;
        }

        /** How many activations of its function it lies in. */
        private int recursion() {
            int count = 0;
            for (Call outer = caller; outer != null; outer = outer.caller) {
                count += outer.target == target ? 1 : 0;
            }
            return count;
        }

        private Body body() {
            Body body = bodies.get(target);
            if (body == null) {
                body = new Body();
                target.accept(body);
                bodies.put(target, body);
            }
            return body;
        }

        private double merit() {
            return (isForced ? 4 : 1) * frequency / size() / (1 + recursion());
        }

        @Override
        public int compareTo(Call other) {
            return Double.compare(other.merit(), merit());
        }
    }

    /** What one walk over a function's nodes finds. */
    private static final class Body implements NodeVisitor {
        final List<OptimizedDirectCallNode> sites = new ArrayList<>();
        int nodes;

        @Override
        public boolean visit(Node node) {
            nodes++;
            if (node instanceof OptimizedDirectCallNode site && site.getCallCount() > 0) {
                sites.add(site);
            }
            return true;
        }
    }
}
