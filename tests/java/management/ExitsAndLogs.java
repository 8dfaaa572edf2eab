// modes: default
// Starts the VM that runs it again, with options for running out of memory and for logging.
import java.lang.management.ManagementFactory;
import java.nio.file.*;
import java.util.*;

public class ExitsAndLogs {
    static void run(String shown, String... options) throws Exception {
        List<String> command = new ArrayList<>(List.of(Files.readString(Path.of("/proc/self/cmdline")).split("\0")));
        command.addAll(command.indexOf("-cp"), List.of(options));
        command.add(command.indexOf("-cp"), "-Xmx32m");
        command.add("child");
        Process child = new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.INHERIT).start();
        show(new String(child.getInputStream().readAllBytes()).replace("" + child.pid(), "PID"), shown);
        System.out.println("status " + child.waitFor());
    }

    static void show(String output, String pattern) {
        System.out.println(output.lines().filter(line -> line.matches(pattern)).map(line -> line.replaceAll("[0-9]+", "0")).distinct().toList());
    }

    static void child() {
        System.gc();
        for (int i = 0; i < 2; i++) {
            try {
                System.out.println(new byte[64 << 20].length);
            } catch (OutOfMemoryError e) {
                System.out.println("caught, verbose " + ManagementFactory.getMemoryMXBean().isVerbose());
            }
        }
    }

    public static void main(String[] args) throws Exception {
        if (args.length > 0) {
            child();
            return;
        }
        run("[^#].*", "-XX:OnOutOfMemoryError=echo ran in %p", "-XX:+ExitOnOutOfMemoryError");
        run(".*System.gc.*|caught.*", "-verbose:gc", "-Xlog:gc:file=gc.log:tags,utctime");
        show(Files.readString(Path.of("gc.log")), ".*System.gc.*");
    }
}
