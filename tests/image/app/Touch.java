import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Member;
import java.util.stream.Stream;

/** Touches what its arguments name, which no analysis can foresee. */
public class Touch {
    static int unusedField;

    static String unusedMethod() {
        return "text of the unused method";
    }

    static class Unused {}

    static class Base {
        String name() {
            return "base";
        }
    }

    /** It is only tested for, so none of its code is reachable. */
    static class Named extends Base {
        static {
            System.out.println("initialized");
        }
    }

    /** The same, with no initializer to stop an instance from being made. */
    static class Overriding extends Base {
        @Override
        String name() {
            return "overriding";
        }
    }

    public static void main(String[] arguments) throws Throwable {
        Object base = new Base();
        if (base instanceof Named || base instanceof Overriding) {
            return;
        }
        for (String argument : arguments) {
            try {
                System.out.println(touch(argument.split(":")));
            } catch (LinkageError | ReflectiveOperationException error) {
                System.out.println(error.getCause() == null ? error : error.getCause());
            }
        }
    }

    static Object touch(String[] words) throws Throwable {
        Class<?> type = Class.forName(words[1], false, ClassLoader.getSystemClassLoader());
        return switch (words[0]) {
            case "load" -> type;
            case "list" -> members(type);
            case "initialize" -> Class.forName(words[1]);
            case "construct" -> type.getDeclaredConstructor();
            case "read" -> type.getDeclaredField(words[2]).get(null);
            case "call" -> type.getDeclaredMethod(words[2]).invoke(null);
            case "handle" -> MethodHandles.lookup().findStatic(type, words[2], MethodType.methodType(String.class)).invoke();
            default -> ((Base) allocate(type)).name();
        };
    }

    static Object members(Class<?> type) {
        var members = Stream.<Member>concat(Stream.of(type.getDeclaredFields()), Stream.of(type.getDeclaredMethods()));
        return members.map(Member::getName).sorted().toList();
    }

    static Object allocate(Class<?> type) throws ReflectiveOperationException {
        var unsafe = Class.forName("sun.misc.Unsafe");
        var instance = unsafe.getDeclaredField("theUnsafe");
        instance.setAccessible(true);
        return unsafe.getMethod("allocateInstance", Class.class).invoke(instance.get(null), type);
    }
}
