// Dynamic constants and call sites: what their bootstrap methods get, how often they run, and how their failures stick.
import static java.lang.classfile.ClassFile.*;
import static java.lang.constant.ConstantDescs.*;

import java.lang.classfile.*;
import java.lang.constant.*;
import java.lang.invoke.*;
import java.lang.invoke.MethodHandles.Lookup;
import java.util.*;
import java.util.function.Consumer;

public class DynamicLinking {
    static final ClassDesc SELF = ClassDesc.of("DynamicLinking");
    static final DirectMethodHandleDesc CONSTANT = ofConstantBootstrap(SELF, "constant", CD_Object, CD_Object.arrayType());
    static final DirectMethodHandleDesc SITE = ofCallsiteBootstrap(SELF, "site", CD_CallSite, CD_Object.arrayType());

    static Object constant(Lookup lookup, String name, Class<?> type, Object... arguments) throws Throwable {
        System.out.println("  bootstrap " + name + " " + type + Arrays.stream(arguments).map(DynamicLinking::describe).toList());
        return switch (name) {
            case "checked" -> throw new Exception("checked");
            case "linkage" -> throw new NoSuchFieldError("linkage");
            case "error" -> throw new AssertionError("error");
            case "null" -> null;
            case "ints" -> new int[] {1, 2};
            case "byte" -> (byte) -3;
            case "char" -> '\uffff';
            case "short" -> (short) -5;
            case "boolean" -> true;
            default -> arguments.length > 0 ? arguments[0] : name;
        };
    }

    static CallSite site(Lookup lookup, String name, MethodType type, Object... arguments) throws Throwable {
        return new ConstantCallSite(MethodHandles.constant(Object.class, constant(lookup, name, type.returnType(), arguments)));
    }

    static String describe(Object value) {
        return value == null ? "null" : value.getClass().getSimpleName() + " " + (value instanceof int[] ints ? Arrays.toString(ints) : value);
    }

    static void check(String title, ClassDesc result, Consumer<CodeBuilder> body) throws Throwable {
        byte[] bytes = ClassFile.of().build(ClassDesc.of("User"), c -> c.withMethodBody("run", MethodTypeDesc.of(result), ACC_STATIC, m -> {
            body.accept(m);
            m.return_(TypeKind.from(result));
        }));
        Lookup user = MethodHandles.lookup().defineHiddenClass(bytes, true);
        MethodHandle run = user.findStatic(user.lookupClass(), "run", MethodType.methodType(result.resolveConstantDesc(user)));
        System.out.println(title);
        for (int attempt = 0; attempt < 2; attempt++) {
            try {
                System.out.println("  " + describe(run.invoke()));
            } catch (Error e) {
                System.out.println("  " + e + (attempt == 0 && e.getCause() != null ? ", caused by " + e.getCause().getClass() : ""));
            }
        }
    }

    static DynamicConstantDesc<?> dynamic(String name, ClassDesc type, ConstantDesc... arguments) {
        return DynamicConstantDesc.ofNamed(CONSTANT, name, type, arguments);
    }

    public static void main(String[] args) throws Throwable {
        List<DynamicConstantDesc<?>> constants = List.of(dynamic("byte", CD_byte), dynamic("char", CD_char), dynamic("short", CD_short),
            dynamic("boolean", CD_boolean), dynamic("int", CD_int, -7), dynamic("long", CD_long, -1L << 40), dynamic("float", CD_float, -0f),
            dynamic("double", CD_double, 1e300), dynamic("null", CD_String), dynamic("ints", CD_int.arrayType()), dynamic("text", CD_String));
        for (DynamicConstantDesc<?> constant : constants) {
            check("constant " + constant.constantName(), constant.constantType(), m -> m.ldc(constant));
            check("as an argument", CD_Object, m -> m.ldc(dynamic("outer", CD_Object, constant)));
        }
        check("many arguments", CD_Object, m -> m.ldc(dynamic("many", CD_Object, 1, 2L, 3f, 4d, "five", CD_List, MTD_void, CONSTANT)));
        check("null as a primitive", CD_int, m -> m.ldc(dynamic("null", CD_int)));
        for (String name : List.of("checked", "linkage", "error")) {
            check("failing constant", CD_Object, m -> m.ldc(dynamic(name, CD_Object)));
            check("failing argument", CD_Object, m -> m.ldc(dynamic("outer", CD_Object, dynamic(name, CD_Object))));
            check("failing site", CD_Object, m -> m.invokedynamic(DynamicCallSiteDesc.of(SITE, name, MethodTypeDesc.of(CD_Object))));
        }
        DynamicCallSiteDesc shared = DynamicCallSiteDesc.of(SITE, "shared", MethodTypeDesc.of(CD_Object), dynamic("once", CD_Object));
        check("two sites of one constant", CD_Object, m -> m.invokedynamic(shared).pop().invokedynamic(shared));
    }
}
