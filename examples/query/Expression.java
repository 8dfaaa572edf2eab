package query;

import com.oracle.truffle.api.CompilerDirectives.TruffleBoundary;
import com.oracle.truffle.api.dsl.ImplicitCast;
import com.oracle.truffle.api.dsl.NodeChild;
import com.oracle.truffle.api.dsl.TypeSystem;
import com.oracle.truffle.api.dsl.TypeSystemReference;
import com.oracle.truffle.api.frame.VirtualFrame;
import com.oracle.truffle.api.nodes.Node;
import com.oracle.truffle.api.nodes.UnexpectedResultException;
import java.math.BigInteger;

/** A value is a {@code long}, a {@code BigInteger}, a {@code boolean} or a {@code String}. */
@TypeSystemReference(Expression.Types.class)
abstract class Expression extends Node {
    abstract Object execute(VirtualFrame frame);

    /** Lets a parent that has only seen longs do without boxes. */
    long executeLong(VirtualFrame frame) throws UnexpectedResultException {
        return TypesGen.expectLong(execute(frame));
    }

    @TypeSystem({long.class, boolean.class})
    abstract static class Types {
        @ImplicitCast
        @TruffleBoundary
        static BigInteger widen(long value) {
            return BigInteger.valueOf(value);
        }
    }

    @NodeChild("left")
    @NodeChild("right")
    abstract static class Binary extends Expression {}

    static final class Literal extends Expression {
        private final Object value;

        Literal(Object value) {
            this.value = value;
        }

        @Override
        Object execute(VirtualFrame frame) {
            return value;
        }
    }

    /** What an aggregate has gathered so far. */
    static final class Total extends Expression {
        private final int slot;

        Total(int slot) {
            this.slot = slot;
        }

        @Override
        Object execute(VirtualFrame frame) {
            return frame.isLong(slot) ? (Object) frame.getLong(slot) : frame.getObject(slot);
        }
    }

    /** The kind is final, so compiled code has only the one load. */
    static final class Property extends Expression {
        enum Kind { ID, AGE, BALANCE, NAME }

        private final int slot;
        private final Kind kind;

        Property(int slot, Kind kind) {
            this.slot = slot;
            this.kind = kind;
        }

        @Override
        Object execute(VirtualFrame frame) {
            Graph graph = QueryLanguage.graph(this);
            int vertex = frame.getInt(slot);
            if (kind == Kind.NAME) {
                return graph.names()[vertex];
            }
            return kind == Kind.ID ? vertex : (kind == Kind.AGE ? graph.ages() : graph.balances())[vertex];
        }
    }
}
