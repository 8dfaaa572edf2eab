// Sorts ranges of every length class and order, with the values that floating point treats apart.
import java.util.Arrays;
import java.util.Random;
import java.util.stream.IntStream;

public class NumberSorts {
    static final double[] ODD = {Double.NaN, -0.0, 0.0, Double.NEGATIVE_INFINITY, Double.POSITIVE_INFINITY};

    /** A long sort lets the collector run, which may move the array. */
    static void sortWhileCollecting() throws InterruptedException {
        int[] ints = new Random(2).ints(600_000).toArray();
        Thread sorter = Thread.ofPlatform().start(() -> Arrays.sort(ints));
        for (int collections = 0; collections < 5 && sorter.isAlive(); collections++) {
            System.gc();
        }
        sorter.join();
        System.out.println(Arrays.hashCode(ints));
    }

    public static void main(String[] args) throws InterruptedException {
        sortWhileCollecting();
        Random random = new Random(1);
        for (int length : new int[] {2, 3, 10, 18, 19, 35, 50, 66, 67, 130, 131, 1000, 70_000}) {
            for (int shape = 0; shape < 4; shape++) {
                int order = shape;
                int[] ints = IntStream.range(0, length).map(i -> switch (order) {
                    case 0 -> random.nextInt();
                    case 1 -> random.nextInt(5) - 2;
                    case 2 -> -i;
                    default -> i % 300;
                }).toArray();
                long[] longs = Arrays.stream(ints).mapToLong(x -> x * 0x1_0000_0001L).toArray();
                double[] doubles = Arrays.stream(ints).mapToDouble(x -> x % 7 == 0 ? ODD[random.nextInt(5)] : x).toArray();
                float[] floats = new float[length];
                for (int i = 0; i < length; i++) {
                    floats[i] = (float) doubles[i];
                }
                Arrays.sort(ints, 1, length - 1);
                Arrays.parallelSort(longs);
                Arrays.sort(doubles);
                Arrays.sort(floats, 1, length);
                System.out.println(Arrays.hashCode(ints) + " " + Arrays.hashCode(longs) + " " + Arrays.hashCode(doubles)
                        + " " + Arrays.hashCode(floats));
            }
        }
    }
}
