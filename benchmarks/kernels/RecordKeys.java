// Stresses records as keys: their equals and hashCode in a flood fill, and comparators of their components.
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Random;
import java.util.function.LongSupplier;

public class RecordKeys implements LongSupplier {
    private static final int SIZE = 140;

    private record Point(int x, int y) {
        List<Point> neighbours() {
            return List.of(new Point(x + 1, y), new Point(x - 1, y), new Point(x, y + 1), new Point(x, y - 1));
        }
    }

    private final int[] terrain = new Random(13).ints(SIZE * SIZE, 0, 5).toArray();

    @Override
    public long getAsLong() {
        Point start = new Point(SIZE / 2, SIZE / 2);
        Map<Point, Integer> distances = new HashMap<>(Map.of(start, 0));
        for (Queue<Point> frontier = new ArrayDeque<>(List.of(start)); !frontier.isEmpty(); ) {
            Point point = frontier.remove();
            for (Point next : point.neighbours()) {
                if (isOpen(next) && distances.putIfAbsent(next, distances.get(point) + 1) == null) {
                    frontier.add(next);
                }
            }
        }
        Comparator<Point> byDistance = Comparator.comparing(distances::get);
        return distances.keySet().stream()
                .filter(point -> point.x() % 4 == 0)
                .sorted(byDistance.thenComparingInt(Point::x).thenComparingInt(Point::y))
                .mapToLong(Point::y)
                .reduce(0, (checksum, y) -> checksum * 31 + y);
    }

    private boolean isOpen(Point point) {
        return point.x() >= 0 && point.x() < SIZE && point.y() >= 0 && point.y() < SIZE
                && terrain[point.y() * SIZE + point.x()] > 0;
    }
}
