// vm: --add-opens java.base/java.lang=ALL-UNNAMED
// The locals and monitors that a walk shows, in frames that are hot, and in those that a virtual thread has frozen.
import java.lang.reflect.Method;
import java.util.*;

public class LiveFrames {
    static Object ask(String type, String name, Object receiver, Object... arguments) {
        try {
            Method method = Arrays.stream(Class.forName(type).getDeclaredMethods())
                .filter(it -> it.getName().equals(name) && it.getParameterCount() == arguments.length).findAny().orElseThrow();
            method.setAccessible(true);
            return method.invoke(receiver, arguments);
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    static String describe(StackWalker.StackFrame frame) {
        Object[] locals = (Object[]) ask("java.lang.LiveStackFrame", "getLocals", frame);
        // Either of a long's two slots may hold it.
        boolean hasLong = List.of(locals[1], locals[2]).stream()
            .anyMatch(slot -> ask("java.lang.LiveStackFrame$PrimitiveSlot", "longValue", slot).equals(1L << 40));
        return locals[0] + " " + hasLong;
    }

    static String subject(String text, long wide, int depth, boolean walks) {
        synchronized (text) {
            String below = depth > 0 ? subject(text, wide, depth - 1, walks) : walks ? walk() : "";
            return wide == text.length() + depth ? null : below;
        }
    }

    static String walk() {
        Thread.yield();
        System.gc();
        var walker = (StackWalker) ask("java.lang.LiveStackFrame", "getStackWalker", null);
        return walker.walk(frames -> frames.filter(it -> it.getMethodName().equals("subject")).map(LiveFrames::describe).distinct().toList()).toString();
    }

    public static void main(String[] args) throws InterruptedException {
        String text = new StringBuilder("young").toString();
        Runnable show = () -> System.out.println(subject(text, 1L << 40, 60, true));
        show.run();
        Thread.ofVirtual().start(show).join();
        for (int i = 0; i < 5_000; i++) subject(text, 1L << 40, 2, false);
        show.run();
        Thread.ofVirtual().start(show).join();
        synchronized (text) {
            var walker = (StackWalker) ask("java.lang.LiveStackFrame", "getStackWalker", null);
            Object top = walker.walk(frames -> frames.findFirst().orElseThrow());
            System.out.println(List.of((Object[]) ask("java.lang.LiveStackFrame", "getMonitors", top)));
        }
    }
}
