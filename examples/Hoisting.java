/** Loads, checks and arithmetic that do not change leave the loop. Try -XX:-UseLoopInvariantCodeMotion. */
public class Hoisting {
    static class Scale {
        int numerator = 7;
        int denominator = 3;
    }

    Scale scale = new Scale();

    long work(long count) {
        long sum = 0;
        for (long i = 0; i < count; i++) {
            sum ^= i * (scale.numerator / scale.denominator); // remark: load-hoisted check-hoisted
        }
        return sum;
    }

    public static void main(String[] args) {
        var hoisting = new Hoisting();
        long sum = 0;
        for (int i = 0; i < 50_000; i++) {
            sum += hoisting.work(i % 50);
        }
        System.out.println(sum);
    }
}
