import java.io.IOException;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Executable;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.Callable;

/** What Class says of each kind of class, and which names it finds. */
// javac: -parameters
public class ClassQueries {
    @Retention(RetentionPolicy.RUNTIME)
    @Target({ElementType.TYPE_USE, ElementType.RECORD_COMPONENT, ElementType.PARAMETER, ElementType.METHOD})
    @interface Mark {
        long number() default 1L << 40;
        double[] reals() default {0.5};
        float ratio() default 2;
        String text() default "é\0\ud83d";
        Class<?> type() default int[].class;
    }

    sealed interface Shape permits Point, Colour {}

    record Point<T>(@Mark(ratio = 3) int x, List<@Mark T> rest) implements Shape {}

    enum Colour implements Shape { RED {}, GREEN }

    @Mark
    protected abstract class Inner<E extends Exception> extends @Mark(number = 2) Object {
        transient volatile @Mark String text;
        private Inner(@Mark final int first) {}
        @Mark(text = "m") abstract <T> void run(T[] items, long... rest) throws E, IOException;
    }

    static class Hideable {}

    public static void main(String[] args) throws Exception {
        class Local {}
        byte[] bytes = ClassQueries.class.getResourceAsStream("ClassQueries$Hideable.class").readAllBytes();
        Class<?> hidden = MethodHandles.lookup().defineHiddenClass(bytes, false).lookupClass();
        Class<?>[] classes = {
            int.class, void.class, long[][].class, Inner[].class, Object.class, ClassQueries.class, Mark.class,
            Shape.class, Point.class, Colour.class, Colour.RED.getClass(), Inner.class, Local.class,
            new Object() {}.getClass(), hidden, hidden.arrayType()
        };
        for (Class<?> type : classes) {
            describe(type);
            show("supertypes", () -> Arrays.stream(classes).filter(other -> other.isAssignableFrom(type)).toList());
        }
        String[] names = {
            "", "int", "[I", "[V", "[", "[[Ljava.lang.String;", "[Ljava.lang.String", "[Lno.Such;", "[L;", "no.Such",
            "java/lang/String", "java..lang", ".a", "a.", "a;b", "Ljava.lang.String;", "[".repeat(256) + "I",
            "[Ljava/lang/String;", hidden.getName()
        };
        for (String name : names) {
            show("forName", () -> Class.forName(name));
            show("forName in boot", () -> Class.forName(name, false, null));
        }
    }

    static void describe(Class<?> type) {
        show("names", () -> List.of(type.getName(), type.getTypeName(), type.descriptorString()));
        show("simple name", type::getSimpleName);
        show("flags", () -> List.of(type.getModifiers(), type.isRecord(), type.isHidden(), type.isSealed()));
        show("access", type::accessFlags);
        show("superclass", type::getSuperclass);
        show("annotated superclass", type::getAnnotatedSuperclass);
        show("interfaces", type::getGenericInterfaces);
        show("type parameters", type::getTypeParameters);
        show("declaring", type::getDeclaringClass);
        show("enclosing", () -> Arrays.asList(type.getEnclosingClass(), type.getEnclosingMethod()));
        show("classes", type::getDeclaredClasses);
        show("nest", () -> List.of(type.getNestHost(), type.getNestMembers().length));
        show("permitted", type::getPermittedSubclasses);
        show("annotations", type::getAnnotations);
        if (type.isRecord()) {
            for (var part : type.getRecordComponents()) {
                show("part", () -> new Object[] {part.getAccessor(), part.getAnnotatedType(), part.getAnnotations()});
            }
        }
        for (var field : type.getDeclaredFields()) show("field", () -> List.of(field, field.getAnnotatedType()));
        for (Executable[] all : new Executable[][] {type.getDeclaredConstructors(), type.getDeclaredMethods()}) {
            Arrays.sort(all, Comparator.comparing(Executable::toString));
            for (Executable each : all) {
                show(each.toGenericString(), () -> new Object[] {
                    each.getModifiers(), each.getParameters(), each.getParameterAnnotations(),
                    each.getAnnotatedReturnType(), each instanceof Method method ? method.getDefaultValue() : null
                });
            }
        }
    }

    static void show(String label, Callable<Object> query) {
        Object result;
        try {
            result = query.call();
        } catch (Throwable e) {
            result = e;
        }
        String line = label + " " + Arrays.deepToString(new Object[] {result});
        System.out.println(line.replaceAll("0x\\p{XDigit}+", "0x"));
    }
}
