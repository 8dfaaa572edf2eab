import com.oracle.truffle.api.Assumption;
import com.oracle.truffle.api.CallTarget;
import com.oracle.truffle.api.CompilerDirectives;
import com.oracle.truffle.api.CompilerDirectives.CompilationFinal;
import com.oracle.truffle.api.CompilerDirectives.TruffleBoundary;
import com.oracle.truffle.api.frame.VirtualFrame;
import com.oracle.truffle.api.nodes.DirectCallNode;
import com.oracle.truffle.api.nodes.Node;
import com.oracle.truffle.api.nodes.RootNode;
import com.oracle.truffle.api.source.Source;
import com.oracle.truffle.api.source.SourceSection;

/** A program of a tiny language, whose code meets all that `calix explain` reports on. */
public class Watched {
    static final String TEXT = """
            def half(x) =
                x / 2
            def main(x) =
                digits(
                    half(x))
            """;
    static final Source SOURCE = Source.newBuilder("tiny", TEXT, "<b>tiny\u001b.t").build();
    static final Assumption DECIMAL = Assumption.create("numbers are decimal");

    abstract static class Expression extends Node {
        private final int line;

        Expression(int line) {
            this.line = line;
        }

        abstract int execute(int x);

        @Override
        public SourceSection getSourceSection() {
            return SOURCE.createSection(line);
        }
    }

    static final class Halve extends Expression {
        @CompilationFinal
        private boolean hasSeenNegative;

        Halve() {
            super(2);
        }

        @Override
        int execute(int x) {
            if (x < 0 && !hasSeenNegative) {
                CompilerDirectives.transferToInterpreterAndInvalidate();
                hasSeenNegative = true;
            }
            return x / 2;
        }
    }

    static final class Call extends Expression {
        @Child
        private DirectCallNode call;

        Call(CallTarget callee) {
            super(5);
            call = DirectCallNode.create(callee);
        }

        @Override
        int execute(int x) {
            return (int) call.call(x);
        }
    }

    static final class Digits extends Expression {
        @Child
        private Expression operand;

        Digits(Expression operand) {
            super(4);
            this.operand = operand;
        }

        @Override
        int execute(int x) {
            return count(operand.execute(x), DECIMAL.isValid() ? 10 : 16);
        }

        @TruffleBoundary
        static int count(int value, int radix) {
            return Integer.toString(value, radix).length();
        }
    }

    static final class Function extends RootNode {
        private final String name;
        private final int line;

        @Child
        private Expression body;

        Function(String name, int line, Expression body) {
            super(null);
            this.name = name;
            this.line = line;
            this.body = body;
        }

        @Override
        public Object execute(VirtualFrame frame) {
            return body.execute((int) frame.getArguments()[0]);
        }

        @Override
        public String getName() {
            return name;
        }

        @Override
        public SourceSection getSourceSection() {
            return SOURCE.createSection(line);
        }
    }

    static void repeat(CallTarget target, int sign) {
        long sum = 0;
        for (int i = 0; i < 3000; i++) {
            sum += (int) target.call(i * sign);
        }
        System.out.println(sum);
    }

    static void switchToHex() {
        DECIMAL.invalidate("the user likes hex");
    }

    public static void main(String[] args) {
        CallTarget half = new Function("half", 1, new Halve()).getCallTarget();
        CallTarget main = new Function("main", 3, new Digits(new Call(half))).getCallTarget();
        repeat(main, 1);
        repeat(main, -1);
        switchToHex();
        repeat(main, 1);
    }
}
