// The verifier's subtle rules, in class files with stack maps, in those of version 50, and in older ones.
// modes: default
import static java.lang.classfile.ClassFile.*;
import static java.lang.constant.ConstantDescs.*;

import java.lang.classfile.*;
import java.lang.classfile.attribute.*;
import java.lang.classfile.attribute.StackMapFrameInfo.*;
import java.lang.classfile.instruction.DiscontinuedInstruction.*;
import java.lang.constant.*;
import java.lang.invoke.MethodHandles;
import java.util.*;
import java.util.function.Consumer;

public class Verification extends ClassLoader {
    static final ClassDesc SELF = ClassDesc.of("Subject"), BASE = ClassDesc.of("java.util.AbstractList"), ABSENT = ClassDesc.of("Absent");
    static final ClassDesc ARRAY_LIST = ClassDesc.of("java.util.ArrayList"), VECTOR = ClassDesc.of("java.util.Vector");

    static byte[] subject(int version, String name, Consumer<CodeBuilder> body) {
        return ClassFile.of(StackMapsOption.DROP_STACK_MAPS, DeadCodeOption.KEEP_DEAD_CODE).build(SELF, c -> c.withVersion(version, 0).withSuperclass(BASE)
            .withField("own", CD_int, 0).withMethodBody(name, MethodTypeDesc.of(CD_void, CD_int), 0, body));
    }

    static void check(String what, String name, Consumer<CodeBuilder> body) {
        System.out.print(what + ":");
        for (int version : new int[] {49, 50, 69}) {
            byte[] bytes = subject(version, name, body);
            try {
                new Verification().defineClass("Subject", bytes, 0, bytes.length).getFields();
                System.out.print(" passes");
            } catch (LinkageError error) {
                System.out.print(" " + error.getClass().getSimpleName());
            }
        }
        System.out.println();
    }

    static void method(String what, Consumer<CodeBuilder> body) { check(what, "m", body.andThen(CodeBuilder::return_)); }
    static void constructor(String what, Consumer<CodeBuilder> body) { check(what, INIT_NAME, body); }
    static CodeBuilder value(CodeBuilder m, ClassDesc type) { return m.aconst_null().checkcast(type); }
    static CodeBuilder use(CodeBuilder m, ClassDesc type) { return m.putstatic(SELF, "sink", type); }
    static CodeBuilder callSuper(CodeBuilder m) { return m.aload(0).invokespecial(BASE, INIT_NAME, MTD_void); }

    static void assign(ClassDesc from, ClassDesc to) {
        method(from.displayName() + " as " + to.displayName(), m -> use(value(m, from), to));
    }

    static void join(ClassDesc first, ClassDesc second, ClassDesc as) {
        method(first.displayName() + " or " + second.displayName() + " as " + as.displayName(),
            m -> use(m.iload(1).ifThenElse(b -> value(b, first), b -> value(b, second)), as));
    }

    /** Calls the subroutine, then runs `after`. The subroutine's return address is in local 2. */
    static void subroutine(String what, Consumer<CodeBuilder> before, java.util.function.BiConsumer<CodeBuilder, Label> inside, Consumer<CodeBuilder> after) {
        check(what, "m", m -> {
            Label entry = m.newLabel();
            before.accept(m);
            after.accept(m.with(JsrInstruction.of(entry)));
            inside.accept(m.return_().labelBinding(entry).astore(2), entry);
            m.with(RetInstruction.of(2));
        });
    }

    public static void main(String[] args) throws Exception {
        ClassDesc ints = CD_int.arrayType(), objects = CD_Object.arrayType(), cloneable = ClassDesc.of("java.lang.Cloneable");
        for (ClassDesc from : List.of(ints, ints.arrayType(), CD_String.arrayType(), objects, CD_String, CD_Object, CD_List)) {
            for (ClassDesc to : List.of(CD_Object, CD_List, cloneable, CD_String, objects, CD_List.arrayType(), CD_long.arrayType())) assign(from, to);
        }
        assign(ABSENT, CD_Object);
        assign(ABSENT, CD_List);
        assign(ABSENT, ABSENT);
        assign(ABSENT, CD_String);
        assign(CD_String, ABSENT);
        join(ARRAY_LIST, VECTOR, BASE);
        join(ARRAY_LIST, VECTOR, VECTOR);
        join(ARRAY_LIST.arrayType(), VECTOR.arrayType(), BASE.arrayType());
        join(ints, CD_long.arrayType(), ints);
        join(ints.arrayType(), CD_String.arrayType(), objects);
        join(CD_List, ABSENT, CD_Object);

        method("protected field of this", m -> m.aload(0).getfield(BASE, "modCount", CD_int));
        method("protected field of a cousin", m -> value(m, VECTOR).getfield(BASE, "modCount", CD_int));
        method("clone of an object", m -> value(m, CD_Object).invokevirtual(CD_Object, "clone", MethodTypeDesc.of(CD_Object)));
        method("clone of an array", m -> value(m, ints).invokevirtual(CD_Object, "clone", MethodTypeDesc.of(CD_Object)));
        method("protected constructor", m -> m.new_(BASE).invokespecial(BASE, INIT_NAME, MTD_void));
        method("special call of a grandparent", m -> m.aload(0).invokespecial(ClassDesc.of("java.util.AbstractCollection"), "clear", MTD_void));
        method("special call of a stranger", m -> m.aload(0).invokespecial(VECTOR, "clear", MTD_void));
        method("special call on a cousin", m -> value(m, VECTOR).invokespecial(BASE, "clear", MTD_void));
        method("second construction", m -> m.new_(VECTOR).dup().invokespecial(VECTOR, INIT_NAME, MTD_void).invokespecial(VECTOR, INIT_NAME, MTD_void));
        method("construction reaches copies", m -> use(m.new_(VECTOR).dup().astore(2).invokespecial(VECTOR, INIT_NAME, MTD_void).aload(2), VECTOR));
        method("lock under construction", m -> m.new_(VECTOR).monitorenter());
        method("dup_x1 under a long", m -> m.lconst_0().iconst_0().dup_x1());
        method("dup2_x1 of a long", m -> m.iconst_0().lconst_0().dup2_x1().lstore(2).istore(4).lstore(2));
        method("dup2 across a long", m -> m.lconst_0().iconst_0().dup2());
        method("overlapping longs", m -> m.lconst_0().lstore(2).lconst_0().lstore(3).lload(2));
        method("bad dead code", m -> m.return_().iadd());
        method("catch of a string", m -> m.trying(b -> b.nop(), c -> c.catching(CD_String, b -> b.pop())));
        method("stale stack map", m -> m.nop().with(StackMapTableAttribute.of(List.of(StackMapFrameInfo.of(m.newBoundLabel(), List.of(),
            List.of(UninitializedVerificationTypeInfo.of(m.startLabel())))))));

        constructor("own field first", m -> callSuper(m.aload(0).iconst_0().putfield(SELF, "own", CD_int)).return_());
        constructor("inherited field first", m -> callSuper(m.aload(0).iconst_0().putfield(SELF, "modCount", CD_int)).return_());
        constructor("read first", m -> callSuper(m.aload(0).getfield(SELF, "own", CD_int)).return_());
        constructor("this overwritten", m -> m.aconst_null().astore(0).return_());
        constructor("super on one path", m -> m.iload(1).ifThen(Verification::callSuper).return_());
        constructor("return after failed super", m -> m.trying(Verification::callSuper, c -> c.catchingAll(b -> b.pop())).return_());
        constructor("throw after failed super", m -> m.trying(Verification::callSuper, c -> c.catchingAll(b -> b.athrow())).return_());

        subroutine("subroutine keeps a local", m -> m.fconst_0().fstore(3), (m, _) -> m.nop(), m -> m.fload(3));
        subroutine("subroutine changes a local", m -> m.fconst_0().fstore(3), (m, _) -> m.iconst_0().istore(3), m -> m.fload(3));
        subroutine("subroutine splits a long", m -> m.lconst_0().lstore(3), (m, _) -> m.iconst_0().istore(4), m -> m.lload(3));
        subroutine("subroutine recurses", m -> m.nop(), (m, entry) -> m.with(JsrInstruction.of(entry)), m -> m.nop());
        subroutine("subroutine loads its address", m -> m.nop(), (m, _) -> m.aload(2).pop(), m -> m.nop());
        subroutine("subroutine with two rets", m -> m.nop(), (m, _) -> m.iload(1).ifThen(b -> b.with(RetInstruction.of(2))), m -> m.nop());
        subroutine("second return", m -> m.nop(), (m, _) -> m.nop(), m -> m.with(RetInstruction.of(2)));
        subroutine("new object across a subroutine", m -> m.new_(VECTOR), (m, _) -> m.nop(), m -> m.invokespecial(VECTOR, INIT_NAME, MTD_void));

        try {
            // In a descriptor, a hidden class's name means some other class.
            MethodHandles.lookup().defineHiddenClass(subject(69, "m", m -> use(m.aload(0), SELF).return_()), false);
            System.out.println("hidden class as its name: passes");
        } catch (LinkageError error) {
            System.out.println("hidden class as its name: " + error.getClass().getSimpleName());
        }
    }
}
