// vm: -Xmx24m
// modes: default collect
// The JDK's zip code holds raw pointers into arrays while other threads force collections.
import java.util.Arrays;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.zip.DataFormatException;
import java.util.zip.Deflater;
import java.util.zip.Inflater;

public class CriticalSections {
    static volatile Object garbage;

    static boolean survivesRoundTrip(Random random) throws DataFormatException {
        byte[] original = new byte[20_000], packed = new byte[30_000], unpacked = new byte[original.length];
        for (int i = 0; i < original.length; i += 7) {
            original[i] = (byte) random.nextInt();
        }
        try (var deflater = new Deflater(); var inflater = new Inflater()) {
            deflater.setInput(original);
            deflater.finish();
            inflater.setInput(packed, 0, deflater.deflate(packed));
            inflater.inflate(unpacked);
        }
        return Arrays.equals(original, unpacked);
    }

    public static void main(String[] args) throws InterruptedException {
        int[] intact = new int[3];
        var workers = IntStream.range(0, intact.length).mapToObj(id -> Thread.ofPlatform().start(() -> {
            Random random = new Random(id);
            try {
                for (int i = 0; i < 100; i++) {
                    intact[id] += survivesRoundTrip(random) ? 1 : 0;
                }
            } catch (DataFormatException e) {
                throw new IllegalStateException(e);
            }
        })).toList();
        for (Thread worker : workers) {
            while (worker.isAlive()) {
                garbage = new byte[100_000];
            }
        }
        System.out.println(Arrays.toString(intact));
    }
}
