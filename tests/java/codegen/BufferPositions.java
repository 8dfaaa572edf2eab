import java.util.Arrays;

/** Loops that read and write at a position in a field leave the same bytes and position when they run off an end. */
public class BufferPositions {
    byte[] buffer = new byte[400];
    int position;

    void put(int value) {
        buffer[position++] = (byte) value;
    }

    int take() {
        return buffer[position++] & 0xff;
    }

    void putInt(int value) {
        put(value >>> 24);
        put(value >>> 16);
        put(value >>> 8);
        put(value);
    }

    int write(int count, int value) {
        for (int i = 0; i < count; i++) {
            putInt(value * i);
        }
        return position;
    }

    int read(int count) {
        int hash = 0;
        for (int i = 0; i < count; i++) {
            hash = hash * 31 + (take() << 8 | take()) + buffer[position - 1];
        }
        return hash;
    }

    public static void main(String[] args) {
        var it = new BufferPositions();
        long hash = 0;
        for (int round = 0; round < 30_000; round++) {
            for (int kind = 0; kind < 3; kind++) {
                it.position = round < 25_000 ? round % 7 : round % 420 - 10;
                try {
                    switch (kind) {
                        case 0 -> hash += it.write(round % 90, round * 0x9e3779b9);
                        case 1 -> hash += it.read(round % 90);
                        default -> it.putInt(round);
                    }
                } catch (ArrayIndexOutOfBoundsException e) {
                    hash = ~hash;
                }
                hash = hash * 31 + it.position + Arrays.hashCode(it.buffer);
            }
        }
        System.out.println(hash);
    }
}
