package query;

import java.util.Arrays;
import java.util.Random;
import java.util.stream.IntStream;

/** People and whom they know. The edges of vertex {@code v} are {@code targets[firstEdge[v]..firstEdge[v + 1]]}. */
record Graph(int[] firstEdge, int[] targets, long[] ages, long[] balances, String[] names) {
    static Graph random(int vertices, int edges) {
        var random = new Random(1);
        int[] firstEdge = new int[vertices + 1];
        random.ints(edges, 0, vertices).forEach(source -> firstEdge[source + 1]++);
        Arrays.parallelPrefix(firstEdge, Integer::sum);
        return new Graph(
                firstEdge,
                random.ints(edges, 0, vertices).toArray(),
                random.longs(vertices, 18, 90).toArray(),
                random.longs(vertices, 0, 1L << 50).toArray(),
                IntStream.range(0, vertices).mapToObj(vertex -> "p" + vertex).toArray(String[]::new));
    }

    int vertexCount() {
        return ages.length;
    }
}
