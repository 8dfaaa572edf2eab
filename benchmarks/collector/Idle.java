import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Prints the resident megabytes after 256 MB of objects have died, and again after a while of doing nothing. */
public class Idle {
    private static long[][] data;

    public static void main(String[] args) throws IOException, InterruptedException {
        data = new long[2 << 20][14];
        data = null;
        long busy = resident();
        Thread.sleep(9000);
        System.out.println(busy + " " + resident());
    }

    private static long resident() throws IOException {
        return Long.parseLong(Files.readString(Path.of("/proc/self/statm")).split(" ")[1]) / 256;
    }
}
