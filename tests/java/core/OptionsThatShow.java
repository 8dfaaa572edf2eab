// vm: -XX:-CompactStrings --finalization=disabled -XX:AutoBoxCacheMax=1000 -Xverify:all -XX:+UnlockDiagnosticVMOptions -XX:+ShowHiddenFrames -XX:+ShowCarrierFrames --add-opens java.base/java.lang=ALL-UNNAMED
// modes: default
// Options whose effect a program can see.
import java.lang.ref.*;
import java.util.*;

public class OptionsThatShow {
    static volatile boolean wasFinalized;

    @Override
    @SuppressWarnings("removal")
    protected void finalize() { wasFinalized = true; }

    static boolean traceHas(String part) {
        return Arrays.stream(new Throwable().getStackTrace()).anyMatch(frame -> frame.getClassName().contains(part));
    }

    public static void main(String[] args) throws Exception {
        var coder = String.class.getDeclaredField("coder");
        coder.setAccessible(true);
        for (String text : List.of("literal", "é", Object.class.getName(), "joined" + args.length, new String(new char[] {'a'}))) {
            System.out.println(coder.get(text) + " " + text.equals(new String(text.toCharArray())));
        }

        // With a finalizer, it would take two collections to go.
        var queue = new ReferenceQueue<Object>();
        var phantom = new PhantomReference<>(new OptionsThatShow(), queue);
        System.gc();
        System.out.println(phantom.refersTo(null) + " " + wasFinalized);
        System.out.println(Thread.getAllStackTraces().keySet().stream().anyMatch(it -> it.getName().equals("Finalizer")));

        System.out.println((Integer.valueOf(1000) == Integer.valueOf(1000)) + " " + (Integer.valueOf(1001) == Integer.valueOf(1001)));
        Thread.ofVirtual().start(() -> System.out.println(traceHas("$$Lambda") + " " + traceHas("ForkJoinPool"))).join();
    }
}
