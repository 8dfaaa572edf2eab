// Stresses interface calls and type tests that meet too many classes for any to be guessed.
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedList;
import java.util.List;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.RandomAccess;
import java.util.SequencedCollection;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.LongSupplier;

public class Megamorphic implements LongSupplier {
    private final List<Collection<Integer>> collections = new ArrayList<>();

    public Megamorphic() {
        for (int size = 0; size < 20; size++) {
            List<Integer> elements = List.of(1, 2, 3, 4, 5).subList(0, size % 6);
            collections.addAll(List.of(
                    new ArrayList<>(elements), new LinkedList<>(elements), new ArrayDeque<>(elements),
                    new HashSet<>(elements), new TreeSet<>(elements), new PriorityQueue<>(elements), elements));
        }
    }

    @Override
    public long getAsLong() {
        long checksum = 0;
        for (int round = 0; round < 3000; round++) {
            for (Collection<Integer> collection : collections) {
                checksum = checksum * 31 + collection.size() + traits(collection);
            }
        }
        return checksum;
    }

    private static int traits(Object object) {
        return (object instanceof RandomAccess ? 1 : 0) | (object instanceof Queue ? 2 : 0)
                | (object instanceof Set ? 4 : 0) | (object instanceof SequencedCollection ? 8 : 0);
    }
}
