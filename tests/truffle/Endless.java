import com.oracle.truffle.api.CallTarget;
import com.oracle.truffle.api.frame.VirtualFrame;
import com.oracle.truffle.api.nodes.ExplodeLoop;
import com.oracle.truffle.api.nodes.RootNode;
import java.util.List;

/** Interpreters that partial evaluation cannot finish, one for each of its budgets. */
public class Endless {
    abstract static class Root extends RootNode {
        Root() {
            super(null);
        }

        abstract int run(int argument);

        @Override
        public Object execute(VirtualFrame frame) {
            return run((int) frame.getArguments()[0]);
        }
    }

    static final class Recursion extends Root {
        @Override
        int run(int argument) {
            return descend(argument % 9);
        }

        static int descend(int n) {
            return n == 0 ? 0 : 1 + descend(n - 1);
        }
    }

    static final class Unbounded extends Root {
        @Override
        @ExplodeLoop
        int run(int argument) {
            int sum = 0;
            for (int i = 0; i < argument - 1990; i++) {
                sum += i;
            }
            return sum;
        }
    }

    /** Each loop is within the limit, on a path that never runs. Together they make too many nodes. */
    static final class Vast extends Root {
        static int sink;

        @Override
        @ExplodeLoop
        int run(int argument) {
            for (int i = 0; argument < 0 && i < 9000; i++) {
                scribble();
            }
            return argument;
        }

        @ExplodeLoop
        static void scribble() {
            for (int i = 0; i < 9000; i++) {
                sink = i;
            }
        }
    }

    /** The same, but all of it folds, so only time runs out. */
    static final class Slow extends Root {
        @Override
        @ExplodeLoop
        int run(int argument) {
            for (int i = 0; argument < 0 && i < 9000; i++) {
                idle(2);
            }
            return argument;
        }

        @ExplodeLoop
        static void idle(int depth) {
            for (int i = 0; depth > 0 && i < 9000; i++) {
                idle(depth - 1);
            }
        }
    }

    public static void main(String[] names) {
        for (Root root : new Root[] {new Recursion(), new Unbounded(), new Vast(), new Slow()}) {
            if (!List.of(names).contains(root.getClass().getSimpleName())) {
                continue;
            }
            CallTarget target = root.getCallTarget();
            long sum = 0;
            for (int i = 0; i < 2000; i++) {
                sum = sum * 3 + (int) target.call(i);
            }
            System.out.println(root.getClass().getSimpleName() + " " + sum);
        }
    }
}
