import com.oracle.truffle.api.CallTarget;
import com.oracle.truffle.api.CompilerDirectives.CompilationFinal;
import com.oracle.truffle.api.CompilerDirectives.TruffleBoundary;
import com.oracle.truffle.api.Truffle;
import com.oracle.truffle.api.frame.FrameDescriptor;
import com.oracle.truffle.api.frame.FrameInstance.FrameAccess;
import com.oracle.truffle.api.frame.FrameSlotKind;
import com.oracle.truffle.api.frame.VirtualFrame;
import com.oracle.truffle.api.nodes.DirectCallNode;
import com.oracle.truffle.api.nodes.ExplodeLoop;
import com.oracle.truffle.api.nodes.ExplodeLoop.LoopExplosionKind;
import com.oracle.truffle.api.nodes.RootNode;

/** Small interpreters on Truffle's own interfaces. With an argument, those that partial evaluation cannot finish. */
public class Nodes {
    static FrameDescriptor slots(int count) {
        var builder = FrameDescriptor.newBuilder();
        builder.addSlots(count, FrameSlotKind.Illegal);
        return builder.build();
    }

    /** A register machine, whose program has two nested loops. */
    static final class Machine extends RootNode {
        static final int SET = 0, ADD = 1, LOOP = 2, RETURN = 3;

        @CompilationFinal(dimensions = 1)
        private final int[] code = {SET, 1, 0, SET, 2, 5, ADD, 1, 0, LOOP, 2, 6, LOOP, 0, 3, RETURN, 1, 0};

        Machine() {
            super(null, slots(3));
        }

        @Override
        @ExplodeLoop(kind = LoopExplosionKind.MERGE_EXPLODE)
        public Object execute(VirtualFrame frame) {
            frame.setInt(0, (int) frame.getArguments()[0] % 50 + 1);
            for (int pc = 0; ; ) {
                int a = code[pc + 1];
                int b = code[pc + 2];
                switch (code[pc]) {
                    case SET -> frame.setInt(a, b);
                    case ADD -> frame.setInt(a, frame.getInt(a) + frame.getInt(b));
                    case LOOP -> {
                        frame.setInt(a, frame.getInt(a) - 1);
                        if (frame.getInt(a) > 0) {
                            pc = b;
                            continue;
                        }
                    }
                    default -> {
                        return frame.getInt(a);
                    }
                }
                pc += 3;
            }
        }
    }

    /** Keeps a variable over a call, whose callee reads it and now and then writes it. */
    static final class Caller extends RootNode {
        @Child private DirectCallNode call = DirectCallNode.create(new Meddler().getCallTarget());

        Caller() {
            super(null, slots(1));
        }

        @Override
        public Object execute(VirtualFrame frame) {
            frame.setInt(0, (int) frame.getArguments()[0]);
            return (int) call.call() + frame.getInt(0);
        }
    }

    static final class Meddler extends RootNode {
        Meddler() {
            super(null);
        }

        @Override
        public Object execute(VirtualFrame frame) {
            return meddle();
        }

        @TruffleBoundary
        private static int meddle() {
            return Truffle.getRuntime().iterateFrames(caller -> {
                int seen = caller.getFrame(FrameAccess.READ_ONLY).getInt(0);
                if (seen % 7 == 0) {
                    caller.getFrame(FrameAccess.READ_WRITE).setInt(0, -5);
                }
                return seen;
            }, 1);
        }
    }

    static final class Recursion extends RootNode {
        Recursion() {
            super(null);
        }

        @Override
        public Object execute(VirtualFrame frame) {
            return descend((int) frame.getArguments()[0] % 9);
        }

        static int descend(int n) {
            return n == 0 ? 0 : 1 + descend(n - 1);
        }
    }

    static final class Unbounded extends RootNode {
        Unbounded() {
            super(null);
        }

        @Override
        @ExplodeLoop
        public Object execute(VirtualFrame frame) {
            int sum = 0;
            for (int i = 0, end = (int) frame.getArguments()[0] - 29_900; i < end; i++) {
                sum += i;
            }
            return sum;
        }
    }

    public static void main(String[] args) {
        RootNode[] roots = args.length == 0
                ? new RootNode[] {new Machine(), new Caller()}
                : new RootNode[] {new Recursion(), new Unbounded()};
        for (RootNode root : roots) {
            CallTarget target = root.getCallTarget();
            long sum = 0;
            for (int i = 0; i < 30_000; i++) {
                sum = sum * 3 + (int) target.call(i);
            }
            System.out.println(root.getClass().getSimpleName() + " " + sum);
        }
    }
}
