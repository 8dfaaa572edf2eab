package query;

import com.oracle.truffle.api.CompilerDirectives.TruffleBoundary;
import com.oracle.truffle.api.frame.FrameDescriptor;
import com.oracle.truffle.api.frame.FrameSlotKind;
import com.oracle.truffle.api.frame.VirtualFrame;
import com.oracle.truffle.api.nodes.ExplodeLoop;
import com.oracle.truffle.api.nodes.RootNode;
import java.util.Arrays;

/** A whole query. Its frame has the slots of the variables, then one for each total. */
final class Query extends RootNode {
    private final int firstTotal;
    private final int totalCount;
    @Child private Step first;

    Query(QueryLanguage language, Step first, int firstTotal, int totalCount) {
        super(language, frameOf(firstTotal + totalCount));
        this.first = first;
        this.firstTotal = firstTotal;
        this.totalCount = totalCount;
    }

    private static FrameDescriptor frameOf(int slots) {
        var builder = FrameDescriptor.newBuilder();
        builder.addSlots(slots, FrameSlotKind.Illegal);
        return builder.build();
    }

    @Override
    @ExplodeLoop
    public Object execute(VirtualFrame frame) {
        for (int index = 0; index < totalCount; index++) {
            frame.setLong(firstTotal + index, 0);
        }
        first.execute(frame);
        Object[] totals = new Object[totalCount];
        for (int index = 0; index < totalCount; index++) {
            totals[index] = frame.getValue(firstTotal + index);
        }
        return format(totals);
    }

    @TruffleBoundary
    private static String format(Object[] totals) {
        return Arrays.toString(totals);
    }

    @Override
    public String getName() {
        return "query";
    }

    @Override
    public String toString() {
        return getName();
    }
}
