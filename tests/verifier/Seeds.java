import java.util.AbstractList;
import java.util.List;
import java.util.function.IntUnaryOperator;
import java.util.function.Supplier;

/** The classes that get mutated. They only compute, so their mutants are safe to run. Each loop burns fuel. */
public class Seeds {
    public static class Numbers {
        static final long BIG = 1L << 40;
        static double kept;

        public static long run(int n) {
            long sum = BIG;
            double scale = 0.5;
            for (int i = 0; Worker.burn() && i < 4 + n; i++) {
                float part = i * 1.5f;
                sum += (long) (scale * part) ^ sum >>> i;
                scale = i % 2 == 0 ? -scale : scale + (byte) sum;
                if (part > scale || sum < 0) sum -= (char) i / (n + 1);
            }
            kept += scale;
            return mix(sum, (short) n, kept, n > 1);
        }

        static long mix(long a, short b, double c, boolean d) {
            switch (b) {
                case 0, 1: a++; break;
                case 2: return (long) c;
                default: a = -a;
            }
            return switch ((int) a) { case -7 -> 1; case 1000 -> 2; default -> d ? a % 13 : a << b; };
        }
    }

    public static class Tables {
        public static long run(int n) {
            int[][] grid = new int[3][n + 1];
            long[] longs = {1, 2};
            byte[] bytes = {3};
            boolean[] flags = {true};
            char[] chars = {'c'};
            double[] doubles = {n};
            Object[] things = n == 1 ? new String[] {"a", null} : new Integer[] {1, 2};
            for (int i = 0; Worker.burn() && i < grid.length; i++) longs[i & 1] += grid[i][n]++ + bytes[0]--;
            Object any = flags[0] ? grid.clone() : chars;
            java.io.Serializable plain = longs;
            things[0] = things[1];
            return longs[0]++ + (any instanceof int[][] copy ? copy[2][n] : 9) + (long) doubles[0] + chars[0] + ((long[]) plain).length;
        }
    }

    public interface Shape {
        int sides();

        default long twice() { return 2L * sides(); }

        static Shape of(int n) { return n == 0 ? new Square(n) : new Base(); }
    }

    public static class Base implements Shape, Cloneable {
        protected int size = 3;
        long wide;
        Object link;

        public int sides() { return size; }

        public long twice() { return Shape.super.twice() + wide++; }

        public static long run(int n) throws Exception { return ((Base) new Base().clone()).twice() + Shape.of(n).twice(); }
    }

    public static class Square extends Base {
        private final String name;

        Square(int n) { this(n > 0 ? "big" : null, new Base()); }

        Square(String name, Base other) {
            this.name = name;
            super();
            link = other;
        }

        public int sides() { return super.sides() + 1; }

        public static long run(int n) {
            Base base = n == 1 ? new Square(n < 2 ? 0 : 1) : new Base();
            Object either = n == 2 ? base : "text";
            base.link = either;
            return base.sides() + (base instanceof Square square && square.name == null ? 1 : base.twice());
        }
    }

    public static class Counted extends AbstractList<String> {
        public String get(int index) { return "item"; }

        public int size() { return modCount++ & 3; }

        public static long run(int n) {
            Counted counted = new Counted();
            AbstractList<String> plain = n == 0 ? counted : new java.util.ArrayList<>();
            List<String> list = plain;
            counted.removeRange(0, 0);
            return counted.modCount + plain.size() + list.size() + counted.get(n).length();
        }
    }

    public static class Failures {
        static int finished;

        public static long run(int n) {
            Object lock = new Object();
            long result = 1;
            try {
                synchronized (lock) {
                    result = 10 / n;
                    if (n == 2) throw new IllegalStateException();
                }
            } catch (ArithmeticException | IllegalStateException exception) {
                result += exception.getClass().getName().length();
            } finally {
                finished++;
            }
            return result + guarded(n == 1 ? null : "text");
        }

        static synchronized int guarded(String text) {
            try {
                return new StringBuilder(text).length();
            } catch (NullPointerException exception) {
                return finished;
            }
        }
    }

    public record Dynamic(int number, String text) {
        public static long run(int n) {
            IntUnaryOperator add = x -> x + n;
            Supplier<Dynamic> make = () -> new Dynamic(n, "n=" + n);
            Object made = make.get();
            return add.applyAsInt(2) + switch (made) {
                case Dynamic(int number, String text) when number > 0 -> text.length();
                case String text -> 2;
                default -> Dynamic.class.getName().length();
            };
        }
    }
}
