package query;

import com.oracle.truffle.api.Truffle;
import com.oracle.truffle.api.frame.VirtualFrame;
import com.oracle.truffle.api.nodes.ExplodeLoop;
import com.oracle.truffle.api.nodes.LoopNode;
import com.oracle.truffle.api.nodes.Node;
import com.oracle.truffle.api.nodes.RepeatingNode;
import com.oracle.truffle.api.profiles.CountingConditionProfile;

/** A part of a query. Each runs the next once for every row that it lets through; a row is the frame. */
abstract class Step extends Node {
    abstract void execute(VirtualFrame frame);

    /** Binds a variable to each vertex of the graph, or to each that the variable before it has an edge to. */
    static final class Match extends Step {
        /** The slots of a variable: its vertex, the loop's position, and the loop's end. */
        static final int SLOTS = 3;

        private final int slot;
        @Child private LoopNode loop;

        Match(int slot, Step next) {
            this.slot = slot;
            // A loop node counts its iterations, and Truffle compiles it while it runs.
            loop = Truffle.getRuntime().createLoopNode(new Iteration(slot, next));
        }

        @Override
        void execute(VirtualFrame frame) {
            Graph graph = QueryLanguage.graph(this);
            int source = slot == 0 ? 0 : frame.getInt(slot - SLOTS);
            frame.setInt(slot + 1, slot == 0 ? 0 : graph.firstEdge()[source]);
            frame.setInt(slot + 2, slot == 0 ? graph.vertexCount() : graph.firstEdge()[source + 1]);
            loop.execute(frame);
        }
    }

    static final class Iteration extends Node implements RepeatingNode {
        private final int slot;
        @Child private Step next;

        Iteration(int slot, Step next) {
            this.slot = slot;
            this.next = next;
        }

        @Override
        public boolean executeRepeating(VirtualFrame frame) {
            int position = frame.getInt(slot + 1);
            if (position >= frame.getInt(slot + 2)) {
                return false;
            }
            frame.setInt(slot, slot == 0 ? position : QueryLanguage.graph(this).targets()[position]);
            frame.setInt(slot + 1, position + 1);
            next.execute(frame);
            return true;
        }
    }

    static final class Filter extends Step {
        private final CountingConditionProfile profile = CountingConditionProfile.create();
        @Child private Expression condition;
        @Child private Step next;

        Filter(Expression condition, Step next) {
            this.condition = condition;
            this.next = next;
        }

        @Override
        void execute(VirtualFrame frame) {
            if (profile.profile(condition.execute(frame) instanceof Boolean holds && holds)) {
                next.execute(frame);
            }
        }
    }

    /** Updates the totals, which lie in the slots from {@code firstSlot} on. */
    static final class Aggregate extends Step {
        private final int firstSlot;
        @Children private final Expression[] updates;

        Aggregate(int firstSlot, Expression[] updates) {
            this.firstSlot = firstSlot;
            this.updates = updates;
        }

        /** Exploding the loop makes each child a constant, so that its call is inlined. */
        @Override
        @ExplodeLoop
        void execute(VirtualFrame frame) {
            for (int index = 0; index < updates.length; index++) {
                Object total = updates[index].execute(frame);
                if (total instanceof Long small) {
                    frame.setLong(firstSlot + index, small);
                } else {
                    frame.setObject(firstSlot + index, total);
                }
            }
        }
    }
}
