import com.oracle.truffle.api.CallTarget;
import com.oracle.truffle.api.CompilerDirectives;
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

/** Small interpreters on Truffle's own interfaces. */
public class Nodes {
    static FrameDescriptor slots(int count) {
        var builder = FrameDescriptor.newBuilder();
        builder.addSlots(count, FrameSlotKind.Illegal);
        return builder.build();
    }

    /** A register machine. Register 0 starts with a number from 1 to 50. */
    static final class Machine extends RootNode {
        static final int SET = 0, ADD = 1, LOOP = 2, IF_ODD = 3, RETURN = 4;
        static final int[] NESTED = {SET, 1, 0, SET, 2, 5, ADD, 1, 0, LOOP, 2, 6, LOOP, 0, 3, RETURN, 1, 0};
        /** Both of its loops can be entered in the middle, and the outer one's header has a loop of its own. */
        static final int[] TANGLED = {
            SET, 1, 0, SET, 2, 3, IF_ODD, 0, 21, ADD, 1, 0, LOOP, 2, 9, SET, 2, 4, IF_ODD, 1, 24,
            ADD, 1, 2, ADD, 1, 0, LOOP, 2, 21, SET, 2, 2, LOOP, 0, 9, RETURN, 1, 0,
        };

        @CompilationFinal(dimensions = 1)
        private final int[] code;

        Machine(int[] code) {
            super(null, slots(3));
            this.code = code;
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
                    case IF_ODD -> {
                        if (frame.getInt(a) % 2 != 0) {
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

    /** Each kind of explosion leaves constant what it promises to, or the result differs from the interpreter's. */
    static final class Explosions extends RootNode {
        Explosions() {
            super(null);
        }

        @Override
        public Object execute(VirtualFrame frame) {
            int n = (int) frame.getArguments()[0];
            return unrolled(n) + 100 * untilReturn(n) + 10_000 * everyPath(n);
        }

        static int constant(int value) {
            return CompilerDirectives.inInterpreter() || CompilerDirectives.isPartialEvaluationConstant(value) ? value : -1;
        }

        @ExplodeLoop(kind = LoopExplosionKind.FULL_UNROLL)
        static int unrolled(int n) {
            int sum = 0;
            for (int i = 0; i < 4 && i != n % 7; i++) {
                for (int j = 0; j < 3; j++) {
                    if ((n >> j & 1) == 0) {
                        continue;
                    }
                    sum += constant(i * j);
                }
            }
            return sum;
        }

        @ExplodeLoop
        static int untilReturn(int n) {
            for (int i = 0; i < 4; i++) {
                if (i == n % 7) {
                    return constant(i);
                }
            }
            return 9;
        }

        @ExplodeLoop(kind = LoopExplosionKind.FULL_EXPLODE)
        static int everyPath(int n) {
            int sum = 0;
            int i = 0;
            while (i < 5) {
                sum += constant(i);
                if ((n >> i & 1) == 0) {
                    i += 2;
                    continue;
                }
                i++;
            }
            return sum;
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

    public static void main(String[] args) {
        RootNode[] roots = {new Machine(Machine.NESTED), new Machine(Machine.TANGLED), new Explosions(), new Caller()};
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
