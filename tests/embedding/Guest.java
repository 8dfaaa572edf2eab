/** What the JDK's launcher and `host.c` run. */
public class Guest {
    static int length(String text) {
        return text.length();
    }

    /** Becomes hot, collects, and fails an implicit null check, so it needs the compilers and the signal handlers. */
    static String work(int rounds) {
        long sum = 0;
        try {
            for (int i = 0; ; i++) sum += length(i < rounds ? "n" + i : null);
        } catch (NullPointerException e) {
            System.gc();
            return System.getProperty("java.vm.name").split(" ")[0] + " " + Thread.currentThread().getName() + " " + sum;
        }
    }

    static int descend(int depth) {
        try {
            return descend(depth + 1);
        } catch (StackOverflowError e) {
            return depth;
        }
    }

    public static void main(String[] args) {
        Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("hook")));
        System.out.println(work(30_000) + " " + (descend(0) > 100));
        if (args != null && args.length > 0) System.exit(Integer.parseInt(args[0]));
    }
}
