// Stresses streams that are too short to pay for their set-up: flatMap, and a search in each of many lists.
import java.util.List;
import java.util.Random;
import java.util.function.LongSupplier;
import java.util.stream.IntStream;

public class NestedStreams implements LongSupplier {
    private record Pair(int x, int y) {}

    private final List<Integer> numbers = new Random(14).ints(20_000, 0, 1000).boxed().toList();

    @Override
    public long getAsLong() {
        long checksum = IntStream.range(0, 600).boxed()
                .flatMap(x -> IntStream.range(0, x).mapToObj(y -> new Pair(x, y)))
                .filter(pair -> (pair.x() + pair.y()) % 3 == 0)
                .mapToLong(pair -> pair.x() * pair.y())
                .sum();
        for (int start = 0; start + 4 < numbers.size(); start++) {
            checksum += numbers.subList(start, start + 4).stream()
                    .filter(number -> number > 700)
                    .map(number -> number * 2)
                    .findFirst()
                    .orElse(-1);
        }
        return checksum;
    }
}
