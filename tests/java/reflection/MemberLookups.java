import static java.lang.invoke.MethodType.methodType;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandleInfo;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodHandles.Lookup;
import java.lang.invoke.MethodType;
import java.lang.invoke.VarHandle;
import java.lang.reflect.Member;
import java.util.concurrent.Callable;

/** What each kind of lookup resolves a name to, what the handle then calls, and how it fails. */
// vm: -esa
public class MemberLookups {
    public interface Top {
        String CONSTANT = "constant".trim();
        default String inherited() { return "Top.inherited"; }
        String unimplemented();
        static String shared() { return "Top.shared"; }
        private String secret() { return "Top.secret"; }
    }

    public abstract static class Middle implements Top {
        public static long counter = 7;
        public final String fixed = "fixed".trim();
        private int hidden = 3;
        public final String last() { return "Middle.last"; }
        protected String guarded() { return "Middle.guarded"; }
        public static String common() { return "Middle.common"; }
        static Lookup lookup() { return MethodHandles.lookup(); }
    }

    public static class Bottom extends Middle {
        @Override public String inherited() { return "Bottom.inherited"; }
        @Override public String unimplemented() { return "Bottom.unimplemented"; }
        @Override protected String guarded() { return "Bottom.guarded"; }
        @Override public String toString() { return "a Bottom"; }
    }

    record Pair(int left) {}

    public static void main(String[] args) throws Throwable {
        MethodType string = methodType(String.class);
        String[] methods = {
            "inherited", "unimplemented", "shared", "secret", "last", "guarded", "common", "toString", "no"
        };
        for (Lookup lookup : new Lookup[] {Middle.lookup(), MethodHandles.publicLookup()}) {
            for (Class<?> type : new Class<?>[] {Top.class, Middle.class, Bottom.class}) {
                for (String name : methods) {
                    show(() -> lookup.findVirtual(type, name, string));
                    show(() -> lookup.findStatic(type, name, string));
                    if (!name.equals("unimplemented")) show(() -> lookup.findSpecial(type, name, string, Middle.class));
                    show(() -> lookup.unreflect(type.getDeclaredMethod(name)));
                }
                show(() -> lookup.findConstructor(type, methodType(void.class)));
                show(() -> lookup.findStaticGetter(type, "CONSTANT", String.class));
                show(() -> lookup.findStaticGetter(type, "counter", long.class));
                show(() -> lookup.findGetter(type, "counter", long.class));
                show(() -> lookup.findGetter(type, "hidden", int.class));
                show(() -> lookup.findSetter(type, "fixed", String.class));
            }
            show(() -> lookup.findVirtual(int[].class, "clone", methodType(Object.class)));
            show(() -> lookup.findVirtual(int.class, "toString", string));
            show(() -> lookup.findGetter(int[].class, "length", int.class));
            show(() -> lookup.findStatic(Middle.class, "<clinit>", methodType(void.class)));
            show(() -> lookup.findVirtual(MethodHandle.class, "invokeExact", string));
            show(() -> lookup.findVirtual(MethodHandle.class, "invokeBasic", string));
            show(() -> lookup.findVirtual(VarHandle.class, "get", string));
            show(() -> lookup.unreflect(MethodHandle.class.getMethod("invoke", Object[].class)));
            show(() -> lookup.findStatic(MethodHandles.class, "lookup", methodType(Lookup.class)));
        }
        var left = Pair.class.getDeclaredField("left");
        left.setAccessible(true);
        show(() -> MethodHandles.lookup().unreflectSetter(left));
    }

    static void show(Callable<MethodHandle> find) {
        var line = new StringBuilder();
        try {
            MethodHandle handle = find.call();
            line.append(handle).append(" = ");
            MethodType type = handle.type();
            if (type.parameterCount() == 0) line.append(handle.invoke());
            else if (type.parameterType(0).isAssignableFrom(Bottom.class)) line.append(handle.invoke(new Bottom()));
            MethodHandleInfo info = Middle.lookup().revealDirect(handle);
            line.append(", ").append(info).append(", ").append(info.reflectAs(Member.class, Middle.lookup()));
        } catch (Throwable e) {
            line.append(" ").append(e).append(" / ").append(e.getCause() == null ? null : e.getCause().getClass());
        }
        System.out.println(line.toString().replaceAll("@(0x)?\\p{XDigit}+", ""));
    }
}
