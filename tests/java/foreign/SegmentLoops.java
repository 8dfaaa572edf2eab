// Makes loops over segments hot, so that they lose their checks, and then gives them bounds and addresses that fail.
import static java.lang.foreign.ValueLayout.*;

import java.lang.foreign.*;
import java.util.*;

public class SegmentLoops {
    static long progress;

    interface Loop {
        void run(MemorySegment segment, long from, long to);
    }

    static final List<Loop> LOOPS = List.of(
        (s, from, to) -> { for (long i = from; i < to; i++) progress += s.getAtIndex(JAVA_INT, i); },
        (s, from, to) -> { for (long i = to - 1; i >= from; i--) s.setAtIndex(JAVA_SHORT, i, (short) progress++); },
        (s, from, to) -> { for (long at = from * 4; at <= to * 4; at += 4) progress += s.get(JAVA_INT, at); },
        (s, from, to) -> { for (long i = to; i > from; i -= 3) progress += s.get(JAVA_BYTE, 300 - 2 * i); },
        (s, from, to) -> { for (int i = 0; i < 40; i++) progress += s.get(JAVA_LONG, from * 8 + 8L * i); },
        (s, from, to) -> { for (int i = 0; i < (int) (to - from); i++) progress += s.get(JAVA_BYTE, (int) from + i); },
        (s, from, to) -> { for (long i = from; i + 1 < to && i < from + 99; i++) progress += i; });

    public static void main(String[] args) {
        MemorySegment outside = Arena.ofAuto().allocate(512, 8);
        long[][] ranges = {
            {0, 0}, {5, 2}, {-1, 30}, {100, 127}, {100, 129}, {25, 300}, {Integer.MAX_VALUE - 20, Integer.MAX_VALUE + 20L},
            {(1L << 32) + 1, (1L << 32) + 40}, {1L << 62, (1L << 62) + 40}, {Long.MAX_VALUE - 40, Long.MAX_VALUE}};
        for (MemorySegment segment : List.of(outside, MemorySegment.ofArray(new long[64]))) {
            for (int i = 0; i < 512; i++) segment.set(JAVA_BYTE, i, (byte) (i * 7));
            for (int first = 0; first < LOOPS.size(); first++) {
                Loop loop = LOOPS.get(first);
                for (int i = 0; i < 1500; i++) loop.run(segment, 1, 60);
                // The first failure ends the guesses, so each loop starts with another.
                for (int i = 0; i <= ranges.length; i++) {
                    int which = (i + 2 * first + (segment.isNative() ? 2 : 7)) % (ranges.length + 1);
                    try {
                        if (which < ranges.length) loop.run(segment, ranges[which][0], ranges[which][1]);
                        else loop.run(segment.asSlice(1), 1, 60);
                        System.out.print(progress + " ");
                    } catch (IndexOutOfBoundsException | IllegalArgumentException | ArithmeticException e) {
                        System.out.print(e.getClass().getSimpleName() + " " + progress + " ");
                    }
                }
                System.out.println();
            }
        }
    }
}
