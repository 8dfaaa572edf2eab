package query;

import com.oracle.truffle.api.CompilerDirectives.TruffleBoundary;
import com.oracle.truffle.api.dsl.Fallback;
import com.oracle.truffle.api.dsl.NodeField;
import com.oracle.truffle.api.dsl.Specialization;
import java.math.BigInteger;

/** Each operator lists its cases from the fastest on. A node is compiled with only those that it has met. */
final class Operators {
    private Operators() {}

    abstract static class Operator extends Expression.Binary {
        @Fallback
        @TruffleBoundary
        Object mismatch(Object left, Object right) {
            throw new QueryException("cannot combine " + left + " and " + right);
        }
    }

    abstract static class Add extends Operator {
        @Specialization(rewriteOn = ArithmeticException.class)
        long small(long left, long right) {
            return Math.addExact(left, right);
        }

        @Specialization(replaces = "small")
        @TruffleBoundary
        BigInteger big(BigInteger left, BigInteger right) {
            return left.add(right);
        }

        @Specialization(guards = "isText(left, right)")
        @TruffleBoundary
        String text(Object left, Object right) {
            return String.valueOf(left) + right;
        }

        static boolean isText(Object left, Object right) {
            return left instanceof String || right instanceof String;
        }
    }

    abstract static class Multiply extends Operator {
        @Specialization(rewriteOn = ArithmeticException.class)
        long small(long left, long right) {
            return Math.multiplyExact(left, right);
        }

        @Specialization(replaces = "small")
        @TruffleBoundary
        BigInteger big(BigInteger left, BigInteger right) {
            return left.multiply(right);
        }
    }

    /** True if the left operand is less than, equal to or greater than the right, as the sign is -1, 0 or 1. */
    @NodeField(name = "sign", type = int.class)
    abstract static class Compare extends Operator {
        abstract int getSign();

        @Specialization
        boolean small(long left, long right) {
            return getSign() < 0 ? left < right : getSign() > 0 ? left > right : left == right;
        }

        @Specialization
        @TruffleBoundary
        boolean big(BigInteger left, BigInteger right) {
            return left.compareTo(right) == getSign();
        }

        @Specialization
        @TruffleBoundary
        boolean text(String left, String right) {
            return Integer.signum(left.compareTo(right)) == getSign();
        }
    }

    abstract static class And extends Operator {
        @Specialization
        boolean both(boolean left, boolean right) {
            return left && right;
        }
    }
}
